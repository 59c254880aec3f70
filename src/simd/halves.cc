#include "simd/halves.h"

#include "simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/halves.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::floats {
namespace {

constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> kFloat16s{};
constexpr hn::Rebind<uint16_t, hn::ScalableTag<float>> kShorts{};

// Without instructions for float16, Highway's emulation loses infinities and NaN.
constexpr bool kHasFloat16 = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2);

int64_t FromFloat16(const uint16_t* from, float* to, int64_t count) {
  int64_t i = 0;
  for (; kHasFloat16 && i + kLanes <= count; i += kLanes) {
    const auto halves = hn::BitCast(kFloat16s, hn::LoadU(kShorts, from + i));
    Whole().Store(hn::PromoteTo(kFloats, halves), to + i);
  }
  return i;
}

int64_t ToFloat16(const float* from, uint16_t* to, int64_t count) {
  int64_t i = 0;
  for (; kHasFloat16 && i + kLanes <= count; i += kLanes) {
    const auto halves = hn::DemoteTo(kFloat16s, Whole().Load(from + i));
    hn::StoreU(hn::BitCast(kShorts, halves), kShorts, to + i);
  }
  return i;
}

int64_t FromBFloat16(const uint16_t* from, float* to, int64_t count) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Ints bits = hn::PromoteTo(kInts, hn::LoadU(kShorts, from + i));
    Whole().Store(FromBits(hn::ShiftLeft<16>(bits)), to + i);
  }
  return i;
}

int64_t ToBFloat16(const float* from, uint16_t* to, int64_t count) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Floats x = Whole().Load(from + i);
    const Ints odd = hn::And(hn::ShiftRight<16>(BitsOf(x)), SplatInt(1));
    const Floats rounded = FromBits(BitsOf(x) + SplatInt(0x7fff) + odd);
    const Ints bits = BitsOf(hn::IfThenElse(x == x, rounded, hn::Or(x, Splat(kNan))));
    hn::StoreU(hn::DemoteTo(kShorts, hn::And(hn::ShiftRight<16>(bits), SplatInt(0xffff))), kShorts,
               to + i);
  }
  return i;
}

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::floats
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {

int64_t WidenFloat16(const uint16_t* from, float* to, int64_t count) {
  return TR_SIMD(floats::FromFloat16)(from, to, count);
}

int64_t NarrowToFloat16(const float* from, uint16_t* to, int64_t count) {
  return TR_SIMD(floats::ToFloat16)(from, to, count);
}

int64_t WidenBFloat16(const uint16_t* from, float* to, int64_t count) {
  return TR_SIMD(floats::FromBFloat16)(from, to, count);
}

int64_t NarrowToBFloat16(const float* from, uint16_t* to, int64_t count) {
  return TR_SIMD(floats::ToBFloat16)(from, to, count);
}

}  // namespace tailrace::simd
#endif
