#include "plan/session.h"

#include <pthread.h>

#include <list>
#include <set>
#include <thread>

#include "base/denormals.h"
#include "base/parallel.h"
#include "op/file_access.h"
#include "op/observer_pair.h"
#include "plan/lower.h"
#include "plan/routine_cache.h"

namespace tailrace {
namespace {

constexpr size_t kMaxSignatures = 256;

// A request that owns its lists, with the routine that serves it.
struct Signature {
  bool Serves(const Request& request) const {
    const auto equal = [](const auto& a, const auto& b) {
      return std::equal(a.begin(), a.end(), b.begin(), b.end());
    };
    return equal(fetches, request.fetches) && equal(feeds, request.feeds) &&
           equal(targets, request.targets) && request.finished.empty();
  }

  std::vector<Endpoint> feeds;
  std::vector<Endpoint> fetches;
  std::vector<Node*> targets;
  std::unique_ptr<Routine> routine;
};

// What one caller keeps from a run to its next, so that a repeated run allocates nothing.
struct LastRun {
  std::shared_ptr<Signature> signature;
  // Emptied by each run.
  std::vector<Tensor> arguments;
  std::vector<Tensor> outputs;
};

void CheckRequest(const Graph& graph, const Request& request) {
  TR_REQUIRE(!request.fetches.empty() || !request.targets.empty(),
             "a run needs at least one fetch or target");
  const Lock lock(graph.mutex());
  std::set<std::pair<int, int>> fed;
  for (Endpoint feed : request.feeds) {
    graph.CheckEndpoint(feed);
    TR_REQUIRE(fed.emplace(feed.node->id, feed.index).second, "{} is fed twice",
               Quote(ToString(feed)));
  }
  for (Endpoint fetch : request.fetches) graph.CheckEndpoint(fetch);
  for (const Node* target : request.targets) {
    TR_REQUIRE(target && target->graph == &graph, "a target is not in this session's graph");
  }
}

const FileAccess* IfLimited(const FileAccess& access) {
  return access.model_folder().empty() ? nullptr : &access;
}

// Runs that were in progress at a fork never end in the child, so each process counts its own.
std::atomic<uint32_t> fork_count{0};

}  // namespace

struct Session::State {
  // Counts a run as in progress, which keeps Close waiting.
  class Running {
   public:
    explicit Running(State& state) : count_(state.running[OwnLane()].count) {
      state.ForgetParentsRuns();
      ++count_;
      if (!state.closed) return;
      --count_;
      Fail(Code::kCancelled, "the session is closed");
    }
    ~Running() { --count_; }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;

   private:
    std::atomic<int>& count_;
  };
  struct alignas(64) RunCount {
    std::atomic<int> count{0};
  };

  std::shared_ptr<Signature> FindSignature(const Graph& graph, const Request& request,
                                           bool is_one_off);
  void ForgetParentsRuns() {
    if (forks_seen == fork_count) return;
    const Lock lock(mutex);
    if (forks_seen == fork_count) return;
    for (RunCount& lane : running) lane.count = 0;
    forks_seen = fork_count.load();
  }

  SessionOptions options;
  ResourceTable resources;
  std::atomic<bool> closed{false};
  std::atomic<uint32_t> forks_seen{fork_count.load()};
  std::array<RunCount, kLanes> running;

  Mutex mutex;
  std::unique_ptr<RoutineCache> routines;
  // Most recently looked up first.
  std::list<std::shared_ptr<Signature>> signatures;
  Lanes<LastRun> last_runs;
};

std::shared_ptr<Signature> Session::State::FindSignature(const Graph& graph, const Request& request,
                                                         bool is_one_off) {
  const Lock lock(mutex);
  for (auto it = signatures.begin(); it != signatures.end(); ++it) {
    if (!(*it)->Serves(request)) continue;
    signatures.splice(signatures.begin(), signatures, it);
    return *it;
  }

  CheckRequest(graph, request);
  auto signature =
      std::make_shared<Signature>(Signature{{request.feeds.begin(), request.feeds.end()},
                                            {request.fetches.begin(), request.fetches.end()},
                                            {request.targets.begin(), request.targets.end()}});
  const auto lower = [&graph, &own = *signature, finished = request.finished](Lowering lowering) {
    const Lock graph_lock(graph.mutex());
    return Lower(graph, {own.feeds, own.fetches, own.targets, finished}, lowering);
  };
  signature->routine = std::make_unique<Routine>(
      *routines, is_one_off ? Routine::Use::kOnce : Routine::Use::kSignature, "", lower);
  if (!is_one_off) signatures.push_front(signature);
  if (signatures.size() > kMaxSignatures) signatures.pop_back();
  return signature;
}

Session::Session(Ref<Graph> graph, SessionOptions options)
    : graph_(std::move(graph)), state_(std::make_unique<State>()) {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++fork_count; });
  state_->options = options;
  state_->routines = std::make_unique<RoutineCache>(graph_->library(), state_->resources);
}

