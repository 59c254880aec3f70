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

// Both touch only the first `count` floats, from 1 to kLanes. The other lanes load as zero.
HWY_INLINE Vector LoadFirst(const float* from, int64_t count) {
  // Wider vectors have masked loads, which need no branch.
  if (kLanes == 4 && count == kLanes) return hn::LoadU(kTag, from);
  return floats::Part{count}.Load(from);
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

// Applies Relu or Relu6, keeping NaN, and ignores the other kinds.
template <int kCount>
HWY_INLINE void Clamp(ActivationKind kind, Vector (&values)[kCount]) {
  if (kind != ActivationKind::kRelu && kind != ActivationKind::kRelu6) return;
  TR_UNROLLED for (Vector& v : values) v = floats::AtLeast(v, 0.0f);
  if (kind != ActivationKind::kRelu6) return;
  TR_UNROLLED for (Vector& v : values) v = floats::AtMost(v, 6.0f);
}

}  // namespace tailrace::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();

#endif
