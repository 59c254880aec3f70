// Vector helpers of the GEMM and convolution kernels. It is included once for each target, after
// highway.h, by files that have included simd/epilogue.h.
#if defined(TAILRACE_SIMD_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TAILRACE_SIMD_TILE_INL_H
#undef TAILRACE_SIMD_TILE_INL_H
#else
#define TAILRACE_SIMD_TILE_INL_H
#endif

#include "simd/floats-inl.h"

// A tile's accumulators stay in registers only if every loop over them is unrolled.
#define TR_UNROLLED _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::tile {

namespace hn = hwy::HWY_NAMESPACE;

using floats::kLanes;
using Vector = floats::Floats;
inline constexpr auto kTag = floats::kFloats;
inline constexpr int64_t kPanelWidth = 2 * kLanes;

// Both touch only the first `count` floats, from 1 to kLanes. The other lanes load as zero.
HWY_INLINE Vector LoadFirst(const float* from, int64_t count) {
  return count == kLanes ? hn::LoadU(kTag, from) : floats::Part{count}.Load(from);
}

HWY_INLINE void StoreFirst(Vector v, float* to, int64_t count) {
  count == kLanes ? hn::StoreU(v, kTag, to) : floats::Part{count}.Store(v, to);
}

// For code that is compiled once for whole vectors and once for a last, partial one.
template <bool kPartial>
HWY_INLINE Vector Read(const float* from, int64_t count) {
  return kPartial ? LoadFirst(from, count) : hn::LoadU(kTag, from);
}

template <bool kPartial>
HWY_INLINE void Write(Vector v, float* to, int64_t count) {
  kPartial ? StoreFirst(v, to, count) : hn::StoreU(v, kTag, to);
}

// sum += a * b. Left to itself, g++ reorders a tile's multiply-adds and moves their sums between
// registers until some spill.
HWY_INLINE void Accumulate(Vector& sum, Vector a, Vector b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#else
  sum = hn::MulAdd(a, b, sum);
#if HWY_ARCH_X86
  asm volatile("" : "+x"(sum.raw));
#endif
#endif
}

// The same for an operand in memory, which then needs no register and no instruction of its own.
HWY_INLINE void AccumulateFrom(Vector& sum, Vector a, const float* b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("vfmadd231ps %2, %1, %0"
      : "+v"(sum.raw)
      : "v"(a.raw), "m"(*reinterpret_cast<const decltype(a.raw)*>(b)));
#else
  Accumulate(sum, a, hn::Load(kTag, b));
#endif
}

// Applies Relu or Relu6, keeping NaN, and ignores the other kinds.
template <int kCount>
HWY_INLINE void Clamp(ActivationKind kind, Vector (&values)[kCount]) {
  if (kind != ActivationKind::kRelu && kind != ActivationKind::kRelu6) return;
  // Volatile, or the compiler would keep the limits in registers that the sums need.
  static const volatile float kLimits[] = {0, 6};
  const Vector low = hn::Set(kTag, kLimits[0]);
  TR_UNROLLED for (Vector& v : values) v = floats::AtLeast(v, low);
  if (kind != ActivationKind::kRelu6) return;
  const Vector high = hn::Set(kTag, kLimits[1]);
  TR_UNROLLED for (Vector& v : values) v = floats::AtMost(v, high);
}

}  // namespace tailrace::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();

#endif
