#include "profile/profiler.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdlib>

#include "base/file.h"
#include "base/mutex.h"
#include "base/usage.h"
#include "profile/profile_file.h"

namespace tailrace::profile {
namespace {

// An op or a call in progress.
struct Frame {
  bool is_call = false;
  std::string_view function;
  int64_t start_ns = 0;
  int64_t op_ns_at_start = 0;
  size_t first_operand = 0;
};

// What one thread is in the middle of.
struct Activity {
  void Push(bool is_call, std::string_view function = {}) {
    frames.push_back({is_call, function, 0, op_ns, operands.size()});
  }
  void Pop() {
    const auto first = static_cast<ptrdiff_t>(frames.back().first_operand);
    operands.erase(operands.begin() + first, operands.end());
    frames.pop_back();
  }
  // An op that fails never says that it has ended.
  void PopFailedOp() {
    if (!frames.empty() && !frames.back().is_call) Pop();
  }

  // So that an enclosing op, such as a loop, is not charged for the time that recording takes.
  void Excuse(int64_t since_ns) {
    if (frames.size() > 1) op_ns += NowNs() - since_ns;
  }

  int32_t thread = gettid();
  std::vector<Frame> frames;
  int calls = 0;
  // Copies, because a kernel may take its inputs away.
  std::vector<Operand> operands;
  // The sum of all ops' self times, and of what is excused.
  int64_t op_ns = 0;
};
thread_local Activity this_thread;

// The program may change its working directory while it is profiled.
std::string Absolute(const std::string& path) {
  char folder[PATH_MAX];
  return path.starts_with('/') || !getcwd(folder, sizeof(folder)) ? path : JoinPath(folder, path);
}

class Profiler final : public Observer {
 public:
  static Profiler& Get() {
    static Profiler& profiler = *new Profiler;
    return profiler;
  }

  // The run begins at the first op, so a process that runs none leaves no files.
  void StartFromEnvironment(const std::string& logdir) {
    const Lock lock(mutex_);
    environment_logdir_ = Absolute(logdir);
    Await(environment_logdir_);
  }

  void Start(const std::string& logdir) {
    std::unique_ptr<Run> displaced;
    {
      const Lock lock(mutex_);
      TR_CHECK(!is_explicit_, kAlreadyExists, "Another profiler is running.");
      std::unique_ptr<Run> run = std::make_unique<Run>(Absolute(logdir), NowNs());
      Await(Absolute(logdir));
      displaced = std::exchange(run_, std::move(run));
      is_explicit_ = true;
    }
    FinishOrWarn(std::move(displaced));
  }

  void Stop(bool save) {
    std::unique_ptr<Run> run;
    {
      const Lock lock(mutex_);
      TR_CHECK(is_explicit_, kUnavailable,
               "Cannot export profiling results. No profiler is running.");
      is_explicit_ = false;
      run = std::move(run_);
      Await(environment_logdir_);
    }
    if (run) save ? run->Finish() : run->file.Discard();
  }

  bool is_recording() const { return is_recording_.load(std::memory_order_relaxed); }

  void AddTrace(std::string_view name, Metadata metadata, int64_t start_ns) {
    const Span span{this_thread.thread, start_ns, NowNs()};
    Record([&](Recording& recording) { recording.AddTrace(name, std::move(metadata), span); });
  }

  void BeginCall(std::string_view name) override {
    Activity& activity = this_thread;
    activity.Push(true, name);
    ++activity.calls;
    activity.frames.back().start_ns = NowNs();
  }

  void EndCall() override {
    Activity& activity = this_thread;
    activity.PopFailedOp();
    const Frame frame = activity.frames.back();
    activity.Pop();
    const bool is_outermost = --activity.calls == 0;
    const Span span{activity.thread, frame.start_ns, NowNs()};
    Record([&](Recording& recording) { recording.AddCall(frame.function, is_outermost, span); });
    activity.Excuse(span.end_ns);
  }

  void Before(const OpEvent& event) override {
    Activity& activity = this_thread;
    activity.PopFailedOp();
    activity.Push(false);
    for (const Tensor* input : event.inputs) activity.operands.emplace_back(*input);
    TakeThreadsUsed();
    activity.frames.back().start_ns = NowNs();
  }

