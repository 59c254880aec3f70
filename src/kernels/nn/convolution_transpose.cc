// Transposed convolutions, which TensorFlow names after the gradient of a convolution's input.
// Output pixels whose indices agree modulo the strides form a phase, and each phase is a forward
// convolution of stride 1 with some of the filter's taps, reversed.

#include <numeric>
#include <optional>
#include <vector>

#include "kernels/array/region.h"
#include "kernels/kernel_support.h"
#include "kernels/nn/convolve.h"

namespace tailrace {
namespace {

constexpr int kFilter = 1, kImage = 2;

// A phase along one axis.
struct PhaseAxis {
  // It writes the outputs `first` + i * stride.
  int64_t first;
  // It reads the filter's taps `last_tap` - t * `tap_step`.
  int64_t last_tap;
  int64_t tap_step;
  simd::ConvAxis conv;
};

// The phases that some tap reaches. `axis` is the forward convolution's.
SmallVector<PhaseAxis, 4> PhasesOf(const simd::ConvAxis& axis) {
  const int64_t common = std::gcd(axis.stride, axis.dilation), step = axis.stride / common;
  SmallVector<PhaseAxis, 4> phases;
  for (int64_t tap = 0; tap < std::min(step, axis.size); ++tap) {
    const int64_t remainder = axis.Source(0, tap) % axis.stride;
    const int64_t first = remainder < 0 ? remainder + axis.stride : remainder;
    if (first >= axis.input) continue;
    const int64_t taps = CeilDiv(axis.size - tap, step), last_tap = tap + (taps - 1) * step;
    phases.push_back({first,
                      last_tap,
                      step,
                      {.input = axis.output,
                       .size = taps,
                       .dilation = axis.dilation / common,
                       .pad = (axis.Source(0, last_tap) - first) / axis.stride,
                       .output = CeilDiv(axis.input - first, axis.stride)}});
  }
  return phases;
}

struct Phase {
  PhaseAxis axes[3];
  simd::ConvShape shape;
};

void ForEachPhase(const simd::ConvShape& forward, FunctionRef<void(const Phase&)> visit) {
  const auto ys = PhasesOf(forward.y()), xs = PhasesOf(forward.x());
  for (const PhaseAxis& z : PhasesOf(forward.axes[0])) {
    for (const PhaseAxis& y : ys) {
      for (const PhaseAxis& x : xs) {
        visit({{z, y, x},
               {forward.batch,
                {z.conv, y.conv, x.conv},
                forward.filters,
                forward.channels,
                forward.groups}});
      }
    }
  }
}

// The phase's taps, with each group's input and output channels exchanged.
Tensor PhaseFilter(const simd::ConvShape& forward, const Phase& phase, const Tensor& filter) {
  const simd::ConvAxis &z = forward.axes[0], &y = forward.y(), &x = forward.x();
  const int64_t groups = forward.groups;
  Region taps(filter, Dims{z.size, y.size, x.size, forward.channels / groups, groups,
                           forward.filters / groups});
  for (int i = 0; i < 3; ++i) {
    taps.Narrow(i, phase.axes[i].last_tap, phase.axes[i].conv.size, -phase.axes[i].tap_step);
  }
  taps.Permute(Dims{0, 1, 2, 5, 4, 3});
  Tensor result(filter.dtype(), Shape(taps.dims()));
  taps.CopyTo(result);
  return result;
}

// A constant filter, made ready for each phase in turn.
struct PreparedPhase {
  Tensor filter;
  std::optional<simd::PackedFilter> packed;
};
using PreparedPhases = std::vector<PreparedPhase>;

PreparedPhases PreparePhases(const simd::ConvShape& forward, const Tensor& filter) {
  PreparedPhases phases;
  ForEachPhase(forward, [&](const Phase& phase) {
    PreparedPhase& prepared = phases.emplace_back();
    prepared.filter = PhaseFilter(forward, phase, filter);
    const simd::ConvMethod method = simd::ChooseConvMethod(phase.shape, false);
    if (method == simd::ConvMethod::kDepthwise) return;
    prepared.packed = simd::PackFilter(phase.shape, method, prepared.filter.data<float>(), nullptr);
    prepared.filter = filter;
  });
  return phases;
}

void ConvolveTransposed(const simd::ConvShape& forward, const PreparedPhases* prepared,
                        const Tensor& image, const Tensor& filter, Tensor& output) {
  int64_t covered = 0;
  ForEachPhase(forward, [&](const Phase& phase) { covered += phase.shape.output_pixels(); });
  if (covered < forward.input_pixels()) ZeroElements(output.dtype(), output.bytes(), output.size());

  const simd::ConvAxis &z = forward.axes[0], &y = forward.y(), &x = forward.x();
  size_t index = 0;
  ForEachPhase(forward, [&](const Phase& phase) {
    const PreparedPhase* ready = prepared ? &(*prepared)[index++] : nullptr;
    const auto convolve = [&](Tensor& result) {
      Convolve(phase.shape, image, ready ? ready->filter : PhaseFilter(forward, phase, filter),
               result, ready && ready->packed ? &*ready->packed : nullptr);
    };
    if (phase.shape.output_pixels() == forward.input_pixels()) return convolve(output);
    Region pixels(output, Dims{forward.batch, z.input, y.input, x.input, forward.channels});
    for (int i = 0; i < 3; ++i) {
      pixels.Narrow(i + 1, phase.axes[i].first, phase.axes[i].conv.output, forward.axes[i].stride);
    }
    Tensor result(output.dtype(), Shape(pixels.dims()));
    convolve(result);
    Region(result).CopyTo(pixels);
  });
}

class TransposedConvolution final : public Kernel {
 public:
  TransposedConvolution(const Attrs& attrs, ConvKind kind) : kind_(kind), geometry_(attrs, kind) {}

