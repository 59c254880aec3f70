// Stands in for the scalar types and functions of <Eigen/Core>, when that is not on the path.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#define EIGEN_DEVICE_FUNC
#define EIGEN_STRONG_INLINE inline
#define EIGEN_ALWAYS_INLINE inline

namespace tailrace_op {

// A 16-bit float with this many bits of fraction. Arithmetic goes through float.
template <int kFraction>
struct ShortFloat {
  static constexpr int kDropped = 23 - kFraction;
  static constexpr int kBias = (1 << (14 - kFraction)) - 1;
  static constexpr uint16_t kInfinity = 0x7fff >> kFraction << kFraction;
  static constexpr uint32_t kRebias = (127U - kBias) << 23;

  ShortFloat() = default;
  template <class Number>
  explicit ShortFloat(const Number& value) : x(Round(static_cast<float>(value))) {}
  static ShortFloat FromBits(int bits) {
    ShortFloat value;
    value.x = static_cast<uint16_t>(bits);
    return value;
  }

  operator float() const {
    const uint32_t size = x & 0x7fffU;
    uint32_t bits = size << kDropped;
    float value = 0;
    if (kRebias != 0 && size >> kFraction == 0) {
      value = std::ldexp(static_cast<float>(size), 1 - kBias - kFraction);
    } else {
      bits = size >= kInfinity ? bits | 0x7f800000 : bits + kRebias;
      std::memcpy(&value, &bits, sizeof(value));
    }
    return x >> 15 ? -value : value;
  }

  friend ShortFloat operator-(ShortFloat a) { return FromBits(a.x ^ 0x8000); }
#define TR_DEFINE_OPERATOR(op)                                         \
  friend ShortFloat operator op(ShortFloat a, ShortFloat b) {          \
    return ShortFloat(static_cast<float>(a) op static_cast<float>(b)); \
  }                                                                    \
  ShortFloat& operator op##=(ShortFloat b) { return *this = *this op b; }
  TR_DEFINE_OPERATOR(+)
  TR_DEFINE_OPERATOR(-)
  TR_DEFINE_OPERATOR(*)
  TR_DEFINE_OPERATOR(/)
#undef TR_DEFINE_OPERATOR

  uint16_t x;

 private:
  // To the nearest value, and ties to the even one.
  static uint16_t Round(float value) {
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof(bits));
    const uint32_t sign = bits >> 31 << 15;
    bits &= 0x7fffffff;
    if (bits > 0x7f800000) return sign | kInfinity | 1 << (kFraction - 1);
    if (kRebias != 0 && bits < kRebias + (1 << 23)) {
      return sign | std::lrint(std::ldexp(std::fabs(value), kBias + kFraction - 1));
    }
    bits = (bits - kRebias + (1 << (kDropped - 1)) - 1 + (bits >> kDropped & 1)) >> kDropped;
    return sign | (bits < kInfinity ? bits : kInfinity);
  }
};

}  // namespace tailrace_op

template <int kFraction>
struct std::numeric_limits<tailrace_op::ShortFloat<kFraction>> {
  using Float = tailrace_op::ShortFloat<kFraction>;
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = true;
  static constexpr bool is_integer = false;
  static constexpr bool has_infinity = true;
  static constexpr bool has_quiet_NaN = true;
  static Float min() { return Float::FromBits(1 << kFraction); }
  static Float max() { return Float::FromBits(Float::kInfinity - 1); }
  static Float lowest() { return -max(); }
  static Float epsilon() { return Float(1.0F / (1 << kFraction)); }
  static Float infinity() { return Float::FromBits(Float::kInfinity); }
  static Float quiet_NaN() { return Float(NAN); }
};

namespace Eigen {

using half = tailrace_op::ShortFloat<10>;
using bfloat16 = tailrace_op::ShortFloat<7>;
using Index = std::ptrdiff_t;
using DenseIndex = Index;
enum StorageOptions { RowMajor = 1 };

template <class T>
struct NumTraits : std::numeric_limits<T> {
  static T highest() { return std::numeric_limits<T>::max(); }
};

namespace numext {

template <class T>
T mini(const T& a, const T& b) {
  return b < a ? b : a;
}
template <class T>
T maxi(const T& a, const T& b) {
  return a < b ? b : a;
}
template <class T, class U>
T pow(const T& base, const U& power) {
  return static_cast<T>(std::pow(base, power));
}

#define TR_DEFINE_FUNCTION(Result, name)       \
  template <class T>                           \
  Result name(const T& x) {                    \
    return static_cast<Result>(std::name(+x)); \
  }
TR_DEFINE_FUNCTION(T, abs)
TR_DEFINE_FUNCTION(T, sqrt)
TR_DEFINE_FUNCTION(T, exp)
TR_DEFINE_FUNCTION(T, log)
TR_DEFINE_FUNCTION(T, floor)
TR_DEFINE_FUNCTION(T, ceil)
TR_DEFINE_FUNCTION(bool, isinf)
TR_DEFINE_FUNCTION(bool, isnan)
TR_DEFINE_FUNCTION(bool, isfinite)
#undef TR_DEFINE_FUNCTION

}  // namespace numext
}  // namespace Eigen
