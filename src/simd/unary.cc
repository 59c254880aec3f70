// Implements unary.h and activation.h, which share their functions.

#include "simd/unary.h"

#include <cmath>
#include <cstring>

#include "simd/activation.h"
#include "simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/unary.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::floats {
namespace {

HWY_INLINE Floats Abs(Floats x) { return hn::Abs(x); }
HWY_INLINE Floats Atan(Floats x) { return Atan2(x, Splat(1)); }
HWY_INLINE Floats Ceil(Floats x) { return hn::Ceil(x); }
HWY_INLINE Floats Floor(Floats x) { return hn::Floor(x); }
HWY_INLINE Floats Neg(Floats x) { return hn::Neg(x); }
HWY_INLINE Floats Reciprocal(Floats x) { return Splat(1) / x; }
HWY_INLINE Floats Round(Floats x) { return hn::Round(x); }
HWY_INLINE Floats Rsqrt(Floats x) { return Splat(1) / hn::Sqrt(x); }
HWY_INLINE Floats Sign(Floats x) {
  return hn::IfThenElse(x < Splat(0), Splat(-1),
                        hn::IfThenElse(x > Splat(0), Splat(1), hn::Abs(x)));
}
HWY_INLINE Floats Sqrt(Floats x) { return hn::Sqrt(x); }
HWY_INLINE Floats Square(Floats x) { return x * x; }

HWY_INLINE Floats Relu(Floats x) { return AtLeast(x, 0.0f); }
HWY_INLINE Floats Relu6(Floats x) { return AtMost(Relu(x), 6.0f); }
HWY_INLINE Floats Elu(Floats x) { return hn::IfThenElse(x < Splat(0), Expm1(x), x); }
HWY_INLINE Floats Selu(Floats x) {
  return hn::IfThenElse(x < Splat(0), Expm1(x) * Splat(kSeluAlpha), x) * Splat(kSeluScale);
}
HWY_INLINE Floats Softplus(Floats x) {
  return Relu(x) + Log1p(ExpBelowOverflow(hn::Neg(hn::Abs(x))));
}
HWY_INLINE Floats Softsign(Floats x) { return x / (hn::Abs(x) + Splat(1)); }
HWY_INLINE Floats Swish(Floats x) { return x * QuickSigmoid(x); }
HWY_INLINE Floats HardSwish(Floats x) { return x * (Relu6(x + Splat(3)) * Splat(1.0f / 6)); }
HWY_INLINE Floats Gelu(Floats x) { return x * NormalCdf(x); }
HWY_INLINE Floats GeluTanh(Floats x) {
  // (1 + tanh(u)) / 2 is sigmoid(2 * u), which loses nothing to cancellation.
  constexpr float kFactor = 2 * 0.797884561f;
  return x * QuickSigmoid(x * Polynomial(x * x, kFactor, kFactor * 0.044715f));
}

// Huge arguments need more digits of pi than Sine has.
HWY_NOINLINE void SineByLibrary(float* lanes, const float* arguments, int quarter_turns) {
  for (int i = 0; i < kLanes; ++i) {
    if (std::fabs(arguments[i]) <= kMaxSineArgument) continue;
    lanes[i] = quarter_turns == 0 ? sinf(arguments[i]) : cosf(arguments[i]);
  }
}

template <int kQuarterTurns>
HWY_INLINE Floats AnySine(Floats x) {
  const Floats result = Sine(x, kQuarterTurns);
  if (HWY_LIKELY(hn::AllFalse(kFloats, hn::Abs(x) > Splat(kMaxSineArgument)))) return result;
  float lanes[kLanes];
  float arguments[kLanes];
  Whole().Store(result, lanes);
  Whole().Store(x, arguments);
  SineByLibrary(lanes, arguments, kQuarterTurns);
  return Whole().Load(lanes);
}

template <Floats (*kFunction)(Floats)>
HWY_NOINLINE void Map(const void* in, void* out, int64_t count) {
  ForEachVector(0, count, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
    lanes.Store(kFunction(lanes.Load(static_cast<const float*>(in) + i)),
                static_cast<float*>(out) + i);
  });
}

