#include "plan/watched_run.h"

#include "graph/graph.h"

namespace tailrace {
namespace {

// The node that this thread is running, whose kernel may call a function.
thread_local const WatchedPlace* current_place = nullptr;

// Below this, neither way of convolving comes near overflow.
constexpr double kLargestTrustedMagnitude = 1e30;

}  // namespace

WatchedRun::WatchedRun(const Plan& plan, Workspace& workspace, const RunEnvironment& environment)
    : plan_(plan),
      watch_(*plan.flow_.watch),
      workspace_(workspace),
      environment_(environment),
      observer_(*environment.observer),
      wants_signs_(observer_.WantsSigns()),
      wants_elements_(observer_.WantsElements()),
      place_{watch_.graph.get(), nullptr, current_place, environment.call_depth} {
  current_place = &place_;
}

WatchedRun::~WatchedRun() { current_place = place_.caller; }

const Tensor& WatchedRun::TensorOf(ValueId id) const {
  const int slot = plan_.slot_of_[id];
  return slot == Plan::kNoSlot ? plan_.flow_.values[id] : workspace_.slots[slot];
}

void WatchedRun::Measure(const ValueIds& ids) {
  for (ValueId id : ids) {
    if (!plan_.flow_.constant(id))
      workspace_.health[id] = MeasureHealth(TensorOf(id), wants_signs_);
  }
}

void WatchedRun::Report(int node, const OpSchema* schema, const ValueIds& inputs,
                        const ValueIds& outputs) {
  SmallVector<WatchedTensor, 8> tensors;
  for (const ValueIds* ids : {&inputs, &outputs}) {
    for (ValueId id : *ids) tensors.push_back({&TensorOf(id), &workspace_.health[id]});
  }
  place_.node = &watch_.graph->nodes[node];
  const std::span<const WatchedTensor> all(tensors.data(), tensors.size());
  observer_.Computed({place_, schema, place_.node->op, all.first(inputs.size()),
                      all.last(outputs.size()), wants_signs_, wants_elements_});
}

void WatchedRun::ReportSettled() {
  observer_.EnterGraph(place_);
  for (const Watch::Settled& settled : watch_.settled) {
    Measure(settled.outputs);
    try {
      Report(settled.node, nullptr, settled.inputs, settled.outputs);
    } catch (Error& error) {
      error.Blame(DescribeNode(place_.node->name, place_.node->op));
      throw;
    }
  }
}

void WatchedRun::BeforeStep(const Plan::Step& step) {
  const int node = step.instruction->watched_node;
  place_.node = node < 0 ? nullptr : &watch_.graph->nodes[node];
}

void WatchedRun::AfterStep(const Plan::Step& step) {
  const Instruction& instruction = *step.instruction;
  const ValueIds &inputs = instruction.inputs, &outputs = instruction.outputs;
  if (instruction.Has(kView) && TensorOf(inputs[0]).dtype() == TensorOf(outputs[0]).dtype() &&
      outputs.size() == 1) {
    workspace_.health[outputs[0]] = workspace_.health[inputs[0]];
  } else {
    Measure(outputs);
  }
  if (instruction.role != Role::kKernel) return;
  if (instruction.Is("Conv2D") || instruction.Is("Conv")) RedoWithoutWinograd(step);
  Report(instruction.watched_node, &instruction.op->schema(), inputs, outputs);
}

// Winograd's method, which only packed filters use, spreads one Inf or NaN over a whole tile.
void WatchedRun::RedoWithoutWinograd(const Plan::Step& step) {
  const Instruction& instruction = *step.instruction;
  const ValueId id = instruction.outputs[0];
  const TensorHealth& health = workspace_.health[id];
  if (health.is_finite() && std::max(-health.min, health.max) < kLargestTrustedMagnitude) return;
  Tensor direct;
  instruction.op->Execute(
      std::span(workspace_.inputs).subspan(step.first_input, instruction.inputs.size()),
      {&direct, 1}, {.node_name = step.site.node_name}, environment_);
  CopyElements(direct.dtype(), direct.bytes(), workspace_.slots[step.first_output].bytes(),
               direct.size());
  Measure(instruction.outputs);
}

void WatchedRun::ReportResults(std::span<const Tensor> results) {
  if (place_.call_depth > 1) return;
  SmallVector<WatchedTensor, 8> outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    outputs.push_back({&results[i], &workspace_.health[plan_.flow_.results[i]]});
  }
  place_.node = nullptr;
  observer_.Computed(
      {place_, nullptr, watch_.graph->name, {}, {outputs.data(), outputs.size()}, wants_signs_});
}

}  // namespace tailrace
