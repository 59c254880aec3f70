// Conversions between floats and the 16-bit floating types, rounding to nearest even. Each does as
// long a prefix as the instruction set can do in vectors, and returns its length.
#pragma once

#include <cstdint>

namespace tailrace::simd {

int64_t WidenFloat16(const uint16_t* from, float* to, int64_t count);
int64_t NarrowToFloat16(const float* from, uint16_t* to, int64_t count);
int64_t WidenBFloat16(const uint16_t* from, float* to, int64_t count);
int64_t NarrowToBFloat16(const float* from, uint16_t* to, int64_t count);

}  // namespace tailrace::simd
