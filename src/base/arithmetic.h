// Integer arithmetic on sizes and indices.
#pragma once

#include <cstdint>

#include "base/error.h"

namespace tailrace {

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) {
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}

constexpr int64_t RoundUp(int64_t value, int64_t multiple) {
  return CeilDiv(value, multiple) * multiple;
}

// Whether 0 <= index < limit.
constexpr bool InRange(int64_t index, int64_t limit) { return index >= 0 && index < limit; }

inline int64_t CheckedMul(int64_t a, int64_t b) {
  int64_t product = 0;
  TR_REQUIRE(!__builtin_mul_overflow(a, b, &product), "the size {} * {} overflows", a, b);
  return product;
}

inline int64_t CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  TR_REQUIRE(!__builtin_add_overflow(a, b, &sum), "the size {} + {} overflows", a, b);
  return sum;
}

constexpr uint64_t HashCombine(uint64_t seed, uint64_t value) {
  seed = (seed ^ value) * 0x9e3779b97f4a7c15;
  return seed ^ (seed >> 29);
}

}  // namespace tailrace
