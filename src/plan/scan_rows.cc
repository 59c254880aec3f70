#include "plan/scan_rows.h"

#include "plan/narrow_rules.h"
#include "plan/window.h"

namespace tailrace {
namespace {

bool CutsColumns(const Flow& flow, const Instruction& op) {
  const bool is_split = (op.Is("Split") || op.Is("SplitV")) && op.outputs.size() > 1;
  return (is_split || op.Is("StridedSlice")) &&
         std::all_of(op.outputs.begin(), op.outputs.end(), [&](ValueId id) {
           const std::optional<Cut> cut = CutOf(flow, op, id);
           return cut && !flow.constant(op.inputs[cut->input]) &&
                  ShapeOf(cut->window) == flow.shape(id);
         });
}

// For an op whose values, constants aside, are all matrices with the same rows.
bool KeepsRowsApart(const Flow& flow, const Instruction& op) {
  if (op.Is("MatMul")) {
    return !flow.constant(op.inputs[0]) && flow.constant(op.inputs[1]) &&
           !op.attrs().Bool("transpose_a");
  }
  if (!IsElementwise(flow, op)) return CutsColumns(flow, op);
  return std::all_of(op.inputs.begin(), op.inputs.end(), [&](ValueId id) {
    return !flow.constant(id) || flow.shape(id).rank() < 2 || flow.shape(id)[0] == 1;
  });
}

}  // namespace

bool AllowAnyRowCount(Flow& step) {
  if (step.arguments.empty()) return false;
  std::vector<ValueId> values = step.arguments;
  values.insert(values.end(), step.results.begin(), step.results.end());
  for (const Instruction& op : step.instructions) {
    if (!op.is_static || op.is_kept || !KeepsRowsApart(step, op)) return false;
    values.insert(values.end(), op.outputs.begin(), op.outputs.end());
  }
  for (ValueId id : values) {
    const Shape& shape = step.shape(id);
    if (step.constant(id) || shape.rank() != 2 || shape[0] != step.shape(values[0])[0])
      return false;
  }
  for (ValueId id : values) step.values[id].Describe(Shape{kUnknownDim, step.shape(id)[1]});
  return true;
}

}  // namespace tailrace
