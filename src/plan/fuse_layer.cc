// Grows a matmul or convolution into a whole layer:
//   activation(op(pad(input), weights) * scale + bias + residual)

#include <cmath>

#include "kernels/nn/convolve.h"
#include "plan/fuse.h"
#include "plan/rewriter.h"

namespace tailrace {
namespace {

struct Layer {
  std::string_view op;
  // Those that describe the op itself.
  std::vector<Attr> geometry;
  ValueId input = kNoValue;
  ValueId weights = kNoValue;
  int64_t channels = 0;
  // Constants, unallocated when absent.
  Tensor scale = {};
  Tensor bias = {};
  ValueId residual = kNoValue;
  simd::Activation activation = {};

  bool is_activated() const { return activation.kind != simd::ActivationKind::kNone; }
};

std::optional<Layer> AsDense(const Rewriter& rewriter, const Instruction& op) {
  const bool is_batched = op.Is("BatchMatMulV2");
  if (!is_batched && !op.Is("MatMul") && !op.Is("_Dense")) return std::nullopt;
  const Shape &input = rewriter.shape(op.inputs[0]), &weights = rewriter.shape(op.inputs[1]);
  // _Dense takes any rank from 2 up, so an input that MatMul would refuse must not reach it.
  if (weights.rank() != 2 || input.rank() < 2 || (op.Is("MatMul") && input.rank() != 2))
    return std::nullopt;
  if (!op.Is("_Dense") && op.attrs().Bool(is_batched ? "adj_x" : "transpose_a"))
    return std::nullopt;
  const bool is_transposed = op.attrs().Bool(is_batched ? "adj_y" : "transpose_b");
  return Layer{"_Dense",
               {{"transpose_b", is_transposed}},
               op.inputs[0],
               op.inputs[1],
               weights[is_transposed ? 0 : 1]};
}

std::optional<Layer> AsConvolution(const Rewriter& rewriter, const Instruction& op) {
  const bool is_depthwise = op.Is("DepthwiseConv2dNative") || op.Is("_DepthwiseConv");
  if (!is_depthwise && !op.Is("Conv2D") && !op.Is("_Conv")) return std::nullopt;
  const Shape& filter = rewriter.shape(op.inputs[1]);
  const bool is_fused = op.op->schema().name.starts_with('_');
  if (filter.rank() != 4 || (!is_fused && op.attrs().String("data_format") != "NHWC"))
    return std::nullopt;
  Layer layer{is_depthwise ? "_DepthwiseConv" : "_Conv",
              {},
              op.inputs[0],
              op.inputs[1],
              filter.Product(is_depthwise ? 2 : 3, 4)};
  for (const char* name : {"padding", "explicit_paddings", "strides", "dilations"}) {
    layer.geometry.push_back({name, *op.attrs().Find(name)});
  }
  return layer;
}

std::optional<Layer> AsLayer(const Rewriter& rewriter, const Instruction* op) {
  if (!op || op->inputs.size() < 2 || !rewriter.constant(op->inputs[1])) return std::nullopt;
  std::optional<Layer> layer = AsDense(rewriter, *op);
  if (!layer) layer = AsConvolution(rewriter, *op);
  if (!layer || layer->channels == 0) return std::nullopt;
  if (!op->Is(layer->op)) return layer;
  const Attrs& attrs = op->attrs();
  int next = 2;
  if (attrs.Int("has_scale")) layer->scale = *rewriter.constant(op->inputs[next++]);
  if (attrs.Int("has_bias")) layer->bias = *rewriter.constant(op->inputs[next++]);
  if (attrs.Int("has_residual")) layer->residual = op->inputs[next];
  layer->activation = {static_cast<simd::ActivationKind>(attrs.Int("activation")),
                       attrs.Float("alpha")};
  return layer;
}

void EmitLayer(Rewriter& rewriter, const Layer& layer, ValueId output) {
  ValueIds inputs{layer.input, layer.weights};
  for (const Tensor* vector : {&layer.scale, &layer.bias}) {
    if (vector->is_allocated()) inputs.push_back(rewriter.AddConstant(*vector));
  }
  if (layer.residual != kNoValue) inputs.push_back(layer.residual);
  std::vector<Attr> attrs = layer.geometry;
  attrs.push_back({"has_scale", int{layer.scale.is_allocated()}});
  attrs.push_back({"has_bias", int{layer.bias.is_allocated()}});
  attrs.push_back({"has_residual", int{layer.residual != kNoValue}});
  attrs.push_back({"activation", static_cast<int>(layer.activation.kind)});
  attrs.push_back({"alpha", layer.activation.alpha});
  rewriter.Emit(BindOp(layer.op, attrs), inputs, output);
}

// Turns zero padding of the image before a VALID convolution into the convolution's own.
bool AbsorbPadding(const Rewriter& rewriter, Layer& layer) {
  const Instruction* pad = rewriter.SoleProducer(layer.input);
  if (layer.op == "_Dense" || !pad || !pad->Is("Pad") || !(layer.geometry[0].value == "VALID"))
    return false;
  const Tensor* paddings = rewriter.constant(pad->inputs[1]);
  if (!paddings || paddings->shape() != Shape{4, 2}) return false;
  const Dims sizes = paddings->AsIntegers();
  const auto is_usual = [](int64_t size) { return size >= 0 && size <= 1024; };
  if (sizes[0] || sizes[1] || sizes[6] || sizes[7] ||
      !std::all_of(sizes.begin(), sizes.end(), is_usual))
    return false;
  layer.input = pad->inputs[0];
  layer.geometry[0].value = "EXPLICIT";
  layer.geometry[1].value = std::vector<int64_t>(sizes.begin(), sizes.end());
  return true;
}

// Extends a layer by the op that reads its result, which has the shape `seen` there.
class Epilogue {
 public:
  Epilogue(const Rewriter& rewriter, DerivedConstants& derived, Layer& layer, const Shape& seen)
      : rewriter_(rewriter), derived_(derived), layer_(layer), seen_(seen) {}

