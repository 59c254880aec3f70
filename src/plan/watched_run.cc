#include "plan/watched_run.h"

#include "graph/graph.h"

namespace tailrace {
namespace {

// The node that this thread is running, whose kernel may call a function.
thread_local const WatchedPlace* current_place = nullptr;

// So far below float32's limit that neither rounding nor Winograd's transforms can reach it.
constexpr double kLargestTrustedMagnitude = 1e30;
constexpr double kNoBound = std::numeric_limits<double>::infinity();
// A smaller tensor is measured sooner than it is reasoned about.
constexpr int64_t kSmallestBoundedTensor = 1024;

double MagnitudeOf(const TensorHealth& health) {
  return health.is_finite() ? std::max({-health.min, health.max, 0.0}) : kNoBound;
}

}  // namespace

WatchedRun::WatchedRun(const Plan& plan, Workspace& workspace, const RunEnvironment& environment)
    : plan_(plan),
      watch_(*plan.flow_.watch),
      workspace_(workspace),
      environment_(environment),
      observer_(*environment.observer),
      wants_signs_(observer_.WantsSigns()),
      wants_elements_(observer_.WantsElements()),
      place_{watch_.graph.get(), nullptr, current_place, environment.call_depth},
      is_bounded_(plan.flow_.values.size()) {
  current_place = &place_;
}

WatchedRun::~WatchedRun() { current_place = place_.caller; }

const Tensor& WatchedRun::TensorOf(ValueId id) const {
  const int slot = plan_.slot_of_[id];
  return slot == Plan::kNoSlot ? plan_.flow_.values[id] : workspace_.slots[slot];
}

void WatchedRun::Measure(const ValueIds& ids) {
  for (ValueId id : ids) {
    if (plan_.flow_.constant(id)) continue;
    workspace_.health[id] = MeasureHealth(TensorOf(id), wants_signs_);
    is_bounded_[id] = false;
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

double WatchedRun::OutputBound(const Instruction& instruction) const {
  const auto is_any = [&](std::initializer_list<std::string_view> ops) {
    return std::find(ops.begin(), ops.end(), instruction.op->schema().name) != ops.end();
  };
  const ValueIds& inputs = instruction.inputs;
  const double a = MagnitudeOf(workspace_.health[inputs[0]]);
  const double b = inputs.size() > 1 ? MagnitudeOf(workspace_.health[inputs[1]]) : 0;
  if (std::max(a, b) >= kLargestTrustedMagnitude) return kNoBound;
  if (is_any({"Mul"})) return a * b;
  if (is_any({"AddV2", "Add", "BiasAdd", "Sub"})) return a + b;
  if (is_any({"Relu", "Neg", "Pad", "Transpose"})) return a;
  if (is_any({"Relu6"})) return 6;
  if (is_any({"Sigmoid", "Tanh", "Erf", "Erfc"})) return 2;
  if (is_any({"_Conv", "Conv2D", "DepthwiseConv2dNative", "MatMul", "BatchMatMulV2"})) {
    // No sum has more terms than the second operand has elements.
    return a * b * static_cast<double>(TensorOf(inputs[1]).size());
  }
  return kNoBound;
}

// An output that cannot be Inf or NaN need not be read. Any other step may be blamed, and then the
// true ranges of its inputs are wanted, which it may overwrite.
void WatchedRun::BeforeStep(const Plan::Step& step) {
  const Instruction& instruction = *step.instruction;
  place_.node = &watch_.graph->nodes[instruction.watched_node];
  if (wants_signs_) return;
  const ValueId output = instruction.outputs.size() == 1 ? instruction.outputs[0] : kNoValue;
  const bool may_bound = output != kNoValue && instruction.is_static &&
                         !instruction.inputs.empty() &&
                         plan_.flow_.dtype(output) == DType::kFloat32 &&
                         plan_.flow_.shape(output).num_elements() >= kSmallestBoundedTensor;
  double bound = may_bound ? OutputBound(instruction) : kNoBound;
  if (bound >= kLargestTrustedMagnitude) {
    for (ValueId id : instruction.inputs) {
      if (is_bounded_[id]) Measure({id});
    }
    if (may_bound) bound = OutputBound(instruction);
  }
  if (bound >= kLargestTrustedMagnitude) return;
  workspace_.health[output] = {.min = -bound, .max = bound};
  is_bounded_[output] = true;
}

void WatchedRun::AfterStep(const Plan::Step& step) {
  const Instruction& instruction = *step.instruction;
  const ValueIds &inputs = instruction.inputs, &outputs = instruction.outputs;
  if (instruction.Has(kView) && TensorOf(inputs[0]).dtype() == TensorOf(outputs[0]).dtype() &&
      outputs.size() == 1) {
    workspace_.health[outputs[0]] = workspace_.health[inputs[0]];
    is_bounded_[outputs[0]] = is_bounded_[inputs[0]];
  } else if (outputs.size() != 1 || !is_bounded_[outputs[0]]) {
    Measure(outputs);
  }
  if (instruction.role != Role::kKernel) return;
  if (instruction.Is("_Conv")) RedoWithoutWinograd(step);
  Report(instruction.watched_node, &instruction.op->schema(), inputs, outputs);
}

// Winograd's method, which only packed filters use, spreads one Inf or NaN over a whole tile.
void WatchedRun::RedoWithoutWinograd(const Plan::Step& step) {
  const Instruction& instruction = *step.instruction;
  if (MagnitudeOf(workspace_.health[instruction.outputs[0]]) < kLargestTrustedMagnitude) return;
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