void LeakyRelu(const float* in, float* out, int64_t count, float alpha) {
  ForEachVector(0, count, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
    const Floats x = lanes.Load(in + i);
    lanes.Store(hn::IfThenElse(x > Splat(0), x, x * Splat(alpha)), out + i);
  });
}

void ActivateRow(Activation activation, const float* in, float* out, int64_t count) {
  switch (activation.kind) {
    case ActivationKind::kNone:
      if (in != out && count > 0) std::memcpy(out, in, count * sizeof(float));
      return;
    case ActivationKind::kRelu:
      return Map<Relu>(in, out, count);
    case ActivationKind::kRelu6:
      return Map<Relu6>(in, out, count);
    case ActivationKind::kLeakyRelu:
      return LeakyRelu(in, out, count, activation.alpha);
    case ActivationKind::kSigmoid:
      return Map<Sigmoid>(in, out, count);
    case ActivationKind::kTanh:
      return Map<Tanh>(in, out, count);
    case ActivationKind::kSwish:
      return Map<Swish>(in, out, count);
    case ActivationKind::kHardSwish:
      return Map<HardSwish>(in, out, count);
    case ActivationKind::kGelu:
      return Map<Gelu>(in, out, count);
    case ActivationKind::kGeluTanh:
      return Map<GeluTanh>(in, out, count);
  }
}

UnaryLoop LoopFor(UnaryOp op) {
  switch (op) {
    case UnaryOp::kAbs:
      return Map<Abs>;
    case UnaryOp::kAcos:
      return Map<Acos>;
    case UnaryOp::kAsin:
      return Map<Asin>;
    case UnaryOp::kAtan:
      return Map<Atan>;
    case UnaryOp::kAtanh:
      return Map<Atanh>;
    case UnaryOp::kCeil:
      return Map<Ceil>;
    case UnaryOp::kCos:
      return Map<AnySine<1>>;
    case UnaryOp::kElu:
      return Map<Elu>;
    case UnaryOp::kErf:
      return Map<Erf>;
    case UnaryOp::kErfc:
      return Map<Erfc>;
    case UnaryOp::kErfinv:
      return Map<Erfinv>;
    case UnaryOp::kExp:
      return Map<Exp>;
    case UnaryOp::kExpm1:
      return Map<Expm1>;
    case UnaryOp::kFloor:
      return Map<Floor>;
    case UnaryOp::kLog1p:
      return Map<Log1p>;
    case UnaryOp::kLog:
      return Map<Log>;
    case UnaryOp::kNeg:
      return Map<Neg>;
    case UnaryOp::kReciprocal:
      return Map<Reciprocal>;
    case UnaryOp::kRelu6:
      return Map<Relu6>;
    case UnaryOp::kRelu:
      return Map<Relu>;
    case UnaryOp::kRound:
      return Map<Round>;
    case UnaryOp::kRsqrt:
      return Map<Rsqrt>;
    case UnaryOp::kSelu:
      return Map<Selu>;
    case UnaryOp::kSigmoid:
      return Map<Sigmoid>;
    case UnaryOp::kSign:
      return Map<Sign>;
    case UnaryOp::kSin:
      return Map<AnySine<0>>;
    case UnaryOp::kSoftplus:
      return Map<Softplus>;
    case UnaryOp::kSoftsign:
      return Map<Softsign>;
    case UnaryOp::kSqrt:
      return Map<Sqrt>;
    case UnaryOp::kSquare:
      return Map<Square>;
    case UnaryOp::kTanh:
      return Map<Tanh>;
  }
  return nullptr;
}

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::floats
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {

UnaryLoop FindUnaryLoop(UnaryOp op) { return TR_SIMD(floats::LoopFor)(op); }

void Activate(Activation activation, const float* in, float* out, int64_t count, int64_t rows,
              int64_t stride) {
  const auto activate_row = TR_SIMD(floats::ActivateRow);
  if (stride == count) return activate_row(activation, in, out, count * rows);
  for (int64_t row = 0; row < rows; ++row) {
    activate_row(activation, in + row * stride, out + row * stride, count);
  }
}

}  // namespace tailrace::simd
#endif
