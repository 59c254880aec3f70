// The planner's op for a fused depthwise convolution with a fused convolution before it, after it,
// or both. The layers' inputs follow one another, and their attributes make one list each.

#include "kernels/nn/separable.h"

#include "kernels/kernel_support.h"
#include "kernels/matmul/fused_tail.h"
#include "kernels/nn/convolve.h"
#include "op/attr_value.h"
#include "simd/separable.h"

namespace tailrace {
namespace {

constexpr int kMostLayers = 3;
constexpr std::string_view kIntAttrs[] = {"has_scale", "has_bias", "has_residual", "activation"};

// A layer's settings are those, then four strides, four dilations and eight paddings.
constexpr size_t kSettings = std::size(kIntAttrs) + 16;

class Separable final : public Kernel {
 public:
  explicit Separable(const Attrs& attrs) : depthwise_(attrs.Int("depthwise")) {
    const std::span<const float> alphas = attrs.Floats("alpha");
    const std::span<const int64_t> ints = attrs.Ints("settings");
    const size_t count = alphas.size();
    TR_REQUIRE(ints.size() == count * kSettings && InRange(depthwise_, 2) && depthwise_ < count &&
                   count <= depthwise_ + 2,
               "the attributes do not describe a depthwise layer and its neighbours");
    int next = 1;
    for (size_t i = 0; i < count; ++i) {
      const Attrs own = LayerAttrs(ints.subspan(i * kSettings, kSettings), alphas[i]);
      layers_.push_back({ConvGeometry(own, i == depthwise_ ? ConvKind::kDepthwise : ConvKind::k2D),
                         next, FusedTail(own, next + 1)});
      next = layers_.back().tail.end_input();
      TR_REQUIRE(i + 1 == count || !own.Int("has_residual"), "only the last layer has a residual");
    }
    TR_REQUIRE(next == attrs.Int("N"), "the layers take {} inputs", next);
  }

  void InferShapes(ShapeContext& c) const override {
    Shape shape = c.shape(0);
    for (const Layer& layer : layers_) {
      c.set_shape(0, shape = layer.geometry.OutputShape(shape, c.shape(layer.filter)));
      layer.tail.CheckShapes(c);
    }
  }

  void Prepare(PrepareContext& c) const override {
    Params& params = c.MakeParams<Params>();
    const Layers layers = Resolve(c);
    for (size_t i = 0; i < layers_.size(); ++i) {
      if (i == depthwise_) continue;
      params.packed[i] = PackFilterIfConstant(c, layers[i].shape, layers_[i].filter,
                                              layers_[i].tail.scale_input(), false);
      TR_REQUIRE(params.packed[i], "the filters must be constants");
    }
  }

  void Run(RunContext& c) const override {
    Layers layers = Resolve(c);
    for (size_t i = 0; i < layers_.size(); ++i) {
      layers[i].operands = {.filter = c.input(layers_[i].filter).data<float>(),
                            .packed = c.params<Params>().packed[i],
                            .epilogue = layers_[i].tail.Bind(c)};
    }
    layers[0].operands.input = c.input(0).data<float>();
    layers[layers_.size() - 1].operands.output = c.output(0).data<float>();
    const simd::ConvLayer* before = depthwise_ > 0 ? layers.data() : nullptr;
    const simd::ConvLayer* after =
        depthwise_ + 1 < layers_.size() ? &layers[depthwise_ + 1] : nullptr;
    TR_REQUIRE(FitsInSeparable(before ? &before->shape : nullptr, layers[depthwise_].shape,
                               after ? &after->shape : nullptr),
               "these layers cannot be computed by lines");
    simd::ConvolveByLines(before, layers[depthwise_], after);
  }

 private:
  struct Layer {
    ConvGeometry geometry;
    int filter;
    FusedTail tail;
  };
  using Layers = std::array<simd::ConvLayer, kMostLayers>;
  struct Params {
    const simd::PackedFilter* packed[kMostLayers] = {};
  };

  static Attrs LayerAttrs(std::span<const int64_t> settings, float alpha) {
    Attrs attrs;
    const auto set = [&](const Attr& attr) { attrs.Set(attr.name, attr.value); };
    auto next = settings.begin();
    for (std::string_view name : kIntAttrs) set({std::string(name), *next++});
    set({"strides", std::vector(next, next + 4)});
    set({"dilations", std::vector(next + 4, next + 8)});
    set({"explicit_paddings", std::vector(next + 8, next + 16)});
    set({"padding", "EXPLICIT"});
    set({"alpha", alpha});
    return attrs;
  }

  Layers Resolve(const KernelContext& c) const {
    Layers layers;
    Shape image = c.shape(0);
    for (size_t i = 0; i < layers_.size(); ++i) {
      const simd::ConvShape& shape = layers[i].shape =
          layers_[i].geometry.Resolve(image, c.shape(layers_[i].filter));
      image = {shape.batch, shape.y().output, shape.x().output, shape.filters};
    }
    return layers;
  }

  size_t depthwise_;
  std::vector<Layer> layers_;
};

}  // namespace

bool FitsInSeparable(const simd::ConvShape* before, const simd::ConvShape& depthwise,
                     const simd::ConvShape* after) {
  const bool keeps_pixels =
      !after || (after->taps() == 1 && after->y().stride == 1 && after->y().pad == 0 &&
                 after->y().output == after->y().input);
  return keeps_pixels && simd::GainsFromLines(before, depthwise, after);
}

void AppendSeparableSettings(const Attrs& layer, const simd::ConvShape& shape,
                             std::vector<int64_t>& settings) {
  for (std::string_view name : kIntAttrs) settings.push_back(layer.Int(name));
  const simd::ConvAxis &y = shape.y(), &x = shape.x();
  const auto pad_after = [](const simd::ConvAxis& axis) {
    return std::max<int64_t>(0, axis.reach() - axis.pad - axis.input);
  };
  settings.insert(settings.end(), {1, y.stride, x.stride, 1, 1, y.dilation, x.dilation, 1, 0, 0,
                                   y.pad, pad_after(y), x.pad, pad_after(x), 0, 0});
}

int64_t SeparableStrideArea(const Attrs& attrs) {
  const int64_t* strides =
      &attrs.Ints("settings")[attrs.Int("depthwise") * kSettings + std::size(kIntAttrs)];
  return strides[1] * strides[2];
}

OpTable SeparableOps() {
  static constexpr OpDef kOps[] = {
      {"_Separable", "(inputs: N * float32) -> (output: float32)",
       "N: int >= 2, depthwise: int >= 0, settings: list(int), alpha: list(float)",
       Make<Separable>},
  };
  return kOps;
}

}  // namespace tailrace
