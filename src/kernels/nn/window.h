// The geometry of sliding windows, shared by convolutions, pooling and patch extraction.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "op/attrs.h"
#include "tensor/tensor.h"

namespace tailrace {

enum class Padding { kValid, kSame, kExplicit };

// "VALID", "SAME" or "EXPLICIT".
Padding ParsePadding(std::string_view name);

// How a window slides along one axis. Tap t of output o reads the input at Start(o) + t * dilation.
// `output` is unknown (-1) if a size that it depends on is; the pads then mean nothing.
struct WindowAxis {
  int64_t input = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;
  int64_t output = 1;

  int64_t Start(int64_t index) const { return index * stride - pad_before; }
};

// Fills in `output`, and the pads unless they are explicit. `input` and `size` may be unknown.
// Fails on a stride or dilation below 1, and on a window so large that the output would be
// negative.
WindowAxis SlideWindow(WindowAxis axis, Padding padding);

// An op's window attributes, for 2 or 3 spatial axes, which are numbered from 0.
class SlidingWindow {
 public:
  // Reads 'padding' and, where the op has them, 'data_format', 'strides', 'dilations' and
  // 'explicit_paddings'. Those that it lacks are 1, or channels-last.
  SlidingWindow(const Attrs& attrs, int spatial_rank);

  // For values that come from inputs or from attributes of other names. Both fail as Spatial does.
  void SetStrides(std::span<const int64_t> values) { strides_ = Spatial(values, "strides"); }
  void SetDilations(std::span<const int64_t> values, std::string_view what = "dilations") {
    dilations_ = Spatial(values, what);
  }

  // The spatial entries of a list that has one for each tensor axis, then 1s. Fails unless all are
  // positive, and the batch and channel entries are 1.
  std::array<int64_t, 3> Spatial(std::span<const int64_t> values, std::string_view what) const;

  int spatial_rank() const { return spatial_rank_; }
  int rank() const { return spatial_rank_ + 2; }
  Padding padding() const { return padding_; }
  bool channels_first() const { return channels_first_; }
  int channel_axis() const { return channels_first_ ? 1 : spatial_rank_ + 1; }
  // The tensor's axis for a spatial axis.
  int tensor_axis(int spatial) const { return spatial + (channels_first_ ? 2 : 1); }

  // A window of `size` taps along a spatial axis of `input`, which has rank() axes or is unknown.
  WindowAxis Axis(int spatial, const Shape& input, int64_t size) const;
  // The input's batch, the outputs of a window with these spatial sizes, and `channels`, in this
  // data format. Checks the input's rank.
  Shape OutputShape(const Shape& input, std::span<const int64_t> sizes, int64_t channels) const;

 private:
  void SetExplicitPads(std::span<const int64_t> pads);

  int spatial_rank_;
  Padding padding_;
  bool channels_first_ = false;
  std::array<int64_t, 3> strides_ = {1, 1, 1};
  std::array<int64_t, 3> dilations_ = {1, 1, 1};
  std::array<int64_t, 6> pads_ = {};
};

// [N, C, ...] to [N, ..., C], and back. Tensors are copied, and have a plain dtype.
Shape ToChannelsLast(Shape shape);
Shape ToChannelsFirst(Shape shape);
Tensor ToChannelsLast(const Tensor& tensor);
Tensor ToChannelsFirst(const Tensor& tensor);

}  // namespace tailrace
