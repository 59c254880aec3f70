// What convolutions and their transposes share: the attributes' geometry, and a forward
// convolution of any dtype.
#pragma once

#include "kernels/nn/window.h"
#include "op/kernel.h"
#include "simd/convolution.h"

namespace tailrace {

enum class ConvKind { k2D, k3D, kDepthwise };

class ConvGeometry {
 public:
  ConvGeometry(const Attrs& attrs, ConvKind kind);

  const SlidingWindow& window() const { return window_; }

  // Checks an input and a filter, which may be partly unknown.
  Shape OutputShape(const Shape& input, const Shape& filter) const;
  // For known shapes that have passed that check. They are in the op's data format.
  simd::ConvShape Resolve(const Shape& input, const Shape& filter) const;

 private:
  bool is_depthwise_;
  SlidingWindow window_;
};

// Packs input `filter`, scaled by input `scale` unless that is -1. Null if they are not float32
// constants, or if the method takes no packed filter.
const simd::PackedFilter* PackFilterIfConstant(PrepareContext& c, const simd::ConvShape& shape,
                                               int filter, int scale, bool allow_winograd);

// The tensors are channels-last, and have one dtype: float32, float64 or int32. Only the input may
// be empty. Only float32 takes a packed filter or an epilogue.
void Convolve(const simd::ConvShape& shape, const Tensor& input, const Tensor& filter,
              Tensor& output, const simd::PackedFilter* packed = nullptr,
              const simd::Epilogue& epilogue = {});

// Runs compute(image, filter, result) on channels-last tensors that are not half types.
void ComputeChannelsLast(
    const SlidingWindow& window, const Tensor& image, const Tensor& filter, RunContext& c,
    FunctionRef<void(const Tensor& image, const Tensor& filter, Tensor& result)> compute);

}  // namespace tailrace

// The attributes of an op and of its transpose.
#define TR_CONV_2D_WINDOW_ATTRS                                      \
  "padding: {'SAME', 'VALID', 'EXPLICIT'}, explicit_paddings = [], " \
  "data_format: {'NHWC', 'NCHW'} = 'NHWC', dilations = [1, 1, 1, 1]"
#define TR_CONV_2D_ATTRS \
  "T: {floating, int32}, strides: list(int), use_cudnn_on_gpu = true, " TR_CONV_2D_WINDOW_ATTRS
#define TR_DEPTHWISE_ATTRS "T: floating, strides: list(int), " TR_CONV_2D_WINDOW_ATTRS
#define TR_CONV_3D_ATTRS                                               \
  "T: floating, strides: list(int) >= 5, padding: {'SAME', 'VALID'}, " \
  "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC', dilations = [1, 1, 1, 1, 1]"
