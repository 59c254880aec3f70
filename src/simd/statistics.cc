#include "simd/statistics.h"

#include <bit>

#include "simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/statistics.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::floats {
namespace {

constexpr hn::ScalableTag<uint32_t> kWords{};

// Read as integers, floats of one sign are in order of magnitude, with Inf and NaN last. So three
// integer extremes give the range and also show any Inf or NaN, which a float maximum would lose.
template <bool kCountSigns>
HWY_INLINE FloatStatistics Measure(const float* values, int64_t count) {
  Ints signed_max = BitsOf(Splat(values[0]));
  auto unsigned_max = hn::BitCast(kWords, signed_max), unsigned_min = unsigned_max;
  Ints negatives = SplatInt(0), positives = SplatInt(0);
  const auto add = [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
    const Floats x = lanes.Load(values + i), padded = lanes.Or(x, values[0]);
    signed_max = hn::Max(signed_max, BitsOf(padded));
    unsigned_max = hn::Max(unsigned_max, hn::BitCast(kWords, padded));
    unsigned_min = hn::Min(unsigned_min, hn::BitCast(kWords, padded));
    if constexpr (kCountSigns) {
      negatives = negatives - BitsOf(hn::VecFromMask(kFloats, x < Splat(0)));
      positives = positives - BitsOf(hn::VecFromMask(kFloats, x > Splat(0)));
    }
  };
  int64_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    for (int64_t j = 0; j < 4; ++j) add(i + j * kLanes, Whole());
  }
  ForEachVector(i, count, add);

  const int32_t most_positive = hn::GetLane(hn::MaxOfLanes(kInts, signed_max));
  const uint32_t most_negative = hn::GetLane(hn::MaxOfLanes(kWords, unsigned_max));
  const uint32_t least = hn::GetLane(hn::MinOfLanes(kWords, unsigned_min));
  constexpr uint32_t kSign = 0x80000000, kExponent = 0x7f800000;
  return {.is_finite = most_positive < int32_t{kExponent} && most_negative < (kSign | kExponent),
          .min = std::bit_cast<float>(most_negative & kSign ? most_negative : least),
          .max = std::bit_cast<float>(most_positive >= 0 ? uint32_t(most_positive) : least),
          .negatives = hn::GetLane(hn::SumOfLanes(kInts, negatives)),
          .positives = hn::GetLane(hn::SumOfLanes(kInts, positives))};
}

FloatStatistics MeasureAll(const float* values, int64_t count, bool count_signs) {
  return count_signs ? Measure<true>(values, count) : Measure<false>(values, count);
}

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::floats
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {

FloatStatistics MeasureFloats(const float* values, int64_t count, bool count_signs) {
  return TR_SIMD(floats::MeasureAll)(values, count, count_signs);
}

}  // namespace tailrace::simd
#endif
