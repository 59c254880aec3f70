// The part of Convolve that does 3x3 filters of stride 1 with Winograd's minimal filtering. An
// output tile of t x t pixels takes (t + 2)^2 products for each pair of channels, not 9 t^2.
#pragma once

#include "simd/convolution.h"

namespace tailrace::simd {

// `tile_size` is 2 or 4.
PackedMatrices PackWinograd(const ConvShape& shape, int tile_size, const float* filter,
                            const float* scale);
void ConvolveWinograd(const ConvShape& shape, int tile_size, const ConvOperands& operands);

}  // namespace tailrace::simd
