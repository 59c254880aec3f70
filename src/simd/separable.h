// A depthwise convolution with its neighbours, a line at a time. The images between them are the
// largest of a mobile network, and this way they never leave the cache.
#pragma once

#include "simd/convolution.h"

namespace tailrace::simd {

struct ConvLayer {
  ConvShape shape;
  ConvOperands operands;
};

// Whether it is faster than the layers one by one. Either neighbour may be null. All are 2-D, and
// `after` has a 1x1 filter and keeps the image's size.
bool GainsFromLines(const ConvShape* before, const ConvShape& depthwise, const ConvShape* after);

// Only the first layer has an input, and only the last an output or a residual. The neighbours have
// filters packed for kGemm. Results equal Convolve's.
void ConvolveByLines(const ConvLayer* before, const ConvLayer& depthwise, const ConvLayer* after);

}  // namespace tailrace::simd