  // `side` is the input of `op` that the result is.
  bool Absorb(const Instruction& op, int side) {
    if (layer_.is_activated()) return false;
    if (const std::optional<simd::Activation> activation = ActivationOf(op)) {
      layer_.activation = *activation;
      return true;
    }
    if (op.inputs.size() < 2) return false;
    if (op.op->schema().name.starts_with("FusedBatchNorm")) return side == 0 && AbsorbBatchNorm(op);

    const ValueId other = op.inputs[1 - side];
    if (IsAdd(&op) && layer_.residual == kNoValue && !PerChannel(other) && seen_.is_known() &&
        rewriter_.shape(other) == seen_) {
      layer_.residual = other;
      return true;
    }
    const Tensor* operand = PerChannel(other);
    if (!operand) return false;
    const auto at = [&](int64_t i) { return operand->data<float>()[operand->size() == 1 ? 0 : i]; };
    const bool is_bias_add = op.Is("BiasAdd") && side == 0 &&
                             op.attrs().String("data_format") == "NHWC" && seen_.rank() >= 2 &&
                             operand->shape() == Shape{seen_[-1]};
    if (IsAdd(&op) || is_bias_add) return Transform([&](int64_t i) { return Affine{1, at(i)}; });
    if (op.Is("Sub") && side == 0) return Transform([&](int64_t i) { return Affine{1, -at(i)}; });
    if (op.Is("Mul")) return Transform([&](int64_t i) { return Affine{at(i), 0}; });
    return false;
  }

 private:
  struct Affine {
    float scale;
    float shift;
  };

  // The constant, if broadcasting gives each channel one of its values and keeps the shape.
  const Tensor* PerChannel(ValueId id) const {
    const Tensor* value = rewriter_.constant(id);
    if (!value || value->rank() > seen_.rank()) return nullptr;
    if (value->size() == 1) return value;
    int axis = -1;
    for (int64_t covered = 1; covered < value->size(); covered *= value->dim(axis--)) {
      if (value->dim(axis) != seen_[axis]) return nullptr;
    }
    return value->size() == layer_.channels ? value : nullptr;
  }