  void After(const OpEvent& event) override {
    const int64_t end_ns = NowNs();
    Activity& activity = this_thread;
    // A custom kernel that runs eager ops of its own looks as if it had failed.
    if (activity.frames.empty() || activity.frames.back().is_call) return;
    const Frame& frame = activity.frames.back();
    const Span span{activity.thread, frame.start_ns, end_ns};
    const int64_t self_ns = end_ns - frame.start_ns - (activity.op_ns - frame.op_ns_at_start);
    activity.op_ns += self_ns;
    const size_t inputs = activity.operands.size() - frame.first_operand;
    for (const Tensor& output : event.outputs) activity.operands.emplace_back(output);
    const auto operands = std::span(activity.operands).subspan(frame.first_operand);
    const OpCall call{event.op, event.attrs, operands.first(inputs), operands.subspan(inputs)};
    Record([&](Recording& recording) {
      recording.AddOp(call, event.sources, span, self_ns, TakeThreadsUsed());
    });
    activity.Pop();
    activity.Excuse(end_ns);
  }

 private:
  struct Run {
    Run(const std::string& logdir, int64_t start_ns)
        : recording(start_ns), file(logdir, recording.snapshot(), [this] { return TakeNews(); }) {}

    std::optional<Snapshot> TakeNews() {
      const Lock lock(Get().mutex_);
      if (!std::exchange(has_news, false)) return std::nullopt;
      return recording.snapshot();
    }
    // Once it is no longer the current run, and without the lock.
    void Finish() { file.Finish(recording.snapshot()); }

    Recording recording;
    bool has_news = false;
    ProfileFile file;
  };

  Profiler() = default;

  static void FinishOrWarn(std::unique_ptr<Run> run) try {
    if (run) run->Finish();
  } catch (...) {
    Warn(Format("the profile is incomplete: {}", CurrentError().message()));
  }

  void AtExit() {
    std::unique_ptr<Run> run;
    {
      const Lock lock(mutex_);
      run = std::move(run_);
      Await({});
    }
    FinishOrWarn(std::move(run));
  }

  // The run and its thread are the parent's. The child's first op begins one of its own.
  void AfterForkInChild() {
    std::ignore = run_.release();
    awaited_since_ns_ = NowNs();
    this_thread.thread = gettid();
  }

  // The program goes on if its profile cannot.
  template <class Add>
  void Record(const Add& add) noexcept {
    const Lock lock(mutex_);
    if (logdir_.empty()) return;
    try {
      if (!run_) run_ = std::make_unique<Run>(logdir_, awaited_since_ns_);
      add(run_->recording);
      run_->has_news = true;
    } catch (...) {
      Warn(Format("profiling has stopped: {}", CurrentError().message()));
      Await({});
    }
  }

  // Sets where the next run goes: nowhere, if it is empty. Needs the lock.
  void Await(std::string logdir) {
    [[maybe_unused]] static const int registered =
        std::atexit([] { Get().AtExit(); }) |
        pthread_atfork(nullptr, nullptr, [] { Get().AfterForkInChild(); });
    logdir_ = std::move(logdir);
    awaited_since_ns_ = NowNs();
    is_recording_ = !logdir_.empty();
    is_recording_ ? AddObserver(*this) : RemoveObserver(*this);
  }

  Mutex mutex_;
  std::unique_ptr<Run> run_;
  std::string logdir_;
  int64_t awaited_since_ns_ = 0;
  std::string environment_logdir_;
  bool is_explicit_ = false;
  std::atomic<bool> is_recording_{false};
};

bool ReadEnvironment() {
  const char* logdir = std::getenv("TAILRACE_PROFILE_DIR");
  if (logdir && *logdir) Profiler::Get().StartFromEnvironment(logdir);
  return true;
}

[[maybe_unused]] const bool has_read_environment = ReadEnvironment();

}  // namespace

void Start(const std::string& logdir) {
  TR_REQUIRE(!logdir.empty(), "the profile's folder must not be empty");
  Profiler::Get().Start(logdir);
}

void Stop(bool save) { Profiler::Get().Stop(save); }

bool IsRecording() { return Profiler::Get().is_recording(); }

void AddTrace(std::string_view name, Metadata metadata, int64_t start_ns) {
  Profiler::Get().AddTrace(name, std::move(metadata), start_ns);
}

}  // namespace tailrace::profile
