// Arithmetic on two or more tensors.

#include "kernels/math/arithmetic.h"

#include <cmath>

#include "base/memory.h"
#include "kernels/math/special_functions.h"

namespace tailrace {
namespace functions {
namespace {

struct Sub : Function<kNumberTypes> {
  static constexpr auto kSimd = simd::BinaryOp::kSub;
  static constexpr bool kIgnoresSign = true;
  template <class T>
  static T Apply(T x, T y) {
    return x - y;
  }
};

// Fails on 0. Dividing the most negative integer by -1 traps, so callers treat -1 apart.
template <class T>
bool IsMinusOneDivisor(T divisor) {
  TR_REQUIRE(divisor != 0, "integer division by zero");
  return std::is_signed_v<T> && divisor == T(-1);
}

template <class T>
T Quotient(T x, T y) {
  return x / y;
}

// Doubles hold the squares of floats, so ordinary values need no slow scaling.
[[gnu::always_inline]] inline Complex64 Quotient(Complex64 x, Complex64 y) {
  const double a = x.real(), b = x.imag(), c = y.real(), d = y.imag();
  const double scale = 1 / (c * c + d * d);
  const double real = (a * c + b * d) * scale, imag = (b * c - a * d) * scale;
  if (std::isunordered(real, imag)) return x / y;
  return {static_cast<float>(real), static_cast<float>(imag)};
}

struct RealDiv : Function<kInexactTypes> {
  static constexpr auto kSimd = simd::BinaryOp::kDiv;
  template <class T>
  static T Apply(T x, T y) {
    return Quotient(x, y);
  }
};

struct TruncateDiv : Function<kRealTypes, kModerate> {
  template <class T>
  static T Apply(T x, T y) {
    if constexpr (kIsInteger<T>) {
      return IsMinusOneDivisor(y) ? -x : x / y;
    } else {
      return std::trunc(x / y);
    }
  }
};

double Remainder(double x, double y) { return std::fmod(x, y); }

// fmod is slow. While the quotient is short, arithmetic on doubles is exact too.
float Remainder(float x, float y) {
  const double quotient = std::trunc(double{x} / y);
  if (!(std::fabs(quotient) < 0x1p28) || std::isinf(y)) return std::fmod(x, y);
  return std::copysign(static_cast<float>(x - quotient * y), x);
}

struct TruncateMod : Function<kFloatTypes | kIndexTypes, kModerate> {
  template <class T>
  static T Apply(T x, T y) {
    if constexpr (kIsInteger<T>) {
      return IsMinusOneDivisor(y) ? 0 : x % y;
    } else {
      return Remainder(x, y);
    }
  }
};

// Whether truncation, which left this remainder, rounded the quotient up.
template <class T>
bool RoundedUp(T remainder, T divisor) {
  if constexpr (std::is_signed_v<T>) return (remainder != 0) & ((remainder < 0) != (divisor < 0));
  return false;
}

struct FloorDiv : Function<kRealTypes, kModerate> {
  static constexpr auto kSimd = simd::BinaryOp::kFloorDiv;
  template <class T>
  static T Apply(T x, T y) {
    if constexpr (kIsInteger<T>) {
      return IsMinusOneDivisor(y) ? -x : x / y - RoundedUp<T>(x % y, y);
    } else {
      return std::floor(x / y);
    }
  }
};

struct FloorMod : Function<kRealTypes, kModerate> {
  template <class T>
  static T Apply(T x, T y) {
    const T remainder = TruncateMod::Apply(x, y);
    return RoundedUp(remainder, y) ? remainder + y : remainder;
  }
};

struct DivNoNan : Function<kInexactTypes, kModerate> {
  static constexpr auto kSimd = simd::BinaryOp::kDivNoNan;
  template <class T>
  static T Apply(T x, T y) {
    if constexpr (kIsComplex<T>) {
      if (Mul::Apply(y, std::conj(y)) == T(0) || Mul::Apply(x, std::conj(y)) == T(0)) return 0;
    }
    return y == T(0) ? T(0) : Quotient(x, y);
  }
};

struct MulNoNan : Function<kInexactTypes> {
  static constexpr auto kSimd = simd::BinaryOp::kMulNoNan;
  template <class T>
  static T Apply(T x, T y) {
    return y == T(0) ? T(0) : Mul::Apply(x, y);
  }
};

struct Xdivy : Function<kInexactTypes, kModerate> {
  static constexpr auto kSimd = simd::BinaryOp::kXdivy;
  template <class T>
  static T Apply(T x, T y) {
    return x == T(0) ? T(0) : Quotient(x, y);
  }
};

struct Xlogy : Function<kInexactTypes, kCostly> {
  static constexpr auto kSimd = simd::BinaryOp::kXlogy;
  template <class T>
  static T Apply(T x, T y) {
    return x == T(0) ? T(0) : Mul::Apply(x, std::log(y));
  }
};

struct Xlog1py : Function<kInexactTypes, kCostly> {
  static constexpr auto kSimd = simd::BinaryOp::kXlog1py;
  template <class T>
  static T Apply(T x, T y) {
    return x == T(0) ? T(0) : Mul::Apply(x, LogOfOnePlus(y));
  }
};

struct Pow : Function<kInexactTypes | kSignedTypes, kCostly> {
  static constexpr auto kSimd = simd::BinaryOp::kPow;
  template <class T>
  static T Apply(T x, T y) {
    if constexpr (kIsInteger<T>) {
      TR_REQUIRE(y >= 0, "an integer cannot be raised to the negative power {}", int64_t{y});
      T power = 1;
      for (; y != 0; y >>= 1, x *= x) {
        if (y & 1) power *= x;
      }
      return power;
    } else {
      return std::pow(x, y);
    }
  }
};

struct Atan2 : Function<kFloatTypes, kCostly> {
  static constexpr auto kSimd = simd::BinaryOp::kAtan2;
  template <class T>
  static T Apply(T y, T x) {
    return std::atan2(y, x);
  }
};

}  // namespace
}  // namespace functions

namespace {

namespace f = functions;

std::unique_ptr<Kernel> MakeDiv(const Attrs& attrs) {
  return kIntegerTypes.contains(attrs.Type("T")) ? MakeBinary<f::TruncateDiv>(attrs)
                                                 : MakeBinary<f::RealDiv>(attrs);
}

// A half type's quotient is rounded to that type before it is made whole.
template <DType kHalf, bool kFloor>
void WholeHalfQuotients(const void* x, const void* y, void* out, int64_t count) {
  auto* z = static_cast<float*>(out);
  simd::FindBinaryLoops(simd::BinaryOp::kDiv).vectors(x, y, z, count);
  const Scratch halves(count * SizeOf(kHalf));
  FloatsToHalves(kHalf, z, halves.data<void>(), count);
  HalvesToFloats(kHalf, halves.data<void>(), z, count);
  if (kFloor) return simd::FindUnaryLoop(simd::UnaryOp::kFloor)(z, z, count);
  for (int64_t i = 0; i < count; ++i) z[i] = std::trunc(z[i]);
}

template <class F>
std::unique_ptr<Kernel> MakeWholeDiv(const Attrs& attrs) {
  constexpr bool kFloor = std::is_same_v<F, f::FloorDiv>;
  if (!kHalfTypes.contains(attrs.Type("T"))) return MakeBinary<F>(attrs);
  return internal::MakeBinaryKernel(
      {{attrs.Type("T") == DType::kFloat16 ? WholeHalfQuotients<DType::kFloat16, kFloor>
                                           : WholeHalfQuotients<DType::kBFloat16, kFloor>},
       kCheap});
}

class BiasAdd final : public Kernel {
 public:
  explicit BiasAdd(const Attrs& attrs)
      : add_(FindBinary<f::Add>(attrs.Type("T"))),
        channel_axis_(attrs.Has("data_format") && attrs.String("data_format") == "NCHW" ? 1 : -1) {}

