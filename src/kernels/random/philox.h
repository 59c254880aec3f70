// The Philox 4x32-10 generator (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3").
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace tailrace {

// A place in a stream of 128-bit blocks. Any block can be computed on its own, which is what lets
// threads share a stream and still give the same numbers.
struct Philox {
  using Block = std::array<uint32_t, 4>;

  Philox Advanced(uint64_t blocks) const {
    const uint64_t low = counter_low + blocks;
    return {key, low, counter_high + (low < blocks ? 1 : 0)};
  }

  Block BlockAt(uint64_t index) const {
    const Philox at = Advanced(index);
    uint32_t a = at.counter_low, b = at.counter_low >> 32;
    uint32_t c = at.counter_high, d = at.counter_high >> 32;
    uint32_t key_low = key, key_high = key >> 32;
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xd2511f53} * a;
      const uint64_t second = uint64_t{0xcd9e8d57} * c;
      a = (second >> 32) ^ b ^ key_low;
      b = second;
      c = (first >> 32) ^ d ^ key_high;
      d = first;
      key_low += 0x9e3779b9;
      key_high += 0xbb67ae85;
    }
    return {a, b, c, d};
  }

  uint64_t key = 0;
  uint64_t counter_low = 0;
  uint64_t counter_high = 0;
};

constexpr uint64_t JoinWords(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

// Numbers in [0, 1): the words fill the mantissa of a number in [1, 2).
inline float UnitFloat(uint32_t word) {
  return std::bit_cast<float>(0x3f800000 | (word & 0x7fffff)) - 1.0f;
}
inline double UnitDouble(uint32_t high, uint32_t low) {
  return std::bit_cast<double>(JoinWords(low, 0x3ff00000 | (high & 0xfffff))) - 1.0;
}

}  // namespace tailrace
