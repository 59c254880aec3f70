// A block of the GEMM that skips the zeros of A, which after a ReLU are half of it or more.
#pragma once

#include <cstdint>

#include "simd/gemm_kernels.h"

namespace tailrace::simd {

// Multiplies `rows` rows, any number of them, by the whole panels of a packed B that has only
// finite values. Returns how many columns that is, or 0 if there are too few zeros to gain time.
//
// It adds the other products in the order of the plain tiles, so the choice changes no result.
// `next_b` is prefetched unless it is null.
int64_t MultiplySkippingZeros(Isa isa, const Tile& tile, int64_t rows, const float* next_b);

}  // namespace tailrace::simd
