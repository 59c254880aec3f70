// Float32 convolution of channels-last images with up to three spatial axes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "base/arithmetic.h"
#include "simd/epilogue.h"
#include "simd/gemm.h"

namespace tailrace::simd {

// Tap t of output o reads the input at o * stride - pad + t * dilation, or zero if that is outside.
struct ConvAxis {
  int64_t Source(int64_t index, int64_t tap) const { return index * stride - pad + tap * dilation; }
  // The span of the input that is read, padding included.
  int64_t reach() const { return (output - 1) * stride + (size - 1) * dilation + 1; }
  bool is_padded() const { return pad > 0 || reach() - pad > input; }
  bool is_trivial() const { return input == 1 && size == 1 && pad == 0 && output == 1; }
  // The range of an output's taps that fall inside the input.
  std::pair<int64_t, int64_t> TapsInside(int64_t index) const {
    const int64_t start = Source(index, 0);
    const int64_t first = start >= 0 ? 0 : std::min(size, CeilDiv(-start, dilation));
    const bool ends_inside = start + (size - 1) * dilation < input;
    return {first, ends_inside ? size : std::max(first, CeilDiv(input - start, dilation))};
  }

  int64_t input = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  // Negative if the first inputs are skipped.
  int64_t pad = 0;
  int64_t output = 1;
};

// The input is [batch, depth, height, width, channels], the output ends in `filters` instead, and
// the filter is [depth, height, width, channels / groups, filters]. Only the input may be empty.
struct ConvShape {
  const ConvAxis& y() const { return axes[1]; }
  const ConvAxis& x() const { return axes[2]; }
  int64_t taps() const { return axes[0].size * axes[1].size * axes[2].size; }
  int64_t input_pixels() const { return axes[0].input * axes[1].input * axes[2].input; }
  int64_t output_pixels() const { return axes[0].output * axes[1].output * axes[2].output; }

  int64_t batch = 1;
  std::array<ConvAxis, 3> axes;
  int64_t channels = 1;
  int64_t filters = 1;
  int64_t groups = 1;
};

enum class ConvMethod {
  kGemm,
  // Takes no packed filter.
  kDepthwise,
  // F(2x2, 3x3) and F(4x4, 3x3). They need a packed filter.
  kWinograd2,
  kWinograd4,
  // F(4, 4) for filters of one row. It needs the filter both packed and as it is.
  kWinogradLines,
};

// Winograd's methods round differently, and those for 3x3 spread a NaN or an infinity over a whole
// tile, so they are chosen only if the caller allows it and TAILRACE_WINOGRAD is not 0.
ConvMethod ChooseConvMethod(const ConvShape& shape, bool allow_winograd);

// A constant filter and scale. It serves every shape with the same filter, groups and method.
struct PackedFilter {
  ConvMethod method;
  PackedMatrices matrices;
};
PackedFilter PackFilter(const ConvShape& shape, ConvMethod method, const float* filter,
                        const float* scale);

struct ConvOperands {
  const float* input = nullptr;
  const float* filter = nullptr;
  float* output = nullptr;
  // Replaces `filter` and the epilogue's scale, except with kWinogradLines.
  const PackedFilter* packed = nullptr;
  Epilogue epilogue;
};

// The output must not overlap the other operands. Results do not depend on the thread count.
void Convolve(const ConvShape& shape, const ConvOperands& operands);

}  // namespace tailrace::simd
