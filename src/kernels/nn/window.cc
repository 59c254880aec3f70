#include "kernels/nn/window.h"

#include <algorithm>

#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// Reads `tensor` as [batch, rows, columns] and swaps the last two.
Tensor SwapInnerAxes(const Tensor& tensor, int64_t rows, int64_t columns, const Shape& shape) {
  constexpr int64_t kBlock = 16;
  Tensor result(tensor.dtype(), shape);
  if (result.size() == 0) return result;
  const int64_t blocks = CeilDiv(columns, kBlock);
  DispatchBySize(tensor.dtype(), [&]<class T>() {
    if constexpr (std::is_trivially_copyable_v<T>) {
      ParallelFor(tensor.dim(0) * blocks, 2.0 * kBlock * rows, [&](int64_t begin, int64_t end) {
        for (int64_t block = begin; block < end; ++block) {
          const int64_t image = block / blocks * rows * columns, first = block % blocks * kBlock;
          const int64_t count = std::min(kBlock, columns - first);
          const T* from = tensor.data<T>() + image + first;
          T* to = result.data<T>() + image + first * rows;
          for (int64_t top = 0; top < rows; top += kBlock) {
            const int64_t bottom = std::min(rows, top + kBlock);
            for (int64_t j = 0; j < count; ++j) {
              for (int64_t i = top; i < bottom; ++i) to[j * rows + i] = from[i * columns + j];
            }
          }
        }
      });
    } else {
      FailUnsupportedDType(tensor.dtype(), kNumberTypes | DType::kBool);
    }
  });
  return result;
}

}  // namespace

Padding ParsePadding(std::string_view name) {
  if (name == "VALID") return Padding::kValid;
  if (name == "SAME") return Padding::kSame;
  TR_REQUIRE(name == "EXPLICIT", "padding is {}, not VALID, SAME or EXPLICIT", Quote(name));
  return Padding::kExplicit;
}

WindowAxis SlideWindow(WindowAxis axis, Padding padding) {
  TR_REQUIRE(axis.stride > 0, "a stride must be positive, but is {}", axis.stride);
  TR_REQUIRE(axis.dilation > 0, "a dilation must be positive, but is {}", axis.dilation);
  if (padding != Padding::kExplicit) axis.pad_before = axis.pad_after = 0;
  axis.output = kUnknownDim;
  if (axis.input < 0) return axis;
  if (padding == Padding::kSame) axis.output = CeilDiv(axis.input, axis.stride);
  if (axis.size < 0) return axis;

  const int64_t extent = CheckedAdd(CheckedMul(axis.size - 1, axis.dilation), 1);
  if (padding == Padding::kSame) {
    const int64_t reach = CheckedAdd((axis.output - 1) * axis.stride, extent);
    const int64_t total = std::max<int64_t>(0, reach - axis.input);
    axis.pad_before = total / 2;
    axis.pad_after = total - axis.pad_before;
    return axis;
  }
  const int64_t padded = CheckedAdd(axis.input, CheckedAdd(axis.pad_before, axis.pad_after));
  // The division truncates, so a window that is only a little too large gives an empty output.
  axis.output = CheckedAdd(CheckedAdd(padded, -extent), axis.stride) / axis.stride;
  TR_REQUIRE(axis.output >= 0, "a window that spans {} does not fit in an axis of size {}", extent,
             padded);
  return axis;
}

SlidingWindow::SlidingWindow(const Attrs& attrs, int spatial_rank)
    : spatial_rank_(spatial_rank), padding_(ParsePadding(attrs.String("padding"))) {
  if (attrs.Has("data_format")) {
    const std::string& format = attrs.String("data_format");
    channels_first_ = format == "NCHW" || format == "NCDHW";
    TR_REQUIRE(channels_first_ || format == "NHWC" || format == "NDHWC",
               "the data format {} is not supported", Quote(format));
  }
  if (attrs.Has("strides")) SetStrides(attrs.Ints("strides"));
  if (attrs.Has("dilations")) SetDilations(attrs.Ints("dilations"));
  std::span<const int64_t> pads;
  if (attrs.Has("explicit_paddings")) pads = attrs.Ints("explicit_paddings");
  SetExplicitPads(pads);
}

void SlidingWindow::SetExplicitPads(std::span<const int64_t> pads) {
  if (padding_ != Padding::kExplicit) {
    TR_REQUIRE(pads.empty(), "explicit_paddings is {}, but padding is not EXPLICIT", pads);
    return;
  }
  TR_REQUIRE(pads.size() == 2 * rank(), "explicit_paddings must have {} values, but is {}",
             2 * rank(), pads);
  for (int i = 0; i < pads.size(); ++i) {
    TR_REQUIRE(pads[i] >= 0, "explicit_paddings must not be negative, but is {}", pads);
    TR_REQUIRE(pads[i] == 0 || (i / 2 != 0 && i / 2 != channel_axis()),
               "explicit_paddings must be 0 for the batch and the channels, but is {}", pads);
  }
  std::copy_n(pads.begin() + 2 * tensor_axis(0), 2 * spatial_rank_, pads_.begin());
}

std::array<int64_t, 3> SlidingWindow::Spatial(std::span<const int64_t> values,
                                              std::string_view what) const {
  TR_REQUIRE(values.size() == rank(), "{} must have {} values, but is {}", what, rank(), values);
  for (int64_t value : values)
    TR_REQUIRE(value > 0, "{} must be positive, but is {}", what, values);
  TR_CHECK(values[0] == 1 && values[channel_axis()] == 1, kUnimplemented,
           "{} must be 1 for the batch and the channels, but is {}", what, values);
  std::array<int64_t, 3> spatial = {1, 1, 1};
  std::copy_n(values.begin() + tensor_axis(0), spatial_rank_, spatial.begin());
  return spatial;
}

WindowAxis SlidingWindow::Axis(int spatial, const Shape& input, int64_t size) const {
  return SlideWindow({.input = input[tensor_axis(spatial)],
                      .size = size,
                      .stride = strides_[spatial],
                      .dilation = dilations_[spatial],
                      .pad_before = pads_[2 * spatial],
                      .pad_after = pads_[2 * spatial + 1]},
                     padding_);
}

Shape SlidingWindow::OutputShape(const Shape& input, std::span<const int64_t> sizes,
                                 int64_t channels) const {
  Shape output = WithRank(input, rank(), "the input");
  for (int i = 0; i < spatial_rank_; ++i) {
    output.Set(tensor_axis(i), Axis(i, input, sizes[i]).output);
  }
  output.Set(channel_axis(), channels);
  return output;
}

Shape ToChannelsLast(Shape shape) {
  const int64_t channels = shape[1];
  shape.Erase(1).Append(channels);
  return shape;
}

Shape ToChannelsFirst(Shape shape) {
  const int64_t channels = shape[-1];
  shape.Erase(shape.rank() - 1).Insert(1, channels);
  return shape;
}

Tensor ToChannelsLast(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  return SwapInnerAxes(tensor, shape[1], shape.Product(2, shape.rank()), ToChannelsLast(shape));
}

Tensor ToChannelsFirst(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  return SwapInnerAxes(tensor, shape.Product(1, shape.rank() - 1), shape[-1],
                       ToChannelsFirst(shape));
}

}  // namespace tailrace