  void InferShapes(ShapeContext& c) const override {
    const SlidingWindow& window = geometry_.window();
    const Shape image = WithRank(c.shape(kImage), window.rank(), "out_backprop");
    const Shape filter = WithRank(c.shape(kFilter), window.rank(), "the filter");
    WithRank(c.shape(0), 1, "input_sizes");
    Shape output = c.ShapeValue(0);
    if (kind_ == ConvKind::k2D && output.rank() == 2) {
      // Only the height and the width are given.
      output.Insert(0, image[0]).Insert(window.channel_axis(), filter[-2]);
    }
    TR_REQUIRE(!output.has_rank() || output.rank() == window.rank(),
               "input_sizes must have {} values, but is {}", window.rank(), output);
    output = WithRank(output, window.rank(), "input_sizes");
    const Shape forward = geometry_.OutputShape(output, filter);
    TR_REQUIRE(forward.IsCompatibleWith(image),
               "out_backprop has shape {}, but convolving an input of shape {} gives {}", image,
               output, forward);
    c.set_shape(0, output.Set(0, std::max(output[0], image[0])));
  }

  void Prepare(PrepareContext& c) const override {
    Params& params = c.MakeParams<Params>();
    const Tensor* filter = c.constant(kFilter);
    if (!filter || filter->dtype() != DType::kFloat32 || filter->size() == 0) return;
    if (c.output_shape(0).num_elements() <= 0 || c.shape(kImage).num_elements() == 0) return;
    const simd::ConvShape forward = geometry_.Resolve(c.output_shape(0), filter->shape());
    uint64_t layout = HashCombine(static_cast<int>(simd::ActiveIsa()) << 24, forward.groups);
    ForEachPhase(forward, [&](const Phase& phase) {
      layout = HashCombine(layout, static_cast<int>(simd::ChooseConvMethod(phase.shape, false)));
      for (const PhaseAxis& axis : phase.axes) {
        layout = HashCombine(HashCombine(layout, axis.last_tap), axis.tap_step);
      }
    });
    params.phases = c.Packed<PreparedPhases>(std::span(&kFilter, 1), layout,
                                             [&] { return PreparePhases(forward, *filter); });
  }

  void Run(RunContext& c) const override {
    if (c.output_shape(0).num_elements() == 0 || c.input(kImage).size() == 0 ||
        c.input(kFilter).size() == 0) {
      Tensor& output = c.output(0);
      return ZeroElements(output.dtype(), output.bytes(), output.size());
    }
    const simd::ConvShape forward = geometry_.Resolve(c.output_shape(0), c.shape(kFilter));
    const auto compute = [&](const Tensor& image, const Tensor& filter, Tensor& result) {
      ConvolveTransposed(forward, c.params<Params>().phases, image, filter, result);
    };
    ComputeChannelsLast(geometry_.window(), c.input(kImage), c.input(kFilter), c, compute);
  }

 private:
  struct Params {
    const PreparedPhases* phases = nullptr;
  };

  ConvKind kind_;
  ConvGeometry geometry_;
};

}  // namespace

OpTable TransposedConvolutionOps() {
  static constexpr std::string_view kSignature =
      "(input_sizes: int32, filter: T, out_backprop: T) -> (output: T)";
  static constexpr OpDef kOps[] = {
      {"Conv2DBackpropInput", kSignature, TR_CONV_2D_ATTRS,
       Make<TransposedConvolution, ConvKind::k2D>, 0, "Also takes NCHW, dilations and groups."},
      {"Conv3DBackpropInputV2", "(input_sizes: Tshape, filter: T, out_backprop: T) -> (output: T)",
       TR_CONV_3D_ATTRS ", Tshape: index = int32", Make<TransposedConvolution, ConvKind::k3D>, 0,
       "Also takes NCDHW, dilations and groups."},
      {"DepthwiseConv2dNativeBackpropInput", kSignature, TR_DEPTHWISE_ATTRS,
       Make<TransposedConvolution, ConvKind::kDepthwise>, 0,
       "Also takes NCHW, dilations and unequal strides."},
  };
  return kOps;
}

}  // namespace tailrace
