#include "plan/routine.h"

#include "plan/call_depth.h"
#include "plan/routine_cache.h"
#include "plan/scan.h"
#include "plan/simplify.h"
#include "plan/watch.h"

namespace tailrace {
namespace {

constexpr size_t kPlansPerSignature = 64;
constexpr size_t kPlansPerFunction = 8;
constexpr size_t kMaxSpareRunners = 64;
// A variable that has changed this often is no longer taken as a constant.
constexpr int kMaxChanges = 2;

void CheckArguments(const Flow& flow, std::span<const Tensor> arguments) {
  TR_REQUIRE(arguments.size() == flow.arguments.size(),
             "the function takes {} arguments, but {} were given", flow.arguments.size(),
             arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const DType expected = flow.dtype(flow.arguments[i]);
    TR_REQUIRE(arguments[i].dtype() == expected || expected == DType::kInvalid,
               "argument {} must be {}, but is {}", i, expected, arguments[i].dtype());
  }
}

bool Fits(const Flow& flow, std::span<const Tensor> arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (flow.shape(flow.arguments[i]) != arguments[i].shape()) return false;
  }
  return true;
}

}  // namespace

void Routine::Call(std::span<Tensor> arguments, std::vector<Tensor>& results,
                   const RunEnvironment& environment) const {
  environment.cancellation.Check();
  RunEnvironment inner = environment;
  ++inner.call_depth;
  RunAtDepth(inner.call_depth, [&] { Run(arguments, results, inner); });
}

void Routine::Run(std::span<Tensor> arguments, std::vector<Tensor>& results,
                  const RunEnvironment& environment) const {
  const ObservedCall observed(environment.observer, name_);
  const bool wants_values = environment.observer && environment.observer->WantsValues();
  const Lowering lowering = wants_values ? Lowering::kWatched : Lowering::kPlain;
  std::unique_ptr<Runner> runner = runners_.Take();
  if (!runner || !runner->Serves(arguments, lowering)) Equip(runner, arguments, lowering);
  results.resize(runner->plan->flow().results.size());
  runner->plan->Run(arguments, results, runner->workspace, environment);

  if (std::unique_ptr<Runner> displaced = runners_.Put(std::move(runner))) {
    const Lock lock(mutex_);
    if (spare_runners_.size() < kMaxSpareRunners) spare_runners_.push_back(std::move(displaced));
  }
}

bool Routine::Runner::Serves(std::span<const Tensor> arguments, Lowering wanted) const {
  const Flow& flow = plan->flow();
  const auto is_same = [&](const Tensor& given, ValueId id) {
    return given.dtype() == flow.dtype(id) && given.shape() == flow.shape(id);
  };
  return lowering == wanted &&
         std::equal(arguments.begin(), arguments.end(), flow.arguments.begin(),
                    flow.arguments.end(), is_same) &&
         std::none_of(frozen.begin(), frozen.end(), std::mem_fn(&FrozenVariable::is_stale));
}

void Routine::Equip(std::unique_ptr<Runner>& runner, std::span<const Tensor> arguments,
                    Lowering lowering) const {
  const Lock lock(mutex_);
  if (!runner && !spare_runners_.empty()) {
    runner = std::move(spare_runners_.back());
    spare_runners_.pop_back();
  }
  if (!runner) runner = std::make_unique<Runner>();
  // A stale plan's weights can go before the new ones are packed.
  runner->plan.reset();
  runner->plan = PlanFor(arguments, lowering);
  runner->lowering = lowering;
  const std::vector<FrozenVariable>& frozen =
      (lowering == Lowering::kPlain ? plain_ : watched_)->frozen;
  if (runner->frozen != frozen) runner->frozen = frozen;
}

std::shared_ptr<const Plan> Routine::PlanFor(std::span<const Tensor> arguments,
                                             Lowering lowering) const {
  Program& program = CurrentProgram(lowering);
  CheckArguments(program.flow, arguments);
  std::vector<std::shared_ptr<const Plan>>& plans = program.by_shapes;
  for (auto it = plans.begin(); it != plans.end(); ++it) {
    if (!Fits((*it)->flow(), arguments)) continue;
    std::rotate(plans.begin(), it, it + 1);
    return plans.front();
  }
  if (use_ == Use::kOnce || (use_ == Use::kFunction && plans.size() == kPlansPerFunction)) {
    if (!program.for_any_shapes)
      program.for_any_shapes = std::make_shared<Plan>(program.flow, cache_.packed_index());
    return program.for_any_shapes;
  }
  plans.insert(plans.begin(), Specialise(program, arguments));
  if (plans.size() > kPlansPerSignature) plans.pop_back();
  return plans.front();
}

Routine::Program& Routine::CurrentProgram(Lowering lowering) const {
  std::unique_ptr<Program>& program = lowering == Lowering::kPlain ? plain_ : watched_;
  bool is_current = program != nullptr;
  for (size_t i = 0; program && i < program->frozen.size(); ++i) {
    if (!program->frozen[i].is_stale()) continue;
    ++changes_[program->frozen[i].variable.get()];
    is_current = false;
  }
  if (!is_current) {
    // The other is as stale, and one write must not count as two changes.
    if (program) {
      plain_.reset();
      watched_.reset();
    }
    program = MakeProgram(lowering);
  }
  return *program;
}

std::unique_ptr<Routine::Program> Routine::MakeProgram(Lowering lowering) const {
  auto program = std::make_unique<Program>();
  Flow& flow = program->flow = lower_(lowering);
  if (use_ != Use::kOnce) {
    Freeze(flow, *program);
    Simplify(flow);
    if (!flow.watch) Fuse(flow, program->derived);
  }
  if (flow.watch) MeasureConstants(flow);
  cache_.LinkCalls(flow);
  return program;
}

void Routine::Freeze(Flow& flow, Program& program) const {
  std::set<const Variable*> changing;
  for (const auto& [variable, count] : changes_) {
    if (count >= kMaxChanges) changing.insert(variable);
  }
  const size_t known = program.frozen.size();
  for (FrozenVariable& frozen :
       FreezeVariables(flow, cache_.resources(), cache_.analysis(), changing)) {
    const auto end = program.frozen.begin() + known;
    if (std::find(program.frozen.begin(), end, frozen) == end)
      program.frozen.push_back(std::move(frozen));
  }
}

std::shared_ptr<const Plan> Routine::Specialise(Program& program,
                                                std::span<const Tensor> arguments) const {
  Flow flow = program.flow;
  for (size_t i = 0; i < arguments.size(); ++i) {
    flow.values[flow.arguments[i]].Describe(arguments[i].shape());
  }
  if (flow.watch) {
    flow.watch = std::make_shared<Watch>(*flow.watch);
    Simplify(flow);
    AllowWinograd(flow);
    MeasureConstants(flow);
    return std::make_shared<Plan>(std::move(flow), cache_.packed_index());
  }
  const auto freeze_body = [&](Flow& body) {
    if (!MayWriteVariables(flow, cache_.analysis())) Freeze(body, program);
  };
  // A scan's results have known shapes, which may let the next loop become one too.
  do {
    Simplify(flow);
  } while (ReplaceLoopsByScans(flow, cache_, freeze_body));
  Fuse(flow, program.derived);
  return std::make_shared<Plan>(std::move(flow), cache_.packed_index());
}

}  // namespace tailrace
