// A block of the GEMM that skips the zeros of A, which after a ReLU are half of it or more.
#pragma once

#include <cstdint>

#include "simd/gemm_kernels.h"

namespace tailrace::simd {

// The panels are taken in nearly equal groups of these sizes.
inline constexpr int kFewestSparsePanels = 2, kMostSparsePanels = 6;

// Multiplies `rows` rows, any number of them, by the whole panels of a packed B that has only
// finite values. Returns how many columns that is, or 0 if the shape does not suit or the share of
// nonzeros is above the limit.
//
// It adds the other products in the order of the plain tiles, so the choice changes no result.
// `next_b` is prefetched unless it is null.
int64_t MultiplySkippingZeros(Isa isa, const Tile& tile, int64_t rows, double density_limit,
                              const float* next_b);

}  // namespace tailrace::simd
