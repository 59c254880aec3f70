// Max and average pooling over two or three spatial axes.

#include <algorithm>
#include <array>
#include <limits>

#include "base/memory.h"
#include "kernels/math/arithmetic.h"
#include "kernels/nn/window.h"
#include "kernels/reduce/reduce.h"

namespace tailrace {
namespace {

enum class PoolKind { kMax, kAverage };

// The inputs that one output's window covers along an axis, without the padding.
struct Extent {
  Extent(const WindowAxis& axis, int64_t index)
      : begin(std::max<int64_t>(axis.Start(index), 0)),
        end(std::min(axis.Start(index) + axis.size, axis.input)) {}

  int64_t begin;
  int64_t end;
};

// Passes over NaN, as TensorFlow's pooling does.
struct Larger : Function<kRealTypes> {
  template <class T>
  static T Apply(T total, T x) {
    return std::max(total, x);
  }
};

template <class T, PoolKind kKind>
void PoolRowOf(const simd::PoolRow& row) {
  constexpr bool kIsMax = kKind == PoolKind::kMax;
  using Combine = std::conditional_t<kIsMax, Larger, functions::Add>;
  const WindowAxis axis = {.input = row.input_width,
                           .size = row.window,
                           .stride = row.stride,
                           .pad_before = row.pad_before};
  T* out = static_cast<T*>(row.output);
  for (int64_t x = 0; x < row.output_width; ++x, out += row.channels) {
    const auto [left, right] = Extent(axis, x);
    std::fill_n(out, row.channels, kIsMax ? std::numeric_limits<T>::lowest() : T(0));
    for (const void* input : std::span(row.inputs, row.input_count)) {
      for (int64_t tap = left; tap < right; ++tap) {
        internal::BinaryLoop<Combine, T>(out, static_cast<const T*>(input) + tap * row.channels,
                                         out, row.channels);
      }
    }
    if constexpr (!kIsMax) {
      for (T& sum : std::span(out, row.channels)) sum /= (right - left) * row.input_count;
    }
  }
}

using RowFunction = void (*)(const simd::PoolRow&);

RowFunction FindRowFunction(PoolKind kind, DType dtype) {
  dtype = WideType(StorageType(dtype));
  if (dtype == DType::kFloat32)
    return kind == PoolKind::kMax ? simd::MaxPoolRow : simd::AveragePoolRow;
  if (kind == PoolKind::kAverage) return PoolRowOf<double, PoolKind::kAverage>;
  return Dispatch<kSignedTypes | DType::kUInt8 | DType::kUInt16 | DType::kFloat64>(
      dtype, []<class T>() { return &PoolRowOf<T, PoolKind::kMax>; });
}

// A window with its sizes. Max pooling may instead take groups of channels, within each pixel.
class PoolWindow {
 public:
  PoolWindow(const SlidingWindow& window, std::span<const int64_t> sizes,
             std::span<const int64_t> strides, bool may_group_channels)
      : window_(window) {
    const int channel_axis = window.channel_axis();
    if (may_group_channels && sizes.size() == 4 && strides.size() == 4 && sizes[channel_axis] > 1) {
      channel_group_ = sizes[channel_axis];
      Dims wanted(4, 1);
      wanted[channel_axis] = channel_group_;
      TR_CHECK(Dims(sizes) == wanted && Dims(strides) == wanted, kUnimplemented,
               "to pool channels, ksize and strides must both be {}, but are {} and {}", wanted,
               sizes, strides);
      return;
    }
    sizes_ = window_.Spatial(sizes, "ksize");
    window_.SetStrides(strides);
    if (window_.padding() != Padding::kExplicit) return;
    for (const WindowAxis& axis : Axes(Shape::Unknown())) {
      const int64_t pad = std::max(axis.pad_before, axis.pad_after);
      TR_REQUIRE(pad < axis.size, "the padding {} must be smaller than the window's size, {}", pad,
                 axis.size);
    }
  }

  Shape OutputShape(const Shape& shape) const {
    const Shape input = WithRank(shape, window_.rank(), "the input");
    const int64_t channels = input[window_.channel_axis()];
    TR_CHECK(channels < 0 || channels % channel_group_ == 0, kUnimplemented,
             "a window of {} channels does not divide {}", channel_group_, channels);
    return window_.OutputShape(input, sizes_, channels < 0 ? channels : channels / channel_group_);
  }

  // Depth, height and width. A window of two axes has a depth of 1.
  std::array<WindowAxis, 3> Axes(const Shape& input) const {
    std::array<WindowAxis, 3> axes;
    const int rank = window_.spatial_rank();
    for (int i = 0; i < rank; ++i) axes[3 - rank + i] = window_.Axis(i, input, sizes_[i]);
    if (rank == 3 && window_.padding() == Padding::kSame) {
      // In three dimensions, TensorFlow also centres windows that leave some input over.
      for (WindowAxis& axis : axes) {
        axis.pad_before = ((axis.output - 1) * axis.stride + axis.size - axis.input) / 2;
      }
    }
    return axes;
  }

