#include "simd/doubles.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/doubles.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::doubles {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::numbers::pi;

constexpr hn::ScalableTag<double> kDoubles{};
constexpr hn::ScalableTag<int64_t> kLongs{};
constexpr int64_t kLanes = hn::MaxLanes(kDoubles);
using Doubles = hn::Vec<decltype(kDoubles)>;

HWY_INLINE Doubles Splat(double value) { return hn::Set(kDoubles, value); }

HWY_INLINE Doubles Add(Doubles a, Doubles b) { return a + b; }
HWY_INLINE Doubles Sub(Doubles a, Doubles b) { return a - b; }
HWY_INLINE Doubles Mul(Doubles a, Doubles b) { return a * b; }
HWY_INLINE Doubles Div(Doubles a, Doubles b) { return a / b; }
HWY_INLINE Doubles SquaredDifference(Doubles a, Doubles b) { return (a - b) * (a - b); }
HWY_INLINE Doubles FloorDiv(Doubles a, Doubles b) { return hn::Floor(a / b); }
HWY_INLINE Doubles DivNoNan(Doubles a, Doubles b) {
  return hn::IfThenZeroElse(b == Splat(0), a / b);
}
HWY_INLINE Doubles MulNoNan(Doubles a, Doubles b) {
  return hn::IfThenZeroElse(b == Splat(0), a * b);
}
HWY_INLINE Doubles Xdivy(Doubles a, Doubles b) { return hn::IfThenZeroElse(a == Splat(0), a / b); }
HWY_INLINE Doubles Maximum(Doubles a, Doubles b) {
  return hn::IfThenElse(b == b, hn::IfThenElse(a < b, b, a), b);
}
HWY_INLINE Doubles Minimum(Doubles a, Doubles b) {
  return hn::IfThenElse(b == b, hn::IfThenElse(b < a, b, a), b);
}

HWY_INLINE Doubles Abs(Doubles x) { return hn::Abs(x); }
HWY_INLINE Doubles Ceil(Doubles x) { return hn::Ceil(x); }
HWY_INLINE Doubles Floor(Doubles x) { return hn::Floor(x); }
HWY_INLINE Doubles Neg(Doubles x) { return hn::Neg(x); }
HWY_INLINE Doubles Relu(Doubles x) { return hn::IfThenZeroElse(x < Splat(0), x); }
HWY_INLINE Doubles Round(Doubles x) { return hn::Round(x); }
HWY_INLINE Doubles Rsqrt(Doubles x) { return Splat(1) / hn::Sqrt(x); }
HWY_INLINE Doubles Sqrt(Doubles x) { return hn::Sqrt(x); }
HWY_INLINE Doubles Square(Doubles x) { return x * x; }
HWY_INLINE Doubles Sign(Doubles x) {
  return hn::IfThenElse(x < Splat(0), Splat(-1),
                        hn::IfThenElse(x > Splat(0), Splat(1), hn::Abs(x)));
}

// The sum of term(i) * x^i for i in [0, kTerms), as two chains that overlap. kTerms is even.
template <int kTerms, double (*kTerm)(int)>
HWY_INLINE Doubles Series(Doubles x) {
  const Doubles square = x * x;
  Doubles even = Splat(kTerm(kTerms - 2)), odd = Splat(kTerm(kTerms - 1));
#pragma GCC unroll 16
  for (int i = kTerms - 4; i >= 0; i -= 2) {
    even = hn::MulAdd(even, square, Splat(kTerm(i)));
    odd = hn::MulAdd(odd, square, Splat(kTerm(i + 1)));
  }
  return hn::MulAdd(odd, x, even);
}

// `n` is a whole number that a normal double's exponent can be.
HWY_INLINE Doubles PowerOfTwo(Doubles n) {
  return hn::BitCast(kDoubles, hn::ShiftLeft<52>(hn::BitCast(kLongs, n + Splat(0x1p52 + 1023))));
}

// Of (exp(r) - 1 - r) / r^2.
constexpr double ExpTerm(int i) {
  constexpr double kFactorials[] = {2,     6,      24,      120,      720,       5040,
                                    40320, 362880, 3628800, 39916800, 479001600, 6227020800};
  return 1 / kFactorials[i];
}

HWY_INLINE Doubles Exp(Doubles x) {
  // The first has few enough digits for its product with n to be exact.
  constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;
  x = hn::IfThenElse(x < Splat(-746), Splat(-746), hn::IfThenElse(x > Splat(710), Splat(710), x));
  const Doubles n = hn::Round(x * Splat(std::numbers::log2e));
  const Doubles r = hn::NegMulAdd(n, Splat(kLn2Low), hn::NegMulAdd(n, Splat(kLn2High), x));
  const Doubles power = hn::MulAdd(r * r, Series<12, ExpTerm>(r), r) + Splat(1);
  // Two factors reach overflow and underflow by themselves.
  const Doubles half = hn::Floor(n * Splat(0.5));
  return power * PowerOfTwo(half) * PowerOfTwo(n - half);
}

HWY_INLINE Doubles Sigmoid(Doubles x) { return Splat(1) / (Splat(1) + Exp(hn::Neg(x))); }

// Of (atan(t) - t) / t^3, in t^2.
constexpr double AtanTerm(int i) { return (i % 2 ? 1.0 : -1.0) / (2 * i + 3); }

