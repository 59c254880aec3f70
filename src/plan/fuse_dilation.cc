#include "plan/fuse_dilation.h"

#include "simd/convolution.h"

namespace tailrace {
namespace {

using Ints = std::vector<int64_t>;

// The producer of a value, looking through views. Nothing else may read the values on the way.
const Instruction* StaticSource(const Rewriter& rewriter, ValueId id) {
  const Instruction* producer = rewriter.SoleProducer(id);
  while (producer && producer->is_static && producer->Has(kView))
    producer = rewriter.SoleProducer(producer->inputs[0]);
  return producer && producer->is_static ? producer : nullptr;
}

bool IsUnpaddedAndDense(const Instruction& op) {
  const bool is_layer = op.Is("_Conv") || op.Is("_DepthwiseConv");
  if (!is_layer && !op.Is("Conv2D") && !op.Is("DepthwiseConv2dNative")) return false;
  const Attrs& attrs = op.attrs();
  return (is_layer ? attrs.Int("has_residual") == 0 : attrs.String("data_format") == "NHWC") &&
         attrs.String("padding") == "VALID" && attrs.Ints("strides") == Ints(4, 1) &&
         attrs.Ints("dilations") == Ints(4, 1);
}

// Winograd's method for 3x3 saves more than the copies cost, and takes no dilation.
bool GainsFromWinograd(const Rewriter& rewriter, const Instruction& conv) {
  if (!conv.Is("Conv2D") && !conv.Is("_Conv")) return false;
  const Shape &input = rewriter.shape(conv.inputs[0]), &filter = rewriter.shape(conv.inputs[1]);
  const Shape& output = rewriter.shape(conv.outputs[0]);
  if (!rewriter.constant(conv.inputs[1]) || filter[2] != input[3]) return false;
  simd::ConvShape shape = {.batch = input[0], .channels = input[3], .filters = output[3]};
  for (int axis : {1, 2})
    shape.axes[axis] = {.input = input[axis], .size = filter[axis - 1], .output = output[axis]};
  const simd::ConvMethod method = simd::ChooseConvMethod(shape, true);
  return method == simd::ConvMethod::kWinograd2 || method == simd::ConvMethod::kWinograd4;
}

// A sequence is convolved as an image of one row or one column: `unit_axis` is 1 or 2 for that,
// and 0 for a real image.
Shape AsImage(Shape shape, int unit_axis) {
  return unit_axis == 0 ? shape : shape.Insert(unit_axis, 1);
}

void EmitReshape(Rewriter& rewriter, ValueId from, const Shape& shape, ValueId to) {
  rewriter.Emit(BindOp("Reshape", {{"T", DType::kFloat32}, {"Tshape", DType::kInt64}}),
                {from, rewriter.AddConstant(Tensor::Vector(shape.dims()))}, to);
}

}  // namespace

bool FuseDilation(Rewriter& rewriter, const Instruction& root) {
  if (!root.Is("BatchToSpaceND") || !root.is_static) return false;
  const Instruction* conv = StaticSource(rewriter, root.inputs[0]);
  if (!conv || !IsUnpaddedAndDense(*conv)) return false;
  const Instruction* split = StaticSource(rewriter, conv->inputs[0]);
  if (!split || !split->Is("SpaceToBatchND")) return false;

  // These are constants, or the shapes would not be known.
  const auto values = [&](const Instruction& op, int i) {
    return rewriter.constant(op.inputs[i])->AsIntegers();
  };
  const Dims block = values(root, 1), crops = values(root, 2), paddings = values(*split, 2);
  const Shape input = rewriter.shape(split->inputs[0]), output = rewriter.shape(root.outputs[0]);
  if (block != values(*split, 1) || input.rank() != block.size() + 2 || input.num_elements() == 0 ||
      output.num_elements() == 0)
    return false;

  const auto is_laid_out_with = [&](int unit_axis) {
    return AsImage(rewriter.shape(split->outputs[0]), unit_axis) ==
               rewriter.shape(conv->inputs[0]) &&
           AsImage(rewriter.shape(root.inputs[0]), unit_axis) == rewriter.shape(conv->outputs[0]);
  };
  int unit_axis = 0;
  while (unit_axis < 3 && !is_laid_out_with(unit_axis)) ++unit_axis;
  if (unit_axis == 3 || GainsFromWinograd(rewriter, *conv)) return false;

  Ints dilations(4, 1), margins(8, 0);
  for (size_t i = 0; i < block.size(); ++i) {
    const size_t axis = unit_axis == 1 ? 2 : 1 + i;
    dilations[axis] = block[i];
    for (int side : {0, 1}) margins[2 * axis + side] = paddings[2 * i + side] - crops[2 * i + side];
  }
  if (*std::min_element(margins.begin(), margins.end()) < 0) return false;
  Attrs attrs = conv->attrs();
  attrs.Set("padding", "EXPLICIT").Set("explicit_paddings", margins).Set("dilations", dilations);
  auto dilated = std::make_shared<const BoundOp>(conv->op->schema(), std::move(attrs));

  ValueIds inputs = conv->inputs;
  const ValueId source = split->inputs[0];
  inputs[0] = unit_axis == 0 ? source : rewriter.AddValue();
  const ValueId result = unit_axis == 0 ? root.outputs[0] : rewriter.AddValue();
  if (unit_axis != 0) EmitReshape(rewriter, source, AsImage(input, unit_axis), inputs[0]);
  rewriter.Emit(std::move(dilated), inputs, result);
  if (unit_axis != 0) EmitReshape(rewriter, result, output, root.outputs[0]);
  return true;
}

}  // namespace tailrace
