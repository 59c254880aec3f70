// Elementary functions of float vectors, within a few units in the last place. Unlike Highway's,
// they are right for NaN, infinities and signed zeros. The coefficients are minimax fits.

#if defined(TAILRACE_SIMD_VECTOR_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TAILRACE_SIMD_VECTOR_MATH_INL_H
#undef TAILRACE_SIMD_VECTOR_MATH_INL_H
#else
#define TAILRACE_SIMD_VECTOR_MATH_INL_H
#endif

#include "simd/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::floats {

// c0 + c1 * x + c2 * x^2 + ...
template <class... Rest>
HWY_INLINE Floats Polynomial(Floats x, float c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Splat(c0);
  } else {
    return hn::MulAdd(Polynomial(x, rest...), x, Splat(c0));
  }
}

// Adding this to a small number rounds it, and leaves the integer in the sum's low bits.
inline constexpr float kRounder = 0x1.8p23f;
// ln(2) in two parts. The first has so few bits that multiplying it by an exponent is exact.
inline constexpr float kLn2High = 0.693359375f;
inline constexpr float kLn2Low = -2.12194440e-4f;

// exp(x) = 2^n * (1 + fraction).
struct ExpParts {
  Ints biased_exponent;  // n + 127 in the low bits.
  Floats fraction;

  // 2^n for n in [-126, 127], and 0 for -127.
  HWY_INLINE Floats Scale() const { return FromBits(hn::ShiftLeft<23>(biased_exponent)); }
  HWY_INLINE Floats Value() const { return (fraction + Splat(1)) * Scale(); }
};

// The argument is the sum of x and any `corrections`, which is never rounded to one float.
template <class... Corrections>
HWY_INLINE ExpParts SplitExp(Floats x, Corrections... corrections) {
  const Floats rounder = Splat(kRounder + 127);
  const Floats rounded = hn::MulAdd((x + ... + corrections), Splat(1.44269504f), rounder);
  const Floats n = rounded - rounder;
  const Floats r =
      hn::NegMulAdd(n, Splat(kLn2Low), (hn::NegMulAdd(n, Splat(kLn2High), x) + ... + corrections));
  const Floats series =
      Polynomial(r, 0.5f, 0.166665394f, 0.0416662712f, 0.00836711601f, 0.00139473496f);
  return {BitsOf(rounded), hn::MulAdd(r * r, series, r)};
}

// For x <= 88, where it is cheaper than Exp.
HWY_INLINE Floats ExpBelowOverflow(Floats x) { return SplitExp(AtLeast(x, -88.0f)).Value(); }

HWY_INLINE Floats Exp(Floats x) {
  const ExpParts parts = SplitExp(AtMost(AtLeast(x, -104.0f), 89.0f));
  // 2^n may not be a float when the result is, so scale twice.
  const Ints twice_biased = parts.biased_exponent - BitsOf(Splat(kRounder - 127));
  const Ints half = hn::ShiftRight<1>(twice_biased);
  return (parts.fraction + Splat(1)) * FromBits(hn::ShiftLeft<23>(half)) *
         FromBits(hn::ShiftLeft<23>(twice_biased - half));
}

HWY_INLINE Floats Expm1(Floats x) {
  const ExpParts parts = SplitExp(AtMost(AtLeast(x, -20.0f), 89.0f));
  // Halved, so that 2^128 is never formed.
  const Floats scale = FromBits(hn::ShiftLeft<23>(parts.biased_exponent - SplatInt(1)));
  const Floats result = hn::MulAdd(parts.fraction, scale, scale - Splat(0.5f)) * Splat(2);
  return hn::IfThenElse(hn::Abs(x) < Splat(0x1p-25f), x, result);
}

// For finite, normal x > 0: log(x * 2^extra_exponent).
HWY_INLINE Floats LogOfNormal(Floats x, Floats extra_exponent) {
  const Ints exponent = hn::ShiftRight<23>(BitsOf(x) - BitsOf(Splat(0.707106781f)));
  const Floats f = FromBits(BitsOf(x) - hn::ShiftLeft<23>(exponent)) - Splat(1);
  const Floats n = hn::ConvertTo(kFloats, exponent) + extra_exponent;
  const Floats series =
      Polynomial(f, -0.5f, 0.333333167f, -0.250007981f, 0.200022931f, -0.166249177f, 0.141811412f,
                 -0.131255614f, 0.128813475f, -0.0786740207f);
  return hn::MulAdd(n, Splat(kLn2High), hn::MulAdd(f * f, series, n * Splat(kLn2Low)) + f);
}

HWY_INLINE Floats Log(Floats x) {
  const auto is_denormal = x < Splat(0x1p-126f);
  const Floats result = LogOfNormal(hn::IfThenElse(is_denormal, x * Splat(0x1p24f), x),
                                    hn::IfThenElseZero(is_denormal, Splat(-24)));
  const Floats of_nonpositive = hn::IfThenElse(x == Splat(0), Splat(-kInfinity), Splat(kNan));
  return hn::IfThenElse(x > Splat(0), hn::IfThenElse(x == Splat(kInfinity), x, result),
                        of_nonpositive);
}

