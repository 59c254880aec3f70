// The part of Convolve for 2-D images in which each channel is a group of its own.
#pragma once

#include "simd/convolution.h"

namespace tailrace::simd {

void ConvolveDepthwise(const ConvShape& shape, const ConvOperands& operands);

// One line of one image, with a filter for each channel. The operands' output and residual are that
// line's, and input line i is in place i % ring of their input.
void ConvolveDepthwiseLine(const ConvShape& shape, const ConvOperands& operands, int64_t line,
                           int64_t ring);

}  // namespace tailrace::simd
