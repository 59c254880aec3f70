// What the planner needs to make a _Separable op.
#pragma once

#include <vector>

#include "op/attrs.h"
#include "simd/convolution.h"

namespace tailrace {

// Whether the op takes these layers, and is faster for it. Either neighbour may be null.
bool FitsInSeparable(const simd::ConvShape* before, const simd::ConvShape& depthwise,
                     const simd::ConvShape* after);

// Adds a _Conv's or _DepthwiseConv's part of the attribute 'settings'.
void AppendSeparableSettings(const Attrs& layer, const simd::ConvShape& shape,
                             std::vector<int64_t>& settings);

// The product of the depthwise layer's strides, from the op's attributes.
int64_t SeparableStrideArea(const Attrs& attrs);

}  // namespace tailrace