HWY_INLINE Doubles Atan2(Doubles y, Doubles x) {
  const auto is_steep = hn::Abs(y) > hn::Abs(x);
  const Doubles low = hn::Abs(hn::IfThenElse(is_steep, x, y));
  const Doubles high = hn::Abs(hn::IfThenElse(is_steep, y, x));
  // Two zeros lie on the axis, and two infinities on the diagonal.
  Doubles t =
      hn::IfThenElse(low == high, hn::IfThenZeroElse(low == Splat(0), Splat(1)), low / high);
  // Turning by an eighth of a circle keeps the series short.
  const auto is_turned = t > Splat(std::numbers::sqrt2 - 1);
  t = hn::IfThenElse(is_turned, (t - Splat(1)) / (t + Splat(1)), t);
  Doubles angle = hn::MulAdd(t * t * t, Series<20, AtanTerm>(t * t), t) +
                  hn::IfThenElseZero(is_turned, Splat(pi / 4));
  angle = hn::IfThenElse(is_steep, Splat(pi / 2) - angle, angle);
  angle = hn::IfThenElse(hn::CopySign(Splat(1), x) < Splat(0), Splat(pi) - angle, angle);
  return hn::CopySign(angle, y);
}

HWY_INLINE Doubles Atan(Doubles x) { return Atan2(x, Splat(1)); }

// The last few elements are copied to a whole vector, so that the function is inlined only once.
template <Doubles (*kFunction)(Doubles, Doubles), bool kScalarFirst, bool kScalarSecond>
HWY_NOINLINE void Map(const void* first, const void* second, void* out, int64_t count) {
  const auto* a = static_cast<const double*>(first);
  const auto* b = static_cast<const double*>(second);
  const Doubles scalar = Splat(kScalarFirst ? *a : kScalarSecond ? *b : 0);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(kFunction(kScalarFirst ? scalar : hn::LoadU(kDoubles, a + i),
                         kScalarSecond ? scalar : hn::LoadU(kDoubles, b + i)),
               kDoubles, static_cast<double*>(out) + i);
  }
  if (i == count) return;
  double rest[2][kLanes] = {};
  std::copy_n(kScalarFirst ? a : a + i, kScalarFirst ? 1 : count - i, rest[0]);
  std::copy_n(kScalarSecond ? b : b + i, kScalarSecond ? 1 : count - i, rest[1]);
  Map<kFunction, kScalarFirst, kScalarSecond>(rest[0], rest[1], rest[0], kLanes);
  std::copy_n(rest[0], count - i, static_cast<double*>(out) + i);
}

template <Doubles (*kFunction)(Doubles, Doubles)>
constexpr BinaryLoops kLoops = {Map<kFunction, false, false>, Map<kFunction, true, false>,
                                Map<kFunction, false, true>};

template <Doubles (*kFunction)(Doubles)>
HWY_INLINE Doubles OfFirst(Doubles x, Doubles) {
  return kFunction(x);
}

template <Doubles (*kFunction)(Doubles)>
void MapOne(const void* in, void* out, int64_t count) {
  Map<OfFirst<kFunction>, false, false>(in, in, out, count);
}

UnaryLoop LoopFor(UnaryOp op) {
  using enum UnaryOp;
  constexpr std::pair<UnaryOp, UnaryLoop> kTable[] = {
      {kAbs, MapOne<Abs>},         {kAtan, MapOne<Atan>},   {kCeil, MapOne<Ceil>},
      {kExp, MapOne<Exp>},         {kFloor, MapOne<Floor>}, {kNeg, MapOne<Neg>},
      {kRelu, MapOne<Relu>},       {kRound, MapOne<Round>}, {kRsqrt, MapOne<Rsqrt>},
      {kSigmoid, MapOne<Sigmoid>}, {kSign, MapOne<Sign>},   {kSqrt, MapOne<Sqrt>},
      {kSquare, MapOne<Square>}};
  for (const auto& [candidate, loop] : kTable) {
    if (candidate == op) return loop;
  }
  return nullptr;
}

BinaryLoops LoopsFor(BinaryOp op) {
  using enum BinaryOp;
  constexpr std::pair<BinaryOp, BinaryLoops> kTable[] = {
      {kAdd, kLoops<Add>},           {kAtan2, kLoops<Atan2>},
      {kDiv, kLoops<Div>},           {kDivNoNan, kLoops<DivNoNan>},
      {kFloorDiv, kLoops<FloorDiv>}, {kMaximum, kLoops<Maximum>},
      {kMinimum, kLoops<Minimum>},   {kMul, kLoops<Mul>},
      {kMulNoNan, kLoops<MulNoNan>}, {kSquaredDifference, kLoops<SquaredDifference>},
      {kSub, kLoops<Sub>},           {kXdivy, kLoops<Xdivy>}};
  for (const auto& [candidate, loops] : kTable) {
    if (candidate == op) return loops;
  }
  return {};
}

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::doubles
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {

UnaryLoop FindDoubleLoop(UnaryOp op) { return TR_SIMD(doubles::LoopFor)(op); }

BinaryLoops FindDoubleLoops(BinaryOp op) { return TR_SIMD(doubles::LoopsFor)(op); }

}  // namespace tailrace::simd
#endif
