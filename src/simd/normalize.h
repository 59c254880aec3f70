// Normalisations of contiguous float rows, on the calling thread. `out` may equal `in`.
#pragma once

#include <cstdint>

namespace tailrace::simd {

// In these three, `columns` is positive.
void Softmax(const float* in, float* out, int64_t rows, int64_t columns);
void LogSoftmax(const float* in, float* out, int64_t rows, int64_t columns);
// Gives each row mean 0 and variance 1, then scales by `gamma` and shifts by `beta`.
void LayerNorm(const float* in, const float* gamma, const float* beta, float epsilon, float* out,
               int64_t rows, int64_t columns);

// (in - mean) * scale + offset, element by element.
void Standardize(const float* in, const float* mean, const float* scale, const float* offset,
                 float* out, int64_t count);

}  // namespace tailrace::simd
