// What a debugger asks about an array of floats, in one pass.
#pragma once

#include <cstdint>

namespace tailrace::simd {

struct FloatStatistics {
  // If false, the rest mean nothing.
  bool is_finite;
  float min;
  float max;
  // Zero unless they were asked for.
  int64_t negatives;
  int64_t positives;
};

// `count` is in [1, 2^31).
FloatStatistics MeasureFloats(const float* values, int64_t count, bool count_signs);

}  // namespace tailrace::simd