  bool AbsorbBatchNorm(const Instruction& op) {
    if (op.attrs().Bool("is_training") || op.attrs().String("data_format") != "NHWC" ||
        seen_.rank() != 4 || seen_[-1] != layer_.channels ||
        std::any_of(op.outputs.begin() + 1, op.outputs.end(),
                    [&](ValueId id) { return rewriter_.IsUsed(id); })) {
      return false;
    }
    const float* vectors[4];
    for (int i = 0; i < 4; ++i) {
      const Tensor* vector = rewriter_.constant(op.inputs[i + 1]);
      if (!vector || vector->dtype() != DType::kFloat32 ||
          vector->shape() != Shape{layer_.channels})
        return false;
      vectors[i] = vector->data<float>();
    }
    const float *gamma = vectors[0], *beta = vectors[1], *mean = vectors[2], *variance = vectors[3];
    const float epsilon = op.attrs().Float("epsilon");
    return Transform([&](int64_t i) {
      const float scale = gamma[i] / std::sqrt(variance[i] + epsilon);
      return Affine{scale, beta[i] - mean[i] * scale};
    });
  }

  bool Transform(FunctionRef<Affine(int64_t channel)> of_channel) {
    Tensor scale(DType::kFloat32, {layer_.channels}), bias(DType::kFloat32, {layer_.channels});
    bool is_scaled = false;
    for (int64_t i = 0; i < layer_.channels; ++i) {
      const Affine step = of_channel(i);
      const float old_scale = layer_.scale.is_allocated() ? layer_.scale.data<float>()[i] : 1;
      const float old_bias = layer_.bias.is_allocated() ? layer_.bias.data<float>()[i] : 0;
      scale.data<float>()[i] = old_scale * step.scale;
      bias.data<float>()[i] = old_bias * step.scale + step.shift;
      // Multiplied into the weights, an infinite scale would make NaN where the graph makes Inf.
      if (!std::isfinite(scale.data<float>()[i])) return false;
      is_scaled |= step.scale != 1;
    }
    if (is_scaled && layer_.residual != kNoValue) return false;
    if (is_scaled) layer_.scale = derived_.Intern(std::move(scale));
    layer_.bias = derived_.Intern(std::move(bias));
    return true;
  }

  const Rewriter& rewriter_;
  DerivedConstants& derived_;
  Layer& layer_;
  const Shape& seen_;
};

bool ExtendLayer(Rewriter& rewriter, const Instruction& root, int side, DerivedConstants& derived) {
  const Shape seen = rewriter.shape(root.inputs[side]);
  const Instruction* producer = rewriter.SoleProducer(root.inputs[side]);
  bool is_viewed = false;
  for (; producer && producer->Has(kView) && producer->is_static; is_viewed = true) {
    producer = rewriter.SoleProducer(producer->inputs[0]);
  }
  if (!producer || rewriter.flow().dtype(producer->outputs[0]) != DType::kFloat32) return false;
  std::optional<Layer> layer = AsLayer(rewriter, producer);
  if (!layer || !Epilogue(rewriter, derived, *layer, seen).Absorb(root, side)) return false;

  const ValueId result = is_viewed ? rewriter.AddValue() : root.outputs[0];
  EmitLayer(rewriter, *layer, result);
  if (is_viewed) rewriter.EmitReshape(result, seen, root.outputs[0]);
  return true;
}

}  // namespace

simd::ConvShape ConvShapeOf(const Flow& flow, const Instruction& layer) {
  return ConvGeometry(layer.attrs(), layer.Is("_Conv") ? ConvKind::k2D : ConvKind::kDepthwise)
      .Resolve(flow.shape(layer.inputs[0]), flow.shape(layer.inputs[1]));
}

bool FuseIntoLayer(Rewriter& rewriter, const Instruction& root, DerivedConstants& derived) {
  if (std::optional<Layer> layer = AsLayer(rewriter, &root)) {
    if (!AbsorbPadding(rewriter, *layer) && root.Is(layer->op)) return false;
    EmitLayer(rewriter, *layer, root.outputs[0]);
    return true;
  }
  for (int side = 0; side < std::min<int>(root.inputs.size(), 2); ++side) {
    if (ExtendLayer(rewriter, root, side, derived)) return true;
  }
  return false;
}

}  // namespace tailrace