  void InferShapes(ShapeContext& c) const override {
    RequireRankAtLeast(c.shape(0), 2, "the value");
    const int64_t channels =
        MergeDims(c.shape(0)[channel_axis_], WithRank(c.shape(1), 1, "the bias")[0],
                  "the value's channels and the bias's size");
    c.set_shape(0, Shape(c.shape(0)).Set(channel_axis_, channels));
  }

  void Run(RunContext& c) const override {
    if (channel_axis_ < 0) return Apply(add_, c.input(0), c.input(1), c.output(0));
    Shape shape = c.shape(1);
    while (shape.rank() < c.shape(0).rank() - 1) shape.Append(1);
    Apply(add_, c.input(0), c.input(1).Reshaped(shape), c.output(0));
  }

 private:
  BinaryFunction add_;
  int channel_axis_;
};

class AddN final : public Kernel {
 public:
  explicit AddN(const Attrs& attrs) : add_(FindBinary<f::Add>(attrs.Type("T"))) {}

  void InferShapes(ShapeContext& c) const override {
    Shape shape = c.shape(0);
    for (int i = 1; i < c.num_inputs(); ++i) shape = MergeShapes(shape, c.shape(i), "the inputs");
    c.set_shape(0, shape);
  }

  void Run(RunContext& c) const override {
    if (c.num_inputs() == 1) return c.set_output(0, c.input(0));
    Tensor& sum = c.output(0);
    if (c.num_inputs() == 2) return Apply(add_, c.input(0), c.input(1), sum);
    ParallelFor(CeilDiv(sum.size(), kBlock), kBlock * add_.cycles * c.num_inputs(),
                [&](int64_t begin, int64_t end) {
                  for (int64_t block = begin; block < end; ++block)
                    AddBlock(c, block * kBlock, sum);
                });
  }

