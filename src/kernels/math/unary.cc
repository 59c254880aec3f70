// Mathematical functions of one tensor, and the parts of complex numbers.

#include <cmath>
#include <numbers>

#include "base/memory.h"
#include "kernels/math/arithmetic.h"
#include "kernels/math/special_functions.h"

namespace tailrace {
namespace {

using simd::UnaryOp;

constexpr DTypeSet kNegatableTypes = kInexactTypes | kSignedTypes;

// A function that is one expression of `x`, whose type is T; then one with a tuned float loop.
#define TR_FUNCTION(Name, types, cost, ...) \
  struct Name : Function<types, cost> {     \
    template <class T>                      \
    static auto Apply(T x) {                \
      return __VA_ARGS__;                   \
    }                                       \
  }
#define TR_TUNED_FUNCTION(Name, types, cost, ...)   \
  struct Name : Function<types, cost> {             \
    static constexpr auto kSimd = UnaryOp::k##Name; \
    template <class T>                              \
    static T Apply(T x) {                           \
      return __VA_ARGS__;                           \
    }                                               \
  }

template <class T>
T ExpMinusOne(T x) {
  if constexpr (kIsComplex<T>) {
    return T(ComplexExpm1(x));
  } else {
    return std::expm1(x);
  }
}

template <class T>
T SignOf(T x) {
  if constexpr (kIsComplex<T>) {
    return x == T(0) ? T(0) : x / std::abs(x);
  } else {
    return x != x ? x : T((x > 0) - (x < 0));
  }
}

template <class T>
T RoundToEven(T x) {
  if constexpr (kIsInteger<T>) {
    return x;
  } else {
    return std::nearbyint(x);
  }
}

// Doubles hold the squares of floats, so these need none of hypot's slow care.
float Magnitude(Complex64 z) {
  const double x = z.real(), y = z.imag();
  return std::isinf(x) || std::isinf(y) ? HUGE_VALF : static_cast<float>(std::sqrt(x * x + y * y));
}
double Magnitude(Complex128 z) { return std::abs(z); }

// std::lgamma writes to a global.
double LogGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

TR_TUNED_FUNCTION(Abs, kFloatTypes | kSignedTypes, kCheap, x <= 0 ? 0 - x : x);
TR_TUNED_FUNCTION(Acos, kInexactTypes, kCostly, std::acos(x));
TR_TUNED_FUNCTION(Asin, kInexactTypes, kCostly, std::asin(x));
TR_TUNED_FUNCTION(Atan, kInexactTypes, kCostly, std::atan(x));
TR_TUNED_FUNCTION(Atanh, kInexactTypes, kCostly, std::atanh(x));
TR_TUNED_FUNCTION(Ceil, kFloatTypes, kCheap, std::ceil(x));
TR_TUNED_FUNCTION(Cos, kInexactTypes, kModerate, std::cos(x));
TR_TUNED_FUNCTION(Erf, kFloatTypes, kModerate, std::erf(x));
TR_TUNED_FUNCTION(Erfc, kFloatTypes, kModerate, std::erfc(x));
TR_TUNED_FUNCTION(Erfinv, kFloatTypes, kCostly, T(InverseErf(x)));
TR_TUNED_FUNCTION(Exp, kInexactTypes, kModerate, std::exp(x));
TR_TUNED_FUNCTION(Expm1, kInexactTypes, kModerate, ExpMinusOne(x));
TR_TUNED_FUNCTION(Floor, kFloatTypes, kCheap, std::floor(x));
TR_TUNED_FUNCTION(Log, kInexactTypes, kModerate, std::log(x));
TR_TUNED_FUNCTION(Log1p, kInexactTypes, kModerate, LogOfOnePlus(x));
TR_TUNED_FUNCTION(Neg, kNegatableTypes, kCheap, -x);
TR_TUNED_FUNCTION(Reciprocal, kInexactTypes, kCheap, T(1) / x);
TR_TUNED_FUNCTION(Round, kFloatTypes | kSignedTypes, kCheap, RoundToEven(x));
TR_TUNED_FUNCTION(Rsqrt, kInexactTypes, kCheap, T(1) / std::sqrt(x));
TR_TUNED_FUNCTION(Sigmoid, kInexactTypes, kModerate, T(1) / (T(1) + std::exp(-x)));
TR_TUNED_FUNCTION(Sign, kNegatableTypes, kCheap, SignOf(x));
TR_TUNED_FUNCTION(Sin, kInexactTypes, kModerate, std::sin(x));
TR_TUNED_FUNCTION(Sqrt, kInexactTypes, kCheap, std::sqrt(x));
TR_TUNED_FUNCTION(Square, kNumberTypes, kCheap, functions::Mul::Apply(x, x));
TR_TUNED_FUNCTION(Tanh, kInexactTypes, kModerate, std::tanh(x));

TR_FUNCTION(Acosh, kInexactTypes, kCostly, std::acosh(x));
TR_FUNCTION(Asinh, kInexactTypes, kCostly, std::asinh(x));
TR_FUNCTION(Cosh, kInexactTypes, kCostly, std::cosh(x));
TR_FUNCTION(Sinh, kInexactTypes, kCostly, std::sinh(x));
TR_FUNCTION(Tan, kInexactTypes, kCostly, std::tan(x));
TR_FUNCTION(Lgamma, kFloatTypes, kCostly, T(LogGamma(x)));
TR_FUNCTION(Psi, kFloatTypes, kCostly, T(Digamma(x)));
TR_FUNCTION(Ndtri, kFloatTypes, kCostly, T(NormalQuantile(x)));

TR_FUNCTION(IsFinite, kFloatTypes, kCheap, std::isfinite(x));
TR_FUNCTION(IsInf, kFloatTypes, kCheap, std::isinf(x));
TR_FUNCTION(IsNan, kFloatTypes, kCheap, std::isnan(x));

TR_FUNCTION(Angle, kComplexTypes, kCostly, std::arg(x));
TR_FUNCTION(ComplexAbs, kComplexTypes, kModerate, Magnitude(x));
TR_FUNCTION(Conj, kComplexTypes, kCheap, std::conj(x));
TR_FUNCTION(Imag, kComplexTypes, kCheap, x.imag());
TR_FUNCTION(Real, kComplexTypes, kCheap, x.real());

#undef TR_FUNCTION
#undef TR_TUNED_FUNCTION

struct Complex : Function<DType::kFloat32 | DType::kFloat64> {
  template <class T>
  static std::complex<T> Apply(T real, T imag) {
    return {real, imag};
  }
};

// sqrt(2) * erfinv(2p - 1), except in the lower tail, where 2p - 1 has lost p's digits.
void FloatQuantiles(const void* in, void* out, int64_t count) {
  const auto* p = static_cast<const float*>(in);
  const Scratch scratch(count * sizeof(float));
  float* x = scratch.data<float>();
  VectorizedFor(count, [=](int64_t i) { x[i] = 2 * p[i] - 1; });
  simd::FindUnaryLoop(UnaryOp::kErfinv)(x, x, count);
  for (int64_t i = 0; i < count; ++i) {
    static_cast<float*>(out)[i] =
        p[i] < 0.02f ? Ndtri::Apply(p[i]) : std::numbers::sqrt2_v<float> * x[i];
  }
}

std::unique_ptr<Kernel> MakeNdtri(const Attrs& attrs) {
  if (attrs.Type("T") == DType::kFloat64) return MakeUnary<Ndtri>(attrs);
  return internal::MakeUnaryKernel({FloatQuantiles, kModerate});
}

// For an op whose T and Tout are a complex dtype and its parts', in either order.
template <std::unique_ptr<Kernel> (*kMake)(const Attrs&)>
std::unique_ptr<Kernel> WithMatchingPrecision(const Attrs& attrs) {
  constexpr DTypeSet kSingle = DType::kFloat32 | DType::kComplex64;
  const DType in = attrs.Type("T"), out = attrs.Type("Tout");
  TR_CHECK(kSingle.contains(in) == kSingle.contains(out), kNotFound,
           "there is no kernel for T = {} with Tout = {}", in, out);
  return kMake(attrs);
}

template <class F>
constexpr auto kMakePart = WithMatchingPrecision<MakeUnary<F>>;

constexpr std::string_view kUnary = "(x: T) -> (y: T)";
constexpr std::string_view kPredicate = "(x: T) -> (y: bool)";
constexpr std::string_view kPart = "(input: T) -> (output: Tout)";
constexpr std::string_view kFloating = "T: floating";
constexpr std::string_view kInexact = "T: {floating, complex}";
constexpr std::string_view kNegatable = "T: {floating, complex, index, int16, int8}";
constexpr std::string_view kPartAttrs =
    "T: complex = complex64, Tout: {float32, float64} = float32";

}  // namespace

OpTable UnaryMathOps() {
  static constexpr OpDef kOps[] = {
      {"Abs", kUnary, "T: {floating, index, int16, int8}", MakeUnary<Abs>, kInPlace},
      {"Acos", kUnary, kInexact, MakeUnary<Acos>, kInPlace},
      {"Acosh", kUnary, kInexact, MakeUnary<Acosh>, kInPlace},
      {"Angle", kPart, kPartAttrs, kMakePart<Angle>},
      {"Asin", kUnary, kInexact, MakeUnary<Asin>, kInPlace},
      {"Asinh", kUnary, kInexact, MakeUnary<Asinh>, kInPlace},
      {"Atan", kUnary, kInexact, MakeUnary<Atan>, kInPlace},
      {"Atanh", kUnary, kInexact, MakeUnary<Atanh>, kInPlace},
      {"Ceil", kUnary, kFloating, MakeUnary<Ceil>, kInPlace},
      {"Complex", "(real: T, imag: T) -> (out: Tout)",
       "T: {float32, float64} = float32, Tout: complex = complex64",
       WithMatchingPrecision<MakeBinary<Complex>>},
      {"ComplexAbs", "(x: T) -> (y: Tout)", kPartAttrs, kMakePart<ComplexAbs>},
      {"Conj", "(input: T) -> (output: T)", "T: {complex, variant} = complex64", MakeUnary<Conj>,
       kInPlace},
      {"Cos", kUnary, kInexact, MakeUnary<Cos>, kInPlace},
      {"Cosh", kUnary, kInexact, MakeUnary<Cosh>, kInPlace},
      {"Digamma", kUnary, kFloating, MakeUnary<Psi>, kInPlace},
      {"Erf", kUnary, kFloating, MakeUnary<Erf>, kInPlace},
      {"Erfc", kUnary, kFloating, MakeUnary<Erfc>, kInPlace},
      {"Erfinv", kUnary, kFloating, MakeUnary<Erfinv>, kInPlace},
      {"Exp", kUnary, kInexact, MakeUnary<Exp>, kInPlace},
      {"Expm1", kUnary, kInexact, MakeUnary<Expm1>, kInPlace},
      {"Floor", kUnary, kFloating, MakeUnary<Floor>, kInPlace},
      {"Imag", kPart, kPartAttrs, kMakePart<Imag>},
      {"Inv", kUnary, kNegatable, MakeUnary<Reciprocal>, kInPlace},
      {"IsFinite", kPredicate, kFloating, MakeUnary<IsFinite>},
      {"IsInf", kPredicate, kFloating, MakeUnary<IsInf>},
      {"IsNan", kPredicate, kFloating, MakeUnary<IsNan>},
      {"Lgamma", kUnary, kFloating, MakeUnary<Lgamma>, kInPlace},
      {"Log", kUnary, kInexact, MakeUnary<Log>, kInPlace},
      {"Log1p", kUnary, kInexact, MakeUnary<Log1p>, kInPlace},
      {"Ndtri", kUnary, kFloating, MakeNdtri, kInPlace},
      {"Neg", kUnary, kNegatable, MakeUnary<Neg>, kInPlace},
      {"Real", kPart, kPartAttrs, kMakePart<Real>},
      {"Reciprocal", kUnary, kNegatable, MakeUnary<Reciprocal>, kInPlace},
      {"Rint", kUnary, kFloating, MakeUnary<Round>, kInPlace},
      {"Round", kUnary, kNegatable, MakeUnary<Round>, kInPlace,
       "Integers are returned unchanged; TensorFlow returns zeros."},
      {"Rsqrt", kUnary, kInexact, MakeUnary<Rsqrt>, kInPlace},
      {"Sigmoid", kUnary, kInexact, MakeUnary<Sigmoid>, kInPlace},
      {"Sign", kUnary, kNegatable, MakeUnary<Sign>, kInPlace},
      {"Sin", kUnary, kInexact, MakeUnary<Sin>, kInPlace},
      {"Sinh", kUnary, kInexact, MakeUnary<Sinh>, kInPlace},
      {"Sqrt", kUnary, kInexact, MakeUnary<Sqrt>, kInPlace},
      {"Square", kUnary, "T: {real, complex}", MakeUnary<Square>, kInPlace},
      {"Tan", kUnary, kInexact, MakeUnary<Tan>, kInPlace},
      {"Tanh", kUnary, kInexact, MakeUnary<Tanh>, kInPlace},
  };
  return kOps;
}

}  // namespace tailrace
