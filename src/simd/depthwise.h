// The part of Convolve for 2-D images in which each channel is a group of its own.
#pragma once

#include "simd/convolution.h"

namespace tailrace::simd {

void ConvolveDepthwise(const ConvShape& shape, const ConvOperands& operands);

}  // namespace tailrace::simd
