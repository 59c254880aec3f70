#include "debug/numerics.h"

#include "debug/numerics_message.h"
#include "kernels/registry.h"
#include "op/schema.h"
#include "plan/effects.h"

namespace tailrace::debug {
namespace {

// By input, for the op that this thread is running: what its variables held before.
thread_local std::vector<TensorHealth> before_update;

// TensorFlow lets these take an Inf or NaN that the program made, such as a mask.
bool OnlySelectsElements(std::string_view op) {
  static constexpr std::string_view kOps[] = {"Concat",
                                              "ConcatV2",
                                              "ExpandDims",
                                              "Fill",
                                              "Gather",
                                              "Maximum",
                                              "Minimum",
                                              "Reshape",
                                              "Slice",
                                              "Squeeze",
                                              "Stack",
                                              "StridedSlice",
                                              "StridedSliceGrad",
                                              "TensorListConcatV2",
                                              "TensorListGather",
                                              "TensorListGetItem",
                                              "TensorListPopBack",
                                              "TensorListStack",
                                              "Transpose",
                                              "Unpack"};
  return std::find(std::begin(kOps), std::end(kOps), op) != std::end(kOps);
}

bool UpdatesVariables(const OpSchema& op) {
  return !OnlyRoutesValues(op.name) && MayWriteVariables(op);
}

const Variable* FirstVariable(const ValueEvent& event) {
  return event.inputs.empty() ? nullptr : VariableIn(*event.inputs[0].tensor);
}

}  // namespace

int NumericsCheck::KindsIn(const TensorHealth& health) const {
  return (health.nans > 0 ? kNan : 0) |
         (health.has_infinity() && !options_.nan_only ? kInfinity : 0);
}

int NumericsCheck::KindsInInputs(const ValueEvent& event) const {
  int kinds = 0;
  for (const WatchedTensor& input : event.inputs) {
    // A list may hold anything that earlier ops were allowed to make.
    kinds |= input.tensor->dtype() == DType::kVariant ? excused_.load() : KindsIn(HealthOf(input));
  }
  return kinds;
}

bool NumericsCheck::Excuse(const ValueEvent& event, int kinds) {
  const Variable* variable = FirstVariable(event);
  const bool is_ignored = ignore_.MatchesPartOf(event.op) ||
                          (event.place.node && ignore_.MatchesPartOf(event.place.node->name)) ||
                          (variable && ignore_.MatchesPartOf(variable->name()));
  if (is_ignored) excused_ |= kinds;
  return is_ignored;
}

bool NumericsCheck::MayFail(const ValueEvent& event) {
  if (event.place.graph && !event.place.node) return false;
  const auto is_bad = [](const WatchedTensor& output) { return !output.health->is_finite(); };
  return std::any_of(event.outputs.begin(), event.outputs.end(), is_bad) ||
         (event.schema && FirstVariable(event));
}

void NumericsCheck::Before(const OpEvent& event) const {
  if (event.inputs.empty() || event.inputs[0]->dtype() != DType::kResource) return;
  before_update.assign(event.inputs.size(), {});
  const OpSchema* schema = FindOp(event.op);
  // An assignment answers for the whole value.
  if (!schema || !UpdatesVariables(*schema) || event.op == "AssignVariableOp" ||
      event.op == "Assign")
    return;
  for (size_t i = 0; i < event.inputs.size(); ++i) {
    if (const Variable* variable = VariableIn(*event.inputs[i]))
      before_update[i] = MeasureHealth(variable->Peek(), false);
  }
}

void NumericsCheck::Check(const ValueEvent& event) {
  if (event.schema && FirstVariable(event) && UpdatesVariables(*event.schema))
    CheckUpdatedVariables(event);
  CheckOutputs(event);
}

void NumericsCheck::CheckUpdatedVariables(const ValueEvent& event) {
  for (size_t i = 0; i < event.inputs.size(); ++i) {
    const Variable* variable = VariableIn(*event.inputs[i].tensor);
    if (!variable) continue;
    const Tensor value = variable->Peek();
    const TensorHealth health = MeasureHealth(value, false);
    const int kinds = KindsIn(health);
    if (!kinds || Excuse(event, kinds)) continue;
    const int stored = i < before_update.size() ? KindsIn(before_update[i]) : 0;
    const Culprit::Cause cause = kinds & ~stored ? Culprit::kUpdate : Culprit::kStoredValue;
    Throw(Code::kInvalidArgument,
          DescribeCulprit({cause, value, health, -1, variable}, event, options_));
  }
}

void NumericsCheck::CheckOutputs(const ValueEvent& event) {
  const WatchedNode* node = event.place.node;
  // Its other outputs are statistics and scratch space.
  const size_t count = event.op.starts_with("FusedBatchNorm") ? 1 : event.outputs.size();
  for (size_t i = 0; i < std::min(count, event.outputs.size()); ++i) {
    const TensorHealth health = HealthOf(event.outputs[i]);
    const int kinds = KindsIn(health);
    if (!kinds) continue;
    const bool is_fed = node && node->is_fed;
    if (is_fed ? event.place.call_depth > 1 : OnlyRoutesValues(event.op)) return;
    const int inherited = KindsInInputs(event);
    if (!(kinds & ~(inherited & excused_)) || Excuse(event, kinds)) continue;
    const bool is_made_here = kinds & ~inherited;
    if (!node && OnlySelectsElements(event.op)) continue;

    const Variable* variable = FirstVariable(event);
    const Culprit::Cause cause = is_fed                ? Culprit::kFeed
                                 : event.op == "Const" ? Culprit::kConstant
                                 : variable            ? Culprit::kStoredValue
                                 : is_made_here        ? Culprit::kOp
                                                       : Culprit::kInput;
    Throw(Code::kInvalidArgument,
          DescribeCulprit({cause, *event.outputs[i].tensor, health, static_cast<int>(i), variable},
                          event, options_));
  }
}

}  // namespace tailrace::debug
