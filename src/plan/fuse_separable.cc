// Joins a large depthwise layer with the convolutions before and after it.

#include "kernels/nn/separable.h"
#include "plan/rewriter.h"

namespace tailrace {
namespace {

struct Part {
  const Instruction* layer = nullptr;
  simd::ConvShape shape;

  const simd::ConvShape* shape_or_null() const { return layer ? &shape : nullptr; }
};

Part AsPart(const Flow& flow, const Instruction* layer, std::string_view op) {
  if (!layer || !layer->Is(op) || !layer->is_static) return {};
  const auto is_empty = [&](ValueId id) { return flow.shape(id).num_elements() == 0; };
  if (is_empty(layer->inputs[0]) || is_empty(layer->inputs[1]) || is_empty(layer->outputs[0]))
    return {};
  return {layer, ConvShapeOf(flow, *layer)};
}

// The layer that feeds another and nothing else.
Part PartBefore(Rewriter& rewriter, const Part& part, std::string_view op) {
  const Instruction* layer = part.layer ? rewriter.SoleProducer(part.layer->inputs[0]) : nullptr;
  const Part before = AsPart(rewriter.flow(), layer, op);
  return before.layer && !layer->attrs().Int("has_residual") ? before : Part();
}

}  // namespace

bool FuseSeparable(Rewriter& rewriter, const Instruction& root, std::string_view root_op) {
  const Part last = AsPart(rewriter.flow(), &root, root_op);
  const bool ends_in_depthwise = root_op == "_DepthwiseConv";
  const Part after = ends_in_depthwise ? Part() : last;
  const Part depthwise = ends_in_depthwise ? last : PartBefore(rewriter, last, "_DepthwiseConv");
  if (!depthwise.layer) return false;
  Part before = PartBefore(rewriter, depthwise, "_Conv");
  if (!FitsInSeparable(before.shape_or_null(), depthwise.shape, nullptr)) before = {};
  if ((!before.layer && !after.layer) ||
      !FitsInSeparable(before.shape_or_null(), depthwise.shape, after.shape_or_null())) {
    return false;
  }

  ValueIds inputs;
  std::vector<int64_t> settings;
  std::vector<float> alphas;
  for (const Part& part : {before, depthwise, after}) {
    if (!part.layer) continue;
    const ValueIds& own = part.layer->inputs;
    inputs.append(std::span(own).subspan(inputs.empty() ? 0 : 1));
    AppendSeparableSettings(part.layer->attrs(), part.shape, settings);
    alphas.push_back(part.layer->attrs().Float("alpha"));
  }
  rewriter.Emit(BindOp("_Separable", {{"N", static_cast<int64_t>(inputs.size())},
                                      {"depthwise", before.layer ? 1 : 0},
                                      {"settings", settings},
                                      {"alpha", alphas}}),
                inputs, root.outputs[0]);
  return true;
}

}  // namespace tailrace