Session::~Session() = default;

ResourceTable& Session::resources() { return state_->resources; }

void Session::Run(const Request& request, std::span<const Tensor> values, std::span<Tensor> results,
                  const RunOptions& options) {
  const State::Running running(*state_);
  std::unique_ptr<LastRun> run = state_->last_runs.Take();
  if (!run) run = std::make_unique<LastRun>();
  if (!run->signature || !run->signature->Serves(request)) {
    run->signature = state_->FindSignature(*graph_, request, options.is_one_off);
  }

  for (size_t i = 0; i < values.size(); ++i) {
    const DType expected = WithoutRef(request.feeds[i].dtype());
    TR_REQUIRE(values[i].dtype() == expected || expected == DType::kInvalid,
               "the input {} must be {}, but is fed {}", Quote(ToString(request.feeds[i])),
               expected, values[i].dtype());
  }
  const FileAccess files(graph_->origin().model_folder, options.callers_values.value_or(values));
  RunEnvironment environment{.resources = &state_->resources,
                             .cancellation = {&state_->closed},
                             .observer = ActiveObserver(),
                             .file_access = IfLimited(files)};
  if (options.is_loading && environment.observer && environment.observer->WantsValues())
    environment.observer = nullptr;
  std::unique_ptr<Observer> both;
  if (options.observer) [[unlikely]] {
    if (environment.observer) both = PairObservers(*environment.observer, *options.observer);
    environment.observer = both ? both.get() : options.observer;
  }
  if (const int64_t timeout =
          options.timeout_ms > 0 ? options.timeout_ms : state_->options.timeout_ms;
      timeout > 0) {
    // Ten years is as good as for ever, and cannot overflow the clock.
    const auto limit = std::min<std::chrono::milliseconds>(std::chrono::milliseconds(timeout),
                                                           std::chrono::years(10));
    environment.cancellation.deadline = Cancellation::Clock::now() + limit;
  }

  const ScopedFlushDenormals flush;
  const ScopedThreadCount threads(state_->options.threads);
  run->arguments.assign(values.begin(), values.end());
  run->signature->routine->Call(run->arguments, run->outputs, environment);
  std::move(run->outputs.begin(), run->outputs.end(), results.begin());
  if (!options.is_one_off && request.finished.empty()) state_->last_runs.Put(std::move(run));
}

const Callable& Session::FindFunction(const std::string& name, std::vector<Tensor> bound) {
  const Lock lock(state_->mutex);
  TR_CHECK(!state_->closed, kCancelled, "the session is closed");
  return state_->routines->Find({name}, std::move(bound));
}

std::vector<Tensor> Session::Call(const Callable& function, std::span<Tensor> arguments,
                                  std::span<const Tensor> callers_values) {
  const State::Running running(*state_);
  const ScopedFlushDenormals flush;
  const ScopedThreadCount threads(state_->options.threads);
  const FileAccess files(graph_->origin().model_folder, callers_values);
  std::vector<Tensor> results;
  function.Call(arguments, results,
                {.resources = &state_->resources,
                 .cancellation = {&state_->closed},
                 .observer = ActiveObserver(),
                 .file_access = IfLimited(files)});
  return results;
}

void Session::Close() {
  state_->ForgetParentsRuns();
  state_->closed = true;
  for (const State::RunCount& lane : state_->running) {
    while (lane.count > 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  const Lock lock(state_->mutex);
  state_->last_runs.Clear();
  state_->signatures.clear();
  state_->routines.reset();
  state_->resources.Clear();
}

}  // namespace tailrace
