// Forward convolutions, plain and fused.

#include "kernels/kernel_support.h"
#include "kernels/matmul/fused_tail.h"
#include "kernels/nn/convolve.h"

namespace tailrace {
namespace {

class Convolution final : public Kernel {
 public:
  Convolution(const Attrs& attrs, ConvKind kind)
      : geometry_(attrs, kind),
        is_depthwise_(kind == ConvKind::kDepthwise),
        is_fused_(attrs.Has("activation")),
        centres_windows_(kind == ConvKind::k3D && attrs.Type("T") != DType::kFloat32 &&
                         geometry_.window().padding() == Padding::kSame),
        tail_(is_fused_ ? FusedTail(attrs) : FusedTail()) {}

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, geometry_.OutputShape(c.shape(0), c.shape(1)));
    tail_.CheckShapes(c);
  }

  void Prepare(PrepareContext& c) const override {
    Params& params = c.MakeParams<Params>();
    params.shape = geometry_.Resolve(c.shape(0), c.shape(1));
    if (centres_windows_) CentreWindows(params.shape);
    if (HasNoTerms(params.shape) || c.output_shape(0).num_elements() == 0) return;
    params.packed = PackFilterIfConstant(c, params.shape, 1, tail_.scale_input(), is_fused_);
  }

  void Run(RunContext& c) const override {
    if (c.output_shape(0).num_elements() == 0) return;
    const Params& params = c.params<Params>();
    if (HasNoTerms(params.shape)) {
      TR_REQUIRE(!is_fused_ && (is_depthwise_ || c.input(1).size() > 0),
                 "an input of shape {} and a filter of shape {} leave nothing to sum", c.shape(0),
                 c.shape(1));
      return ZeroElements(c.output_dtype(0), c.output(0).bytes(), c.output(0).size());
    }
    const auto compute = [&](const Tensor& image, const Tensor& filter, Tensor& result) {
      Convolve(params.shape, image, filter, result, params.packed, tail_.Bind(c));
    };

    ComputeChannelsLast(geometry_.window(), c.input(0), c.input(1), c, compute);
  }

 private:
  struct Params {
    simd::ConvShape shape;
    const simd::PackedFilter* packed = nullptr;
  };

  static bool HasNoTerms(const simd::ConvShape& shape) {
    return shape.channels == 0 || shape.taps() == 0;
  }

  // Windows that span less than the input leave as much of it unread at each end.
  static void CentreWindows(simd::ConvShape& shape) {
    for (simd::ConvAxis& axis : shape.axes) axis.pad = (axis.reach() - axis.input) / 2;
  }

  ConvGeometry geometry_;
  bool is_depthwise_;
  bool is_fused_;
  bool centres_windows_;
  FusedTail tail_;
};

}  // namespace

OpTable ConvolutionOps() {
  static constexpr std::string_view kPlain = "(input: T, filter: T) -> (output: T)";
  static constexpr std::string_view kFused =
      "(input: float32, filter: float32, " TR_FUSED_SIGNATURE_TAIL;
  static constexpr std::string_view kFusedAttrs =
      "strides: list(int), padding: {'SAME', 'VALID', 'EXPLICIT'}, explicit_paddings = [], "
      "dilations = [1, 1, 1, 1], " TR_FUSED_ATTRS_TAIL;
  static constexpr OpDef kOps[] = {
      {"Conv2D", kPlain, TR_CONV_2D_ATTRS, Make<Convolution, ConvKind::k2D>, 0, "Also takes NCHW."},
      {"Conv3D", kPlain, TR_CONV_3D_ATTRS, Make<Convolution, ConvKind::k3D>, 0,
       "Also takes NCDHW, dilations and groups. If a stride exceeds the filter's size by 2 or "
       "more, SAME padding can be negative, as in TensorFlow. In float32 it cannot, as in "
       "TensorFlow "
       "with oneDNN."},
      {"DepthwiseConv2dNative", kPlain, TR_DEPTHWISE_ATTRS, Make<Convolution, ConvKind::kDepthwise>,
       0, "Also takes NCHW, dilations and unequal strides."},
      {"_Conv", kFused, kFusedAttrs, Make<Convolution, ConvKind::k2D>},
      {"_DepthwiseConv", kFused, kFusedAttrs, Make<Convolution, ConvKind::kDepthwise>},
  };
  return kOps;
}

}  // namespace tailrace
