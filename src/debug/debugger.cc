#include "debug/debugger.h"

#include <pthread.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>

#include "base/mutex.h"
#include "debug/dump.h"
#include "debug/host_stack.h"

namespace tailrace::debug {
namespace {

using tfdbg::Mode;

constexpr int64_t kDefaultCapMegabytes = 256;

std::string_view Setting(const char* variable) {
  const char* text = std::getenv(variable);
  return text ? text : "";
}

// One observer serves both tools, so that the dump has a bad value before the check fails on it.
class Debugger final : public Observer {
 public:
  static Debugger& Get() {
    static Debugger& debugger = *new Debugger;
    return debugger;
  }

  void SetCheck(std::shared_ptr<NumericsCheck> check) {
    const Lock lock(mutex_);
    check_ = std::move(check);
    UpdateMembership();
  }

  // The environment's dump makes its files at the first op, so a process that runs none has none.
  void StartDump(const DumpOptions& options, bool is_from_environment) {
    const Lock lock(mutex_);
    if (dump_options_ && !is_from_environment_) {
      TR_REQUIRE(options.mode == dump_options_->mode,
                 "a dump with the tensor_debug_mode {} is in progress, so it cannot be {}: disable "
                 "it first",
                 NameOf(dump_options_->mode), NameOf(options.mode));
      TR_REQUIRE(options.ring_size == dump_options_->ring_size,
                 "a dump with the circular_buffer_size {} is in progress, so it cannot be {}: "
                 "disable it first",
                 dump_options_->ring_size, options.ring_size);
      if (options.root == dump_options_->root) return;
    }
    std::unique_ptr<Dump> dump = is_from_environment ? nullptr : std::make_unique<Dump>(options);
    [[maybe_unused]] static const int registered =
        std::atexit(DisableDump) |
        pthread_atfork(nullptr, nullptr, [] { Get().has_forked_ = true; });
    CloseDump();
    dump_ = std::move(dump);
    dump_options_ = options;
    is_from_environment_ = is_from_environment;
    UpdateMembership();
  }

  void Flush(bool include_executions) {
    const Lock lock(mutex_);
    if (dump_ && !has_forked_) dump_->Flush(include_executions);
  }

  void StopDump() {
    const Lock lock(mutex_);
    CloseDump();
    UpdateMembership();
  }

  bool WantsValues() const override { return true; }
  bool WantsSigns() const override { return mode_ == Mode::kFullHealth; }
  bool WantsElements() const override { return mode_ == Mode::kFullTensor; }

  void Before(const OpEvent& event) override {
    if (event.inputs.empty() || event.inputs[0]->dtype() != DType::kResource) return;
    if (const std::shared_ptr<NumericsCheck> check = CurrentCheck()) check->Before(event);
  }

  void EnterGraph(const WatchedPlace& place) override {
    if (!is_dumping()) return;
    {
      const Lock lock(mutex_);
      if (!CurrentDump() || dump_->Knows(*place.graph)) return;
    }
    const Stack stack = CaptureHostStack(place);
    const Lock lock(mutex_);
    if (CurrentDump()) dump_->AddGraph(place, stack);
  }

  void Computed(const ValueEvent& unmeasured) override {
    ValueEvent event = unmeasured;
    SmallVector<TensorHealth, 2> health;
    SmallVector<WatchedTensor, 2> outputs;
    if (!event.place.graph) {
      for (const WatchedTensor& output : event.outputs) health.push_back(HealthOf(output));
      for (size_t i = 0; i < health.size(); ++i)
        outputs.push_back({event.outputs[i].tensor, &health[i]});
      event.outputs = {outputs.data(), outputs.size()};
    }
    if (is_dumping()) {
      const Stack stack = event.place.node ? Stack() : CaptureHostStack(event.place);
      const Lock lock(mutex_);
      if (CurrentDump()) dump_->Record(event, stack);
    }
    if (!NumericsCheck::MayFail(event)) return;
    if (const std::shared_ptr<NumericsCheck> check = CurrentCheck()) check->Check(event);
  }

 private:
  static std::string_view NameOf(Mode mode) { return tfdbg::kModeNames[static_cast<int>(mode)]; }

  bool is_dumping() const { return mode_ != Mode::kUnspecified; }

  std::shared_ptr<NumericsCheck> CurrentCheck() {
    const Lock lock(mutex_);
    return check_;
  }

  // The rest need the lock.

  void UpdateMembership() {
    mode_ = dump_options_ ? dump_options_->mode : Mode::kUnspecified;
    check_ || dump_options_ ? AddObserver(*this) : RemoveObserver(*this);
  }

