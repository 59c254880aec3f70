// When it pays to skip zeros. That depends on how a processor's loads keep up with its
// multiply-adds, so it is measured, in a fraction of a millisecond. No result depends on it.
#pragma once

#include <cstdint>

#include "simd/isa.h"

namespace tailrace::simd {

// The share of nonzeros in A below which MultiplySkippingZeros beats the plain tiles on so many
// panels. 0 if it never does.
double DensityLimit(Isa isa, int64_t panels);

// For tests: replaces every measurement.
void SetDensityLimit(double limit);

}  // namespace tailrace::simd
