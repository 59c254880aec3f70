// Joins neighbouring transposes, and turns one that moves no element into a view.

#include "plan/rewriter.h"

namespace tailrace {
namespace {

// Empty unless the instruction is a static transpose by constant, non-negative axes.
Dims OrderOf(const Rewriter& rewriter, const Instruction* op) {
  const Tensor* order =
      op && op->Is("Transpose") && op->is_static ? rewriter.constant(op->inputs[1]) : nullptr;
  const Dims axes = order ? order->AsIntegers() : Dims();
  return std::all_of(axes.begin(), axes.end(), [](int64_t axis) { return axis >= 0; }) ? axes
                                                                                       : Dims();
}

bool MovesElements(const Dims& order, const Shape& input) {
  int64_t last = -1;
  for (int64_t axis : order) {
    if (input[axis] != 1 && axis < std::exchange(last, axis)) return true;
  }
  return false;
}

}  // namespace

bool FuseTransposes(Rewriter& rewriter, const Instruction& root) {
  Dims order = OrderOf(rewriter, &root);
  if (order.empty()) return false;
  ValueId input = root.inputs[0];
  const Instruction* earlier = rewriter.Producer(input);
  if (const Dims first = OrderOf(rewriter, earlier); !first.empty()) {
    for (int64_t& axis : order) axis = first[axis];
    input = earlier->inputs[0];
  }
  if (!MovesElements(order, rewriter.shape(input))) {
    rewriter.EmitReshape(input, rewriter.shape(root.outputs[0]), root.outputs[0]);
    return true;
  }
  if (input == root.inputs[0]) return false;
  rewriter.Emit(BindOp("Transpose", {{"T", DType::kFloat32}, {"Tperm", DType::kInt64}}),
                {input, rewriter.AddConstant(Tensor::Vector<int64_t>(order))}, root.outputs[0]);
  return true;
}

}  // namespace tailrace