  void CloseDump() {
    if (dump_ && !has_forked_) dump_->Flush(true);
    dump_.reset();
    dump_options_.reset();
    has_forked_ = false;
  }

  Dump* CurrentDump() {
    if (!dump_options_) return nullptr;
    if (std::exchange(has_forked_, false)) {
      // What the buffers hold is the parent's to write.
      dump_.reset();
      dump_options_->flushes_each_execution = true;
      if (!dump_options_->run_id.empty()) dump_options_->run_id += Format("-{}", getpid());
    }
    if (dump_) return dump_.get();
    try {
      dump_ = std::make_unique<Dump>(*dump_options_);
    } catch (const Error& error) {
      Warn(Format("no dump will be written: {}", error.message()));
      CloseDump();
      UpdateMembership();
    }
    return dump_.get();
  }

  Mutex mutex_;
  std::shared_ptr<NumericsCheck> check_;
  std::optional<DumpOptions> dump_options_;
  std::unique_ptr<Dump> dump_;
  std::atomic<Mode> mode_{Mode::kUnspecified};
  bool is_from_environment_ = false;
  bool has_forked_ = false;
};

void StartCheckFromEnvironment() {
  const std::string_view setting = Setting("TAILRACE_CHECK_NUMERICS");
  if (setting.empty() || setting == "0") return;
  CheckOptions options{.ignore = std::string(Setting("TAILRACE_CHECK_NUMERICS_IGNORE")),
                       .nan_only = setting == "nan"};
  if (setting != "1" && setting != "nan")
    Warn(
        Format("TAILRACE_CHECK_NUMERICS must be 0, 1 or nan, so {} is taken as 1", Quote(setting)));
  try {
    EnableCheckNumerics(options);
  } catch (const Error& error) {
    Warn(Format("TAILRACE_CHECK_NUMERICS_IGNORE has no effect: {}", error.message()));
    options.ignore.clear();
    EnableCheckNumerics(options);
  }
}

void StartDumpFromEnvironment() {
  const std::string_view root = Setting("TAILRACE_DUMP_ROOT"), name = Setting("TAILRACE_DUMP_MODE");
  if (root.empty()) return;
  Mode mode = Mode::kFullHealth;
  try {
    if (!name.empty()) mode = ParseDumpMode(name);
  } catch (const Error& error) {
    Warn(Format("TAILRACE_DUMP_MODE is taken as FULL_HEALTH: {}", error.message()));
  }
  Debugger::Get().StartDump(UnattendedDumpOptions(std::string(root), mode), true);
}

[[maybe_unused]] const bool has_read_environment =
    (StartCheckFromEnvironment(), StartDumpFromEnvironment(), true);

}  // namespace

void EnableCheckNumerics(const CheckOptions& options) {
  Debugger::Get().SetCheck(std::make_shared<NumericsCheck>(options));
}

void DisableCheckNumerics() { Debugger::Get().SetCheck(nullptr); }

Mode ParseDumpMode(std::string_view name) {
  const auto* found = std::find(std::begin(tfdbg::kModeNames), std::end(tfdbg::kModeNames), name);
  const auto mode = static_cast<Mode>(found - std::begin(tfdbg::kModeNames));
  const bool is_named = found != std::end(tfdbg::kModeNames);
  if (!is_named || mode == Mode::kUnspecified || mode == Mode::kFullNumerics ||
      mode == Mode::kReduceInfNanThreeSlots) {
    Fail(is_named ? Code::kUnimplemented : Code::kInvalidArgument,
         "the dump mode {} is not one of NO_TENSOR, CURT_HEALTH, CONCISE_HEALTH, FULL_HEALTH, "
         "SHAPE and FULL_TENSOR",
         Quote(name));
  }
  return mode;
}

DumpOptions UnattendedDumpOptions(std::string root, Mode mode) {
  int64_t megabytes = kDefaultCapMegabytes;
  if (const std::string_view text = Setting("TAILRACE_DUMP_MAX_MB"); !text.empty()) {
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc() && end == text.end()) {
      megabytes = number;
    } else {
      Warn(Format("TAILRACE_DUMP_MAX_MB must be a whole number, so {} is taken as {}", Quote(text),
                  megabytes));
    }
  }
  return {.root = std::move(root), .mode = mode, .max_bytes = megabytes << 20};
}

void EnableDump(const DumpOptions& options) {
  TR_REQUIRE(!options.root.empty(), "the dump's folder must not be empty");
  Debugger::Get().StartDump(options, false);
}

void FlushDump(bool include_executions) { Debugger::Get().Flush(include_executions); }

void DisableDump() { Debugger::Get().StopDump(); }

}  // namespace tailrace::debug