HWY_INLINE Floats Log1p(Floats x) {
  const Floats sum = x + Splat(1);
  // The quotient makes up for the sum's rounding.
  const Floats result = Log(sum) * (x / (sum - Splat(1)));
  return hn::IfThenElse(hn::Or(sum == Splat(1), x == Splat(kInfinity)), x, result);
}

HWY_INLINE Floats Sigmoid(Floats x) {
  const Floats e = ExpBelowOverflow(hn::Or(x, Splat(-0.0f)));
  return hn::IfThenElse(x < Splat(0), e, Splat(1)) / (e + Splat(1));
}

// Within 5e-7 of itself and at a third of
// Sigmoid's cost: the power is a quotient too, and one division serves both.
HWY_INLINE Floats QuickSigmoid(Floats x) {
  x = AtMost(AtLeast(x, -88.0f), 88.0f);
  const Floats rate = Splat(-1.44269504f);
  const Floats rounder = Splat(kRounder + 127);
  const Floats rounded = hn::MulAdd(x, rate, rounder);
  const Floats f = hn::MulAdd(x, rate, rounder - rounded);
  // 2^f = above / below.
  const Floats even = hn::MulAdd(f, f, Splat(25.0391128f)), slope = Splat(8.67784094f);
  const Floats above = hn::MulAdd(f, slope, even), below = hn::NegMulAdd(f, slope, even);
  return below / hn::MulAdd(above, FromBits(hn::ShiftLeft<23>(BitsOf(rounded))), below);
}

// Finishes an odd function that reaches +-1 at +-limit, from its value at |x|.
HWY_INLINE Floats Saturate(Floats x, float limit, Floats magnitude) {
  return hn::CopySignToAbs(
      hn::IfThenElse(hn::Abs(x) > Splat(limit), Splat(1), AtMost(magnitude, 1.0f)), x);
}

HWY_INLINE Floats Tanh(Floats x) {
  const Floats z = x * x;
  const Floats p =
      Polynomial(z, 1.0f, 0.133810239f, 0.00349558616f, 2.06090519e-5f, 1.33546228e-8f);
  const Floats q = Polynomial(z, 1.0f, 0.467143395f, 0.0258769746f, 3.28563168e-4f, 7.77654173e-7f);
  return Saturate(x, 8.7f, hn::Abs(x) * p / q);
}

HWY_INLINE Floats Erf(Floats x) {
  const Floats z = x * x;
  const Floats p = Polynomial(z, 1.12837915f, 0.190567893f, 0.0527664818f, 0.00377159979f,
                              2.84850339e-4f, 2.04660412e-6f);
  const Floats q =
      Polynomial(z, 1.0f, 0.50221913f, 0.11417258f, 0.01498128f, 0.00116367922f, 3.80540823e-5f);
  return Saturate(x, 3.85f, hn::Abs(x) * p / q);
}

// erfc(x) * exp(x^2), for x in [0, 9.4].
HWY_INLINE Floats ScaledErfc(Floats x) {
  const Floats t = Splat(1) / hn::MulAdd(x, Splat(0.4f), Splat(1));
  return t * Polynomial(t, 0.225624491f, 0.226605612f, 0.200750937f, 0.197754815f, 0.0696909674f,
                        0.102307026f, 0.0716306063f, -0.134418778f, 0.0400543799f);
}

HWY_INLINE Floats Erfc(Floats x) {
  const Floats a = AtMost(hn::Abs(x), 9.38f);
  // The square of a's first twelve bits is exact.
  const Floats high = hn::And(a, FromBits(SplatInt(-4096)));
  const Floats tail =
      SplitExp(hn::Neg(high * high), (high - a) * (high + a)).Value() * ScaledErfc(a);
  return hn::IfThenElse(x < Splat(0), Splat(2) - tail, tail);
}

// The probability that a standard normal variable is below x, to within 1e-7. The polynomial
// follows its logit, and goes on rising.
HWY_INLINE Floats NormalCdf(Floats x) {
  return QuickSigmoid(x * Polynomial(x * x, 1.59576899f, 0.0726678227f, -6.59095081e-5f,
                                     -1.10555887e-4f, 7.94622686e-6f, -2.67293764e-7f,
                                     3.61872719e-9f));
}

inline constexpr float kMaxSineArgument = 4096;

