#include "plan/simplify.h"

#include <numeric>

#include "op/custom_op_def.h"
#include "plan/effects.h"
#include "plan/freeze.h"

namespace tailrace {
namespace {

// A larger result is kept only if it is no larger than what it was made from.
constexpr double kLargestGrownConstant = 1 << 20;

double BytesOf(const Flow& flow, const ValueIds& ids) {
  double bytes = 0;
  for (ValueId id : ids) {
    const Shape& shape = flow.shape(id);
    if (!shape.is_known()) continue;
    bytes += std::accumulate(shape.dims().begin(), shape.dims().end(),
                             static_cast<double>(SizeOf(flow.dtype(id))), std::multiplies<>());
  }
  return bytes;
}

bool CanFold(const Flow& flow, const Instruction& instruction) {
  const auto all = [](const ValueIds& ids, const auto& test) {
    return std::all_of(ids.begin(), ids.end(), test);
  };
  const bool has_inputs = all(instruction.inputs, [&](ValueId id) {
    return instruction.Has(kShapeOnly)
               ? flow.shape(id).is_known() && flow.dtype(id) != DType::kVariant
               : flow.constant(id) != nullptr;
  });
  const auto is_data = [&](ValueId id) { return !kObjectTypes.contains(flow.dtype(id)); };
  if (!has_inputs || instruction.Has(kStateful) || instruction.Has(kReadsFiles) ||
      IsCustom(instruction.op->schema()) || HasEffects(instruction.op->schema()) ||
      !all(instruction.inputs, is_data) || !all(instruction.outputs, is_data) ||
      !CalledFunctions(instruction).empty()) {
    return false;
  }
  const double source_bytes = instruction.Has(kShapeOnly) ? 0 : BytesOf(flow, instruction.inputs);
  // A cast from 8 bits to float32 is how quantised weights are stored.
  return BytesOf(flow, instruction.outputs) <= std::max(kLargestGrownConstant, 4 * source_bytes);
}

template <class T>
bool IsFilledWith(const Tensor* tensor, T value) {
  return tensor && tensor->dtype() == kDTypeOf<T> &&
         std::all_of(tensor->data<T>(), tensor->data<T>() + tensor->size(),
                     [&](T item) { return item == value; });
}

bool IsIdentityPermutation(const Tensor* permutation) {
  for (int64_t i = 0; permutation && i < permutation->size(); ++i) {
    if (permutation->IntegerAt(i) != i) return false;
  }
  return permutation != nullptr;
}

// The input that the instruction's only output is equal to, if any.
ValueId UnchangedInput(const Flow& flow, const Instruction& instruction) {
  if (instruction.outputs.size() != 1 || instruction.inputs.empty()) return kNoValue;
  const ValueIds& in = instruction.inputs;
  const ValueId out = instruction.outputs[0];
  if (instruction.Is("Cast")) return flow.dtype(in[0]) == flow.dtype(out) ? in[0] : kNoValue;

  const auto if_same_shape = [&](ValueId id) {
    const bool is_same = instruction.is_static && flow.shape(id) == flow.shape(out) &&
                         flow.dtype(id) == flow.dtype(out);
    return is_same ? id : kNoValue;
  };
  if (instruction.Is("Mul")) {
    for (int side : {0, 1}) {
      const Tensor* factor = flow.constant(in[side]);
      if (IsFilledWith(factor, 1.0f))
        return factor->rank() == 0 ? in[1 - side] : if_same_shape(in[1 - side]);
    }
  }
  if (instruction.Is("SelectV2") || instruction.Is("Select")) {
    if (IsFilledWith(flow.constant(in[0]), true)) return if_same_shape(in[1]);
    if (IsFilledWith(flow.constant(in[0]), false)) return if_same_shape(in[2]);
  }
  const bool keeps_order =
      instruction.Has(kView) || instruction.Is("BroadcastTo") || instruction.Is("Tile") ||
      (instruction.Is("Transpose") && IsIdentityPermutation(flow.constant(in[1])));
  return keeps_order ? if_same_shape(in[0]) : kNoValue;
}

}  // namespace

void Simplify(Flow& flow) {
  std::vector<ValueId> same_as(flow.values.size());
  std::iota(same_as.begin(), same_as.end(), 0);
  for (Instruction& instruction : flow.instructions) {
    for (ValueId& id : instruction.inputs) id = same_as[id];
    flow.InferShapes(instruction);
    if (instruction.is_conditional) continue;
    if (const ValueId input = UnchangedInput(flow, instruction); input != kNoValue && !flow.watch) {
      same_as[instruction.outputs[0]] = input;
      instruction = {};
    } else if (CanFold(flow, instruction) && flow.Evaluate(instruction)) {
      flow.Settle(instruction);
    }
  }
  for (ValueId& id : flow.results) id = same_as[id];
  flow.Prune();
}

}  // namespace tailrace
