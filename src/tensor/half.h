// The 16-bit floating types. They only store: arithmetic converts them to float.
#pragma once

#include <bit>
#include <cstdint>

namespace tailrace {

struct Half {
  Half() = default;
  // Rounds to nearest, ties to even.
  explicit Half(float value) {
    const uint32_t word = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = word & 0x7fffffff;
    uint32_t result = 0;
    if (magnitude >= 0x47800000) {  // 65536 or more, or NaN.
      result = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    } else if (magnitude < 0x38800000) {
      // Floats near 0.5 are spaced as subnormal halves are, so this addition does the rounding.
      result = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5f) - 0x3f000000;
    } else {
      result = (magnitude - 0x38000000 + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    }
    bits = static_cast<uint16_t>(result | ((word >> 16) & 0x8000));
  }

  operator float() const {
    const uint32_t magnitude = bits & 0x7fff;
    const uint32_t word = magnitude >= 0x7c00 ? 0x7f800000 | (magnitude << 13)
                          : magnitude >= 0x0400
                              ? (magnitude << 13) + 0x38000000
                              : std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24f);
    return std::bit_cast<float>(word | (uint32_t{bits} & 0x8000) << 16);
  }

  uint16_t bits;
};

struct BFloat16 {
  BFloat16() = default;
  // Rounds to nearest, ties to even.
  explicit BFloat16(float value) {
    const uint32_t word = std::bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7fffffff) > 0x7f800000;
    bits = static_cast<uint16_t>((is_nan ? word | 0x400000 : word + 0x7fff + ((word >> 16) & 1)) >>
                                 16);
  }

  operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

}  // namespace tailrace