  void Pool(RowFunction function, const Tensor& input, Tensor& output) const {
    if (output.size() == 0) return;
    const Shape& shape = input.shape();
    if (channel_group_ > 1) {
      const int axis = window_.channel_axis();
      const Shape groups =
          Shape(shape).Set(axis, output.dim(axis)).Insert(axis + 1, channel_group_);
      return Reduce(ReduceOp::kMax, input.Reshaped(groups), AxisSet().set(axis + 1), output);
    }
    const Tensor wide = Widened(input);
    ComputeAs(wide.dtype(), output, [&](Tensor& result) {
      if (!window_.channels_first()) return PoolRows(function, Axes(shape), wide, result);
      Tensor pooled(wide.dtype(), ToChannelsLast(result.shape()));
      PoolRows(function, Axes(shape), ToChannelsLast(wide), pooled);
      CastInto(ToChannelsFirst(pooled), result);
    });
  }

 private:
  static void PoolRows(RowFunction function, const std::array<WindowAxis, 3>& axes,
                       const Tensor& input, Tensor& output) {
    const WindowAxis &depth = axes[0], &height = axes[1], &width = axes[2];
    const int64_t channels = input.dim(-1);
    const int64_t pixel_bytes = channels * SizeOf(input.dtype());
    const int64_t max_inputs =
        std::min(depth.size, depth.input) * std::min(height.size, height.input);
    const double cycles =
        (2 + pixel_bytes / 32.0) * width.output * max_inputs * std::min(width.size, width.input);
    ParallelFor(
        input.dim(0) * depth.output * height.output, cycles, [&](int64_t begin, int64_t end) {
          const Scratch scratch(max_inputs * sizeof(void*));
          auto* inputs = scratch.data<const void*>();
          for (int64_t row = begin; row < end; ++row) {
            const int64_t plane = row / height.output, image = plane / depth.output;
            const Extent zs(depth, plane % depth.output), ys(height, row % height.output);
            int64_t count = 0;
            for (int64_t z = zs.begin; z < zs.end; ++z) {
              for (int64_t y = ys.begin; y < ys.end; ++y) {
                inputs[count++] = input.bytes() + ((image * depth.input + z) * height.input + y) *
                                                      width.input * pixel_bytes;
              }
            }
            function({.inputs = inputs,
                      .input_count = count,
                      .output = output.bytes() + row * width.output * pixel_bytes,
                      .input_width = width.input,
                      .output_width = width.output,
                      .channels = channels,
                      .window = width.size,
                      .stride = width.stride,
                      .pad_before = width.pad_before});
          }
        });
  }

  SlidingWindow window_;
  std::array<int64_t, 3> sizes_ = {1, 1, 1};
  int64_t channel_group_ = 1;
};

// With strides of 1. PoolWindow sets them, as it allows some that Window does not.
SlidingWindow UnstridedWindow(Attrs attrs, int spatial_rank) {
  attrs.Erase("strides");
  return {attrs, spatial_rank};
}

PoolWindow ReadWindow(const Attrs& attrs, int spatial_rank, bool may_group_channels) {
  return {UnstridedWindow(attrs, spatial_rank), attrs.Ints("ksize"), attrs.Ints("strides"),
          may_group_channels};
}

class Pool final : public Kernel {
 public:
  Pool(const Attrs& attrs, PoolKind kind, int spatial_rank)
      : window_(ReadWindow(attrs, spatial_rank, kind == PoolKind::kMax && spatial_rank == 2)),
        function_(FindRowFunction(kind, attrs.Type("T"))) {}

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, window_.OutputShape(c.shape(0)));
  }
  void Run(RunContext& c) const override { window_.Pool(function_, c.input(0), c.output(0)); }

 private:
  PoolWindow window_;
  RowFunction function_;
};

class MaxPoolV2 final : public Kernel {
 public:
  explicit MaxPoolV2(const Attrs& attrs)
      : window_(attrs, 2), function_(FindRowFunction(PoolKind::kMax, attrs.Type("T"))) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape input = WithRank(c.shape(0), 4, "the input");
    MergeDims(WithRank(c.shape(1), 1, "ksize")[0], 4, "ksize's length and the rank");
    MergeDims(WithRank(c.shape(2), 1, "strides")[0], 4, "strides' length and the rank");
    const Tensor *sizes = c.value(1), *strides = c.value(2);
    c.set_shape(0, sizes && strides ? With(*sizes, *strides).OutputShape(input)
                                    : Shape::OfRank(4).Set(0, input[0]));
  }

  void Run(RunContext& c) const override {
    With(c.input(1), c.input(2)).Pool(function_, c.input(0), c.output(0));
  }

 private:
  PoolWindow With(const Tensor& sizes, const Tensor& strides) const {
    return {window_, sizes.AsIntegers(), strides.AsIntegers(), true};
  }

  SlidingWindow window_;
  RowFunction function_;
};