// sin(x + quarter_turns * pi / 2), for |x| <= kMaxSineArgument.
HWY_INLINE Floats Sine(Floats x, int quarter_turns) {
  const Floats rounded = hn::MulAdd(x, Splat(0.636619772f), Splat(kRounder));
  const Floats n = rounded - Splat(kRounder);
  // pi / 2 in pieces, of which all but the last multiply exactly.
  Floats r = hn::NegMulAdd(n, Splat(0x1.92p0f), x);
  r = hn::NegMulAdd(n, Splat(0x1.fb4p-12f), r);
  r = hn::NegMulAdd(n, Splat(0x1.444p-24f), r);
  r = hn::NegMulAdd(n, Splat(0x1.68c234p-39f), r);
  const Floats z = r * r;
  const Floats sine = r * Polynomial(z, 1.0f, -0.166666542f, 0.00833212864f, -1.95104473e-4f);
  const Floats cosine = Polynomial(z, 1.0f, -0.5f, 0.0416666456f, -0.00138873023f, 2.44307649e-5f);
  const Ints quadrant = BitsOf(rounded) + SplatInt(quarter_turns);
  const auto is_odd = hn::RebindMask(kFloats, hn::TestBit(quadrant, SplatInt(1)));
  const Floats sign = hn::And(FromBits(hn::ShiftLeft<30>(quadrant)), Splat(-0.0f));
  return hn::Xor(hn::IfThenElse(is_odd, cosine, sine), sign);
}

inline constexpr float kPi = 3.14159265f;

// For x in [0, 1].
HWY_INLINE Floats SmallAtan(Floats x) {
  return x * Polynomial(x * x, 1.0f, -0.333330733f, 0.199926192f, -0.142036429f, 0.106409277f,
                        -0.0750428103f, 0.0426913591f, -0.0160685302f, 0.00284986488f);
}

HWY_INLINE Floats Atan2(Floats y, Floats x) {
  const Floats rise = hn::Abs(y), run = hn::Abs(x);
  const auto is_steep = rise > run;
  const Floats slope = hn::IfThenElse(is_steep, run, rise) / hn::IfThenElse(is_steep, rise, run);
  // Two zeros or two infinities have no quotient.
  const Floats tie = hn::IfThenZeroElse(rise == Splat(0), Splat(1));
  Floats angle = SmallAtan(hn::IfThenElse(rise == run, tie, slope));
  angle = hn::IfThenElse(is_steep, Splat(kPi / 2) - angle, angle);
  angle =
      hn::IfThenElse(hn::RebindMask(kFloats, BitsOf(x) < SplatInt(0)), Splat(kPi) - angle, angle);
  return hn::CopySignToAbs(angle, y);
}

// For a >= 0: asin(a) up to a = 1/2, and acos(a) / 2 beyond.
HWY_INLINE Floats FoldedAsin(Floats a) {
  const auto is_large = a > Splat(0.5f);
  const Floats z = hn::IfThenElse(is_large, (Splat(1) - a) * Splat(0.5f), a * a);
  return hn::IfThenElse(is_large, hn::Sqrt(z), a) * Polynomial(z, 1.0f, 0.166667901f, 0.0749443482f,
                                                               0.0455501784f, 0.0238582008f,
                                                               0.0426355919f);
}

HWY_INLINE Floats Asin(Floats x) {
  const Floats folded = FoldedAsin(hn::Abs(x));
  const Floats unfolded = Splat(kPi / 2) - (folded + folded);
  return hn::CopySign(hn::IfThenElse(hn::Abs(x) > Splat(0.5f), unfolded, folded), x);
}

HWY_INLINE Floats Acos(Floats x) {
  const Floats folded = hn::CopySign(FoldedAsin(hn::Abs(x)), x);
  const Floats of_large = hn::IfThenElseZero(x < Splat(0), Splat(kPi)) + (folded + folded);
  return hn::IfThenElse(hn::Abs(x) > Splat(0.5f), of_large, Splat(kPi / 2) - folded);
}

HWY_INLINE Floats Atanh(Floats x) {
  const Floats a = hn::Abs(x);
  return hn::CopySign(Log1p((a + a) / (Splat(1) - a)) * Splat(0.5f), x);
}

// After Giles: the quotient erfinv(x) / x is a smooth function of log(1 - x^2).
HWY_INLINE Floats Erfinv(Floats x) {
  const Floats w = hn::Neg(Log((Splat(1) - x) * (Splat(1) + x)));
  const Floats middle = Polynomial(
      w - Splat(2.5f), 1.50140936f, 0.246640286f, -0.00417738678f, -0.00125274188f, 2.18344439e-4f,
      -4.96334693e-6f, -3.46270466e-6f, 4.66170463e-7f, 2.32326366e-8f, -8.79104188e-9f);
  const Floats edge =
      Polynomial(hn::Sqrt(w) - Splat(3), 2.83297691f, 1.00167403f, 0.00943935594f, -0.00762141402f,
                 0.00573647481f, -0.00367700263f, 0.00135589316f, 1.04311645e-4f, -2.04976207e-4f);
  return x * hn::IfThenElse(w < Splat(5), middle, hn::IfThenElse(w == Splat(kInfinity), w, edge));
}

}  // namespace tailrace::simd::HWY_NAMESPACE::floats
HWY_AFTER_NAMESPACE();

#endif
