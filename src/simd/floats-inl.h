// Vectors of floats: partial loads and stores, and the loops that use them.
// Like Highway's own headers, it is included once for each instruction set.

#if defined(TAILRACE_SIMD_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TAILRACE_SIMD_FLOATS_INL_H
#undef TAILRACE_SIMD_FLOATS_INL_H
#else
#define TAILRACE_SIMD_FLOATS_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::floats {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<int32_t>>;
inline constexpr hn::ScalableTag<float> kFloats{};
inline constexpr hn::ScalableTag<int32_t> kInts{};
inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);

inline constexpr float kInfinity = __builtin_inff();
inline constexpr float kNan = __builtin_nanf("");

HWY_INLINE Floats Splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Ints SplatInt(int32_t value) { return hn::Set(kInts, value); }
HWY_INLINE Ints BitsOf(Floats x) { return hn::BitCast(kInts, x); }
HWY_INLINE Floats FromBits(Ints bits) { return hn::BitCast(kFloats, bits); }

// The lanes that a step of a loop covers: all of them, or the first few. Neither touches memory
// outside those lanes, and Part reads the rest as zero.
struct Whole {
  HWY_INLINE Floats Load(const float* from) const { return hn::LoadU(kFloats, from); }
  HWY_INLINE void Store(Floats x, float* to) const { hn::StoreU(x, kFloats, to); }
  HWY_INLINE Floats Or(Floats x, float /*padding*/) const { return x; }
};

struct Part {
  HWY_INLINE Floats Load(const float* from) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    return hn::MaskedLoad(hn::FirstN(kFloats, count), kFloats, from);
#else
    static_assert(kLanes == 4);
    Floats x = hn::InsertLane(hn::Zero(kFloats), 0, from[0]);
    if (count > 1) x = hn::InsertLane(x, 1, from[1]);
    return count > 2 ? hn::InsertLane(x, 2, from[2]) : x;
#endif
  }
  HWY_INLINE void Store(Floats x, float* to) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    hn::BlendedStore(x, hn::FirstN(kFloats, count), kFloats, to);
#else
    StoreHalves(kFloats, x, to);  // AVX2's masked store is slow on AMD processors.
#endif
  }
  // x, with `padding` in the lanes that are not covered.
  HWY_INLINE Floats Or(Floats x, float padding) const {
    return hn::IfThenElse(hn::FirstN(kFloats, count), x, Splat(padding));
  }

  template <class D>
  HWY_INLINE void StoreHalves(D, hn::Vec<D> x, float* to) const {
    constexpr hn::Half<D> kHalf{};
    constexpr int64_t kHalfLanes = hn::MaxLanes(kHalf);
    auto rest = hn::LowerHalf(kHalf, x);
    if (count & kHalfLanes) {
      hn::StoreU(rest, kHalf, to);
      rest = hn::UpperHalf(kHalf, x);
      to += kHalfLanes;
    }
    if constexpr (kHalfLanes > 1) StoreHalves(kHalf, rest, to);
  }

  int64_t count;  // In [1, kLanes).
};

// Calls step(index, lanes) for each vector of [begin, end); `lanes` is a Whole or a Part.
template <class Step>
HWY_INLINE void ForEachVector(int64_t begin, int64_t end, const Step& step) {
  int64_t i = begin;
  for (; i + kLanes <= end; i += kLanes) step(i, Whole());
  if (i < end) step(i, Part{end - i});
}

// Marks a lambda as part of the function around it.
#define TR_SIMD_LAMBDA HWY_ATTR __attribute__((always_inline))

// A NaN in x stays, and a NaN limit does nothing.
#if HWY_ARCH_X86
// These instructions return their second operand if either is NaN.
HWY_INLINE Floats AtLeast(Floats x, Floats limit) { return hn::Max(limit, x); }
HWY_INLINE Floats AtMost(Floats x, Floats limit) { return hn::Min(limit, x); }
#else
HWY_INLINE Floats AtLeast(Floats x, Floats limit) { return hn::IfThenElse(x < limit, limit, x); }
HWY_INLINE Floats AtMost(Floats x, Floats limit) { return hn::IfThenElse(x > limit, limit, x); }
#endif
HWY_INLINE Floats AtLeast(Floats x, float limit) { return AtLeast(x, Splat(limit)); }
HWY_INLINE Floats AtMost(Floats x, float limit) { return AtMost(x, Splat(limit)); }

// NaN if either is.
HWY_INLINE Floats Maximum(Floats a, Floats b) { return hn::IfThenElse(b == b, AtLeast(a, b), b); }
HWY_INLINE Floats Minimum(Floats a, Floats b) { return hn::IfThenElse(b == b, AtMost(a, b), b); }

HWY_INLINE float SumOf(Floats x) { return hn::GetLane(hn::SumOfLanes(kFloats, x)); }
HWY_INLINE bool HasNan(Floats x) { return !hn::AllTrue(kFloats, x == x); }
HWY_INLINE float MaximumOf(Floats x) {
  return HasNan(x) ? kNan : hn::GetLane(hn::MaxOfLanes(kFloats, x));
}
HWY_INLINE float MinimumOf(Floats x) {
  return HasNan(x) ? kNan : hn::GetLane(hn::MinOfLanes(kFloats, x));
}

}  // namespace tailrace::simd::HWY_NAMESPACE::floats
HWY_AFTER_NAMESPACE();

#endif
