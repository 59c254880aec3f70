#include "kernels/nn/convolve.h"

#include "kernels/kernel_support.h"
#include "kernels/matmul/product.h"

namespace tailrace {
namespace {

// Only Conv2D and its transpose call a stride along the batch or the channels unimplemented.
SlidingWindow ReadWindow(const Attrs& attrs, ConvKind kind) {
  try {
    return {attrs, kind == ConvKind::k3D ? 3 : 2};
  } catch (const Error& error) {
    if (kind == ConvKind::k2D) throw;
    Throw(Code::kInvalidArgument, error.message());
  }
}

// Adds the products of one input pixel and one tap of the filter to one output pixel.
template <class T>
void AddTap(const simd::ConvShape& shape, const void* pixel, const void* tap, void* sums) {
  const auto* input = static_cast<const T*>(pixel);
  const auto* filter = static_cast<const T*>(tap);
  auto* __restrict output = static_cast<T*>(sums);
  const int64_t filters = shape.filters;
  if (shape.groups == shape.channels && shape.groups == filters) {
    for (int64_t j = 0; j < filters; ++j) output[j] += input[j] * filter[j];
    return;
  }
  const int64_t depth = shape.channels / shape.groups, width = filters / shape.groups;
  for (int64_t left = 0; left < filters; left += width, input += depth) {
    constexpr int kBlock = 8;
    int64_t j = left;
    for (; j + kBlock <= left + width; j += kBlock) {
      T block[kBlock] = {};
      for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 8
        for (int i = 0; i < kBlock; ++i) block[i] += input[k] * filter[k * filters + j + i];
      }
      for (int i = 0; i < kBlock; ++i) output[j + i] += block[i];
    }
    for (; j < left + width; ++j) {
      for (int64_t k = 0; k < depth; ++k) output[j] += input[k] * filter[k * filters + j];
    }
  }
}

void ConvolveDirectly(const simd::ConvShape& shape, const Tensor& input, const Tensor& filter,
                      Tensor& output) {
  const auto add_tap = Dispatch<DType::kFloat64 | DType::kInt32>(
      input.dtype(), []<class T>() { return &AddTap<T>; });
  const simd::ConvAxis &z = shape.axes[0], &y = shape.y(), &x = shape.x();
  const int64_t size = SizeOf(input.dtype()), tap_bytes = filter.byte_size() / shape.taps();
  const double cycles = 1.0 * x.output * filter.size();
  ParallelFor(shape.batch * z.output * y.output, cycles, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const int64_t oy = line % y.output, oz = line / y.output % z.output;
      const int64_t image = line / y.output / z.output;
      std::byte* sums = output.bytes() + line * x.output * shape.filters * size;
      ZeroElements(output.dtype(), sums, x.output * shape.filters);
      for (auto [tz, z_end] = z.TapsInside(oz); tz < z_end; ++tz) {
        for (auto [ty, y_end] = y.TapsInside(oy); ty < y_end; ++ty) {
          const int64_t row = (image * z.input + z.Source(oz, tz)) * y.input + y.Source(oy, ty);
          for (int64_t ox = 0; ox < x.output; ++ox) {
            for (auto [tx, x_end] = x.TapsInside(ox); tx < x_end; ++tx) {
              add_tap(shape,
                      input.bytes() + (row * x.input + x.Source(ox, tx)) * shape.channels * size,
                      filter.bytes() + ((tz * y.size + ty) * x.size + tx) * tap_bytes,
                      sums + ox * shape.filters * size);
            }
          }
        }
      }
    }
  });
}

}  // namespace

ConvGeometry::ConvGeometry(const Attrs& attrs, ConvKind kind)
    : is_depthwise_(kind == ConvKind::kDepthwise), window_(ReadWindow(attrs, kind)) {}

Shape ConvGeometry::OutputShape(const Shape& input, const Shape& filter) const {
  const int64_t channels = WithRank(input, window_.rank(), "the input")[window_.channel_axis()];
  const Shape weights = WithRank(filter, window_.rank(), "the filter");
  const int64_t depth = weights[-2];
  int64_t filters = weights[-1];
  if (is_depthwise_) {
    filters = MulDims(MergeDims(channels, depth, "the input's and the filter's channels"), filters);
  } else {
    TR_REQUIRE(depth != 0, "the filter has shape {}, with no input channels", weights);
    if (channels > 0 && depth > 0) {
      TR_REQUIRE(channels % depth == 0,
                 "the input's {} channels must be a multiple of the filter's {}", channels, depth);
      TR_REQUIRE(filters < 0 || filters % (channels / depth) == 0,
                 "the {} output channels must be a multiple of the {} groups", filters,
                 channels / depth);
    }
  }
  return window_.OutputShape(input, weights.dims(), filters);
}

simd::ConvShape ConvGeometry::Resolve(const Shape& input, const Shape& filter) const {
  simd::ConvShape shape;
  shape.batch = input[0];
  shape.channels = input[window_.channel_axis()];
  shape.filters = is_depthwise_ ? shape.channels * filter[-1] : filter[-1];
  shape.groups = is_depthwise_ ? shape.channels : shape.channels / filter[-2];
  for (int i = 0; i < window_.spatial_rank(); ++i) {
    const WindowAxis axis = window_.Axis(i, input, filter[i]);
    shape.axes[3 - window_.spatial_rank() + i] = {axis.input,    axis.size,       axis.stride,
                                                  axis.dilation, axis.pad_before, axis.output};
  }
  return shape;
}

const simd::PackedFilter* PackFilterIfConstant(PrepareContext& c, const simd::ConvShape& shape,
                                               int filter, int scale, bool allow_winograd) {
  const Tensor* weights = c.constant(filter);
  if (!weights || weights->dtype() != DType::kFloat32 || (scale >= 0 && !c.constant(scale)))
    return nullptr;
  const simd::ConvMethod method = simd::ChooseConvMethod(shape, allow_winograd);
  if (method == simd::ConvMethod::kDepthwise) return nullptr;
  const uint64_t layout =
      shape.groups << 8 | static_cast<int>(method) << 4 | static_cast<int>(simd::ActiveIsa());
  const int inputs[] = {filter, scale};
  return c.Packed<simd::PackedFilter>(std::span(inputs, scale < 0 ? 1 : 2), layout, [&] {
    return simd::PackFilter(shape, method, weights->data<float>(),
                            scale < 0 ? nullptr : c.constant(scale)->data<float>());
  });
}

void Convolve(const simd::ConvShape& shape, const Tensor& input, const Tensor& filter,
              Tensor& output, const simd::PackedFilter* packed, const simd::Epilogue& epilogue) {
  if (input.dtype() != DType::kFloat32) return ConvolveDirectly(shape, input, filter, output);
  simd::Convolve(
      shape, {input.data<float>(), filter.data<float>(), output.data<float>(), packed, epilogue});
}

void ComputeChannelsLast(const SlidingWindow& window, const Tensor& image, const Tensor& filter,
                         RunContext& c,
                         FunctionRef<void(const Tensor&, const Tensor&, Tensor&)> compute) {
  if (!window.channels_first()) return ComputeWide(image, filter, c.output(0), compute);
  Tensor result(c.output_dtype(0), ToChannelsLast(c.output_shape(0)));
  ComputeWide(ToChannelsLast(image), filter, result, compute);
  c.set_output(0, ToChannelsFirst(result));
}

}  // namespace tailrace