 private:
  static constexpr int64_t kBlock = 512;

  // The output may be any input's memory, so it is written last.
  void AddBlock(const RunContext& c, int64_t begin, Tensor& sum) const {
    const DType dtype = sum.dtype();
    const bool is_half = kHalfTypes.contains(dtype);
    const int64_t count = std::min(kBlock, sum.size() - begin);
    const size_t offset = begin * SizeOf(dtype);
    alignas(64) float partial[kBlock * sizeof(Complex128) / sizeof(float)];
    alignas(64) float widened[kBlock];
    const auto term = [&](int i, float* buffer) -> const void* {
      if (!is_half) return c.input(i).bytes() + offset;
      HalvesToFloats(dtype, c.input(i).bytes() + offset, buffer, count);
      return buffer;
    };
    const void* total = term(0, partial);
    for (int i = 1; i < c.num_inputs(); ++i, total = partial) {
      const bool is_final = i + 1 == c.num_inputs() && !is_half;
      add_.loops.vectors(total, term(i, widened),
                         is_final ? static_cast<void*>(sum.bytes() + offset) : partial, count);
    }
    if (is_half) FloatsToHalves(dtype, partial, sum.bytes() + offset, count);
  }

  BinaryFunction add_;
};

void CrossShape(ShapeContext& c) {
  Shape shape = MergeShapes(c.shape(0), c.shape(1), "a and b");
  RequireRankAtLeast(shape, 1, "a");
  TR_REQUIRE(shape[-1] == 3 || shape[-1] < 0, "the last dimension must be 3, but the shape is {}",
             shape);
  c.set_shape(0, shape.Set(-1, 3));
}

void RunCross(RunContext& c) {
  const Tensor first = Widened(c.input(0)), second = Widened(c.input(1));
  ComputeAs(first.dtype(), c.output(0), [&](Tensor& product) {
    Dispatch<kRealTypes - kHalfTypes - kUnsignedTypes>(SignedType(first.dtype()), [&]<class T>() {
      const T *a = first.data<T>(), *b = second.data<T>();
      T* out = product.data<T>();
      for (int64_t left = product.size(); left > 0; left -= 3, a += 3, b += 3, out += 3) {
        out[0] = a[1] * b[2] - a[2] * b[1];
        out[1] = a[2] * b[0] - a[0] * b[2];
        out[2] = a[0] * b[1] - a[1] * b[0];
      }
    });
  });
}

constexpr std::string_view kBinary = "(x: T, y: T) -> (z: T)";
constexpr std::string_view kBiased = "(value: T, bias: T) -> (output: T)";
constexpr std::string_view kNumber = "T: {real, complex}";
constexpr std::string_view kInexact = "T: {floating, complex}";

}  // namespace

OpTable ArithmeticOps() {
  static constexpr OpDef kOps[] = {
      {"Add", kBinary, "T: {floating, complex, index, int16, int8, string, uint8}",
       MakeBinary<f::Add>, kInPlace},
      {"AddN", "(inputs: N * T) -> (sum: T)", "N: int >= 1, T: {numeric, variant}", Make<AddN>,
       kInPlace, "Variants cannot be added."},
      {"AddV2", kBinary, kNumber, MakeBinary<f::Add>, kInPlace},
      {"Atan2", "(y: T, x: T) -> (z: T)", "T: floating", MakeBinary<f::Atan2>, kInPlace},
      {"BiasAdd", kBiased, "T: numeric, data_format: {'NHWC', 'NCHW'} = 'NHWC'", Make<BiasAdd>,
       kInPlace},
      {"BiasAddV1", kBiased, "T: numeric", Make<BiasAdd>, kInPlace},
      {"Cross", "(a: T, b: T) -> (product: T)", "T: real", MakeFrom<CrossShape, RunCross>},
      {"Div", kBinary, kNumber, MakeDiv, kInPlace},
      {"DivNoNan", kBinary, kInexact, MakeBinary<f::DivNoNan>, kInPlace},
      {"FloorDiv", kBinary, kNumber, MakeWholeDiv<f::FloorDiv>, kInPlace},
      {"FloorMod", kBinary, "T: real", MakeBinary<f::FloorMod>, kInPlace},
      {"Maximum", kBinary, "T: real", MakeBinary<f::Maximum>, kInPlace},
      {"Minimum", kBinary, "T: real", MakeBinary<f::Minimum>, kInPlace},
      {"Mod", kBinary, "T: {floating, index}", MakeBinary<f::TruncateMod>, kInPlace},
      {"Mul", kBinary, kNumber, MakeBinary<f::Mul>, kInPlace},
      {"MulNoNan", kBinary, kInexact, MakeBinary<f::MulNoNan>, kInPlace},
      {"Pow", kBinary, "T: {floating, complex, index, int16, int8}", MakeBinary<f::Pow>, kInPlace},
      {"RealDiv", kBinary, kNumber, MakeBinary<f::RealDiv>, kInPlace},
      {"SquaredDifference", kBinary, "T: {floating, complex, index}",
       MakeBinary<f::SquaredDifference>, kInPlace},
      {"Sub", kBinary, kNumber, MakeBinary<f::Sub>, kInPlace},
      {"TruncateDiv", kBinary, kNumber, MakeWholeDiv<f::TruncateDiv>, kInPlace},
      {"TruncateMod", kBinary, "T: {floating, index}", MakeBinary<f::TruncateMod>, kInPlace},
      {"Xdivy", kBinary, kInexact, MakeBinary<f::Xdivy>, kInPlace},
      {"Xlog1py", kBinary, kInexact, MakeBinary<f::Xlog1py>, kInPlace},
      {"Xlogy", kBinary, kInexact, MakeBinary<f::Xlogy>, kInPlace},
  };
  return kOps;
}

}  // namespace tailrace
