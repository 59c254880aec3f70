#include "simd/binary.h"

#include <cmath>

#include "simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/binary.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::floats {
namespace {

HWY_INLINE Floats Add(Floats a, Floats b) { return a + b; }
HWY_INLINE Floats Sub(Floats a, Floats b) { return a - b; }
HWY_INLINE Floats Mul(Floats a, Floats b) { return a * b; }
HWY_INLINE Floats Div(Floats a, Floats b) { return a / b; }
HWY_INLINE Floats SquaredDifference(Floats a, Floats b) { return (a - b) * (a - b); }
HWY_INLINE Floats FloorDiv(Floats a, Floats b) { return hn::Floor(a / b); }
HWY_INLINE Floats DivNoNan(Floats a, Floats b) { return hn::IfThenZeroElse(b == Splat(0), a / b); }
HWY_INLINE Floats MulNoNan(Floats a, Floats b) { return hn::IfThenZeroElse(b == Splat(0), a * b); }
HWY_INLINE Floats Xdivy(Floats a, Floats b) { return hn::IfThenZeroElse(a == Splat(0), a / b); }
HWY_INLINE Floats Xlog1py(Floats a, Floats b) { return MulNoNan(Log1p(b), a); }
HWY_INLINE Floats Xlogy(Floats a, Floats b) { return MulNoNan(Log(b), a); }

template <Floats (*kFunction)(Floats, Floats), bool kScalarFirst, bool kScalarSecond>
void Map(const void* first, const void* second, void* out, int64_t count) {
  const auto* a = static_cast<const float*>(first);
  const auto* b = static_cast<const float*>(second);
  const Floats scalar = Splat(kScalarFirst ? *a : kScalarSecond ? *b : 0);
  ForEachVector(0, count, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
    lanes.Store(kFunction(kScalarFirst ? scalar : lanes.Load(a + i),
                          kScalarSecond ? scalar : lanes.Load(b + i)),
                static_cast<float*>(out) + i);
  });
}

template <Floats (*kFunction)(Floats, Floats)>
constexpr BinaryLoops kLoops = {Map<kFunction, false, false>, Map<kFunction, true, false>,
                                Map<kFunction, false, true>};

HWY_INLINE Floats Pow(Floats a, Floats b) {
  float bases[kLanes];
  float exponents[kLanes];
  Whole().Store(a, bases);
  Whole().Store(b, exponents);
  for (int i = 0; i < kLanes; ++i) bases[i] = powf(bases[i], exponents[i]);
  return Whole().Load(bases);
}

HWY_INLINE Floats Square(Floats a, Floats) { return a * a; }
HWY_INLINE Floats Cube(Floats a, Floats) { return a * a * a; }

void PowOfScalar(const void* bases, const void* exponent, void* out, int64_t count) {
  const float power = *static_cast<const float*>(exponent);
  if (power == 2) return Map<Square, false, true>(bases, exponent, out, count);
  if (power == 3) return Map<Cube, false, true>(bases, exponent, out, count);
  Map<Pow, false, true>(bases, exponent, out, count);
}

BinaryLoops LoopsFor(BinaryOp op) {
  switch (op) {
    case BinaryOp::kAdd:
      return kLoops<Add>;
    case BinaryOp::kAtan2:
      return kLoops<Atan2>;
    case BinaryOp::kDiv:
      return kLoops<Div>;
    case BinaryOp::kDivNoNan:
      return kLoops<DivNoNan>;
    case BinaryOp::kFloorDiv:
      return kLoops<FloorDiv>;
    case BinaryOp::kMaximum:
      return kLoops<Maximum>;
    case BinaryOp::kMinimum:
      return kLoops<Minimum>;
    case BinaryOp::kMul:
      return kLoops<Mul>;
    case BinaryOp::kMulNoNan:
      return kLoops<MulNoNan>;
    case BinaryOp::kPow:
      return {Map<Pow, false, false>, Map<Pow, true, false>, PowOfScalar};
    case BinaryOp::kSquaredDifference:
      return kLoops<SquaredDifference>;
    case BinaryOp::kSub:
      return kLoops<Sub>;
    case BinaryOp::kXdivy:
      return kLoops<Xdivy>;
    case BinaryOp::kXlog1py:
      return kLoops<Xlog1py>;
    case BinaryOp::kXlogy:
      return kLoops<Xlogy>;
  }
  return {};
}

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::floats
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {

BinaryLoops FindBinaryLoops(BinaryOp op) { return TR_SIMD(floats::LoopsFor)(op); }

}  // namespace tailrace::simd
#endif