class MaxPoolWithArgmax final : public Kernel {
 public:
  explicit MaxPoolWithArgmax(const Attrs& attrs)
      : window_(ReadWindow(attrs, 2, false)), counts_batch_(attrs.Bool("include_batch_in_index")) {}

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, window_.OutputShape(c.shape(0)));
    c.set_shape(1, c.output_shape(0));
  }

  void Run(RunContext& c) const override {
    if (c.output(0).size() == 0) return;
    const Tensor input = Widened(c.input(0));
    const std::array<WindowAxis, 3> axes = window_.Axes(input.shape());
    const double cycles = 2.0 * input.dim(3) * axes[2].output * axes[1].size * axes[2].size;
    ComputeAs(input.dtype(), c.output(0), [&](Tensor& maxima) {
      ComputeAs(DType::kInt64, c.output(1), [&](Tensor& indices) {
        ParallelFor(input.dim(0) * axes[1].output, cycles, [&](int64_t begin, int64_t end) {
          Dispatch<kRealTypes - kHalfTypes>(input.dtype(), [&]<class T>() {
            for (int64_t row = begin; row < end; ++row) {
              PoolRow(axes[1], axes[2], input.dim(3), row, input.data<T>(), maxima.data<T>(),
                      indices.data<int64_t>());
            }
          });
        });
      });
    });
  }

 private:
  template <class T>
  void PoolRow(const WindowAxis& height, const WindowAxis& width, int64_t channels, int64_t row,
               const T* input, T* maxima, int64_t* indices) const {
    const int64_t image = row / height.output * height.input * width.input * channels;
    const int64_t base = counts_batch_ ? image : 0;
    const Extent ys(height, row % height.output);
    for (int64_t column = 0; column < width.output; ++column) {
      const Extent xs(width, column);
      T* best = maxima + (row * width.output + column) * channels;
      int64_t* index = indices + (row * width.output + column) * channels;
      for (int64_t y = ys.begin; y < ys.end; ++y) {
        for (int64_t x = xs.begin; x < xs.end; ++x) {
          const int64_t pixel = (y * width.input + x) * channels;
          const bool is_first = y == ys.begin && x == xs.begin;
          for (int64_t i = 0; i < channels; ++i) {
            const T value = input[image + pixel + i];
            if (is_first || best[i] < value) best[i] = value, index[i] = base + pixel + i;
          }
        }
      }
    }
  }

  PoolWindow window_;
  bool counts_batch_;
};

constexpr std::string_view kUnary = "(input: T) -> (output: T)";

}  // namespace

OpTable PoolOps() {
  static constexpr OpDef kOps[] = {
      {"AvgPool", "(value: T) -> (output: T)",
       "ksize: list(int) >= 4, strides: list(int) >= 4, padding: {'SAME', 'VALID'}, "
       "data_format: {'NHWC', 'NCHW'} = 'NHWC', T: floating",
       Make<Pool, PoolKind::kAverage, 2>},
      {"AvgPool3D", kUnary,
       "ksize: list(int) >= 5, strides: list(int) >= 5, padding: {'SAME', 'VALID'}, "
       "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC', T: floating",
       Make<Pool, PoolKind::kAverage, 3>},
      {"MaxPool", kUnary,
       "T: {floating, index, int16, int8, qint8, uint16, uint8} = float32, ksize: list(int) >= 4, "
       "strides: list(int) >= 4, padding: {'SAME', 'VALID', 'EXPLICIT'}, explicit_paddings = [], "
       "data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'",
       Make<Pool, PoolKind::kMax, 2>},
      {"MaxPool3D", kUnary,
       "ksize: list(int) >= 5, strides: list(int) >= 5, padding: {'SAME', 'VALID'}, "
       "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC', T: {bfloat16, float16, float32}",
       Make<Pool, PoolKind::kMax, 3>},
      {"MaxPoolV2", "(input: T, ksize: int32, strides: int32) -> (output: T)",
       "T: {floating, index, int16, int8, qint8, uint16, uint8} = float32, "
       "padding: {'SAME', 'VALID'}, data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'",
       Make<MaxPoolV2>},
      {"MaxPoolWithArgmax", "(input: T) -> (output: T, argmax: Targmax)",
       "ksize: list(int) >= 4, strides: list(int) >= 4, Targmax: index = int64, "
       "padding: {'SAME', 'VALID'}, include_batch_in_index = false, T: real",
       Make<MaxPoolWithArgmax>},
  };
  return kOps;
}

}  // namespace tailrace
