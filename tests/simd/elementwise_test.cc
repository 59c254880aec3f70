// The vector math against the standard library's, and the broadcast walker against plain indexing.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cstring>

#include "base/denormals.h"
#include "each_isa.h"
#include "kernels/math/arithmetic.h"
#include "kernels/math/special_functions.h"
#include "op/shape_rules.h"
#include "simd/activation.h"
#include "simd/doubles.h"

namespace tailrace::test {
namespace {

using simd::ActivationKind;
using simd::BinaryOp;
using simd::UnaryOp;

class Elementwise : public OnEachIsa {
 protected:
  // Special values, every magnitude, and the range where most functions bend.
  std::vector<float> Arguments(int count) {
    std::vector<float> values = {NAN};
    for (float x : {0.0f, FLT_MIN, 0.5f, 0.99999994f, 1.0f, 2.0f, 3.0f, 87.3f, 88.7f, 88.8f, 104.0f,
                    FLT_MAX, INFINITY}) {
      values.insert(values.end(), {x, -x});
    }
    std::uniform_real_distribution<float> unit(-1, 1);
    for (int i = 0; i < count; ++i) {
      const float any = std::ldexp(unit(random_), static_cast<int>(Between(-100, 127)));
      values.insert(values.end(), {any, unit(random_), 10 * unit(random_), 100 * unit(random_),
                                   4000 * unit(random_)});
    }
    return values;
  }

  // Some of the dimensions of `shape` made 1, and some leading ones dropped.
  Shape Shrink(Shape shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (Between(0, 2) == 0) shape.Set(axis, 1);
    }
    return Between(0, 2) == 0 ? shape.Slice(Between(0, shape.rank())) : shape;
  }

  Shape AnyShape() {
    Shape shape;
    for (int64_t rank = Between(1, 5); shape.rank() < rank;) {
      constexpr int64_t kLimits[] = {3, 8, 70, 2500};
      const int64_t room = 12'000 / shape.num_elements();
      shape.Insert(Between(0, shape.rank()), Between(1, std::min(kLimits[Between(0, 3)], room)));
    }
    return shape;
  }
};
TR_TEST_ON_EACH_ISA(Elementwise);

// In units of the last place. Results too small to be normal floats may be flushed.
double Distance(float got, double want) {
  const auto rounded = static_cast<float>(want);
  if (std::isnan(got) || std::isnan(want))
    return std::isnan(got) == std::isnan(want) ? 0 : HUGE_VAL;
  if (got == rounded || std::fabs(got - want) <= FLT_MIN) return 0;
  return std::isinf(rounded) ? HUGE_VAL
                             : std::fabs(got - want) / std::ldexp(1.0, std::ilogb(want) - 23);
}

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double Relu6(double x) { return std::clamp(x, 0.0, 6.0); }
double Elu(double x, double alpha) { return x < 0 ? alpha * std::expm1(x) : x; }

struct UnaryCase {
  UnaryOp op;
  double (*reference)(double);
  double max_distance;
};

const UnaryCase kUnaryCases[] = {
    {UnaryOp::kAbs, std::fabs, 0},
    {UnaryOp::kAcos, std::acos, 3},
    {UnaryOp::kAsin, std::asin, 4},
    {UnaryOp::kAtan, std::atan, 4},
    {UnaryOp::kAtanh, std::atanh, 5},
    {UnaryOp::kCeil, std::ceil, 0},
    {UnaryOp::kCos, std::cos, 3},
    {UnaryOp::kElu, [](double x) { return Elu(x, 1); }, 3},
    {UnaryOp::kErf, std::erf, 7},
    {UnaryOp::kErfc, std::erfc, 8},
    {UnaryOp::kErfinv, InverseErf, 4},
    {UnaryOp::kExp, std::exp, 2},
    {UnaryOp::kExpm1, std::expm1, 3},
    {UnaryOp::kFloor, std::floor, 0},
    {UnaryOp::kLog, std::log, 2},
    {UnaryOp::kLog1p, std::log1p, 4},
    {UnaryOp::kNeg, [](double x) { return -x; }, 0},
    {UnaryOp::kReciprocal, [](double x) { return 1 / x; }, 0},
    {UnaryOp::kRelu, [](double x) { return std::max(x, 0.0); }, 0},
    {UnaryOp::kRelu6, Relu6, 0},
    {UnaryOp::kRound, std::nearbyint, 0},
    {UnaryOp::kRsqrt, [](double x) { return 1 / std::sqrt(x); }, 2},
    {UnaryOp::kSelu, [](double x) { return simd::kSeluScale * Elu(x, simd::kSeluAlpha); }, 5},
    {UnaryOp::kSigmoid, Sigmoid, 4},
    {UnaryOp::kSign, [](double x) { return x < 0   ? -1
                                           : x > 0 ? 1
                                                   : std::fabs(x); }, 0},
    {UnaryOp::kSin, std::sin, 3},
    {UnaryOp::kSoftplus, [](double x) { return x > 50 ? x : std::log1p(std::exp(x)); }, 5},
    {UnaryOp::kSoftsign, [](double x) { return x / (1 + std::fabs(x)); }, 2},
    {UnaryOp::kSqrt, std::sqrt, 0},
    {UnaryOp::kSquare, [](double x) { return x * x; }, 0},
    {UnaryOp::kTanh, std::tanh, 7},
};

TEST_P(Elementwise, UnaryLoopsAreWithinAFewUnitsInTheLastPlace) {
  const ScopedFlushDenormals as_in_kernels;
  const std::vector<float> x = Arguments(4000);
  std::vector<float> y(x.size());
  for (const auto& [op, reference, max_distance] : kUnaryCases) {
    SCOPED_TRACE(static_cast<int>(op));
    simd::FindUnaryLoop(op)(x.data(), y.data(), static_cast<int64_t>(x.size()));
    for (size_t i = 0; i < x.size(); ++i) {
      const double want = reference(x[i]);
      const bool has_sign = want != 0 || std::signbit(y[i]) == std::signbit(want);
      if (Distance(y[i], want) <= max_distance && has_sign) continue;
      ADD_FAILURE() << x[i] << " gives " << y[i] << ", " << Distance(y[i], want) << " from "
                    << want;
      break;
    }
  }
}

TEST_P(Elementwise, TailsEqualBodiesAndStayInsideTheirBuffers) {
  const size_t page = sysconf(_SC_PAGESIZE);
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  float* end = static_cast<float*>(pages) + page / sizeof(float);
  ASSERT_EQ(mprotect(end, page, PROT_NONE), 0);
  const Tensor x = Floats({48}, 3, true);
  for (const UnaryCase& unary : kUnaryCases) {
    const simd::UnaryLoop loop = simd::FindUnaryLoop(unary.op);
    Tensor whole(DType::kFloat32, {48});
    loop(x.bytes(), whole.bytes(), 48);
    for (int count = 0; count <= 33; ++count) {
      std::copy_n(x.data<float>(), count, end - count);
      loop(end - count, end - count, count);
      ASSERT_TRUE(IsClose(Tensor::Vector<float>({end - count, end}), whole.Rows(0, count), 0));
    }
  }
  munmap(pages, 2 * page);
}

TEST_P(Elementwise, BinaryLoopsMatchTheStandardLibrary) {
  struct Case {
    BinaryOp op;
    double (*reference)(double, double);
    double max_distance = 0;
  };
  const Case cases[] = {
      {BinaryOp::kAdd, [](double a, double b) { return a + b; }},
      {BinaryOp::kAtan2, std::atan2, 4},
      {BinaryOp::kDiv, [](double a, double b) { return a / b; }},
      {BinaryOp::kDivNoNan, [](double a, double b) { return b == 0 ? 0 : a / b; }},
      {BinaryOp::kFloorDiv,
       [](double a, double b) -> double {
         return std::floor(static_cast<float>(a) / static_cast<float>(b));
       }},
      {BinaryOp::kMaximum, [](double a, double b) { return b != b ? b : std::max(a, b); }},
      {BinaryOp::kMinimum, [](double a, double b) { return b != b ? b : std::min(a, b); }},
      {BinaryOp::kMul, [](double a, double b) { return a * b; }},
      {BinaryOp::kMulNoNan, [](double a, double b) { return b == 0 ? 0 : a * b; }},
      {BinaryOp::kPow, std::pow, 2},
      {BinaryOp::kSquaredDifference, [](double a, double b) { return (a - b) * (a - b); }, 3},
      {BinaryOp::kSub, [](double a, double b) { return a - b; }},
      {BinaryOp::kXdivy, [](double a, double b) { return a == 0 ? 0 : a / b; }},
      {BinaryOp::kXlogy, [](double a, double b) { return a == 0 ? 0 : a * std::log(b); }, 3},
  };
  const std::vector<float> x = Arguments(10);
  const auto count = static_cast<int64_t>(x.size());
  for (const auto& [op, reference, max_distance] : cases) {
    const simd::BinaryLoops loops = simd::FindBinaryLoops(op);
    double worst = 0;
    for (const float scalar : x) {
      std::vector<float> both(count, scalar), first(count), second(count);
      loops.vectors(x.data(), both.data(), both.data(), count);
      loops.scalar_first(&scalar, x.data(), first.data(), count);
      loops.scalar_second(x.data(), &scalar, second.data(), count);
      for (int64_t i = 0; i < count; ++i) {
        worst = std::max({worst, Distance(both[i], reference(x[i], scalar)),
                          Distance(first[i], reference(scalar, x[i])),
                          Distance(second[i], reference(x[i], scalar))});
      }
    }
    EXPECT_LE(worst, max_distance) << static_cast<int>(op);
  }
}

TEST_P(Elementwise, ActivationsFollowTheirFormulasAndSkipTheGaps) {
  const std::pair<ActivationKind, double (*)(double)> cases[] = {
      {ActivationKind::kNone, [](double x) { return x; }},
      {ActivationKind::kRelu, [](double x) { return std::max(x, 0.0); }},
      {ActivationKind::kRelu6, Relu6},
      {ActivationKind::kLeakyRelu, [](double x) { return x > 0 ? x : x / 4; }},
      {ActivationKind::kSigmoid, Sigmoid},
      {ActivationKind::kTanh, std::tanh},
      {ActivationKind::kSwish, [](double x) { return x * Sigmoid(x); }},
      {ActivationKind::kHardSwish, [](double x) { return x * Relu6(x + 3) / 6; }},
      {ActivationKind::kGelu, [](double x) { return x / 2 * std::erfc(-x / std::sqrt(2)); }},
      {ActivationKind::kGeluTanh,
       [](double x) {
         return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
       }},
  };
  const Tensor x = Tensor::Vector<float>(Arguments(400));
  for (const auto& [kind, reference] : cases) {
    const int64_t count = Between(27, 70), stride = count + Between(0, 2), rows = x.size() / stride;
    Tensor got = Tensor::Zeros(DType::kFloat32, x.shape()), want = got.Clone(), all = got.Clone();
    simd::Activate({kind, 0.25f}, x.data<float>(), got.data<float>(), count, rows, stride);
    for (int64_t i = 0; i < x.size(); ++i) {
      all.data<float>()[i] = static_cast<float>(reference(x.data<float>()[i]));
      if (i < rows * stride && i % stride < count) want.data<float>()[i] = all.data<float>()[i];
    }
    EXPECT_TRUE(IsClose(got, want, 4e-7)) << static_cast<int>(kind);
    const std::vector<Attr> attrs = {{"activation", static_cast<int64_t>(kind)}, {"alpha", 0.25f}};
    EXPECT_TRUE(IsClose(RunOp("_Activation", {x}, attrs)[0], all, 4e-7));
  }
}

TEST_P(Elementwise, HalfConversionsEqualTheScalarOnes) {
  const ScopedFlushDenormals as_in_kernels;
  std::vector<float> floats = Arguments(2000);
  for (uint32_t high = 0x3300; high < 0x4800; ++high) {
    // Ties for bfloat16, and for float16.
    for (uint32_t low : {0x8000, 0x1000, 0x3000})
      floats.push_back(std::bit_cast<float>(high << 16 | low));
  }
  for (DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    Dispatch<kHalfTypes>(dtype, [&]<class T>() {
      const Tensor narrow = CastTensor(Tensor::Vector<float>(floats), dtype);
      std::vector<float> want = floats;
      for (float& value : want) value = T(value);
      EXPECT_TRUE(IsClose(Widened(narrow), Tensor::Vector<float>(want), 0));
    });
  }
}

TEST_P(Elementwise, BroadcastsAsPlainIndexingDoes) {
  constexpr DType kDTypes[] = {DType::kFloat32, DType::kFloat32, DType::kFloat32,   DType::kInt8,
                               DType::kFloat16, DType::kInt64,   DType::kComplex128};
  for (int trial = 0; trial < 300; ++trial) {
    const ScopedThreadCount threads(static_cast<int>(Between(1, 3)));
    const DType dtype = kDTypes[Between(0, 6)];
    const Shape full = AnyShape();
    const Tensor x = CastTensor(Floats(Shrink(full), 50, kFloatTypes.contains(dtype)), dtype);
    const Tensor y = CastTensor(Floats(Shrink(full), 50), dtype);
    const Shape shape = BroadcastShapes(x.shape(), y.shape());
    const Tensor a = CastTensor(x, DType::kFloat32), b = CastTensor(y, DType::kFloat32);
    Tensor want(DType::kFloat32, shape);
    for (int64_t i = 0; i < want.size(); ++i) {
      want.data<float>()[i] = a.data<float>()[BroadcastOffset(a.shape(), shape, i)] +
                              b.data<float>()[BroadcastOffset(b.shape(), shape, i)];
    }
    // A high cost splits even small tensors between threads.
    const BinaryFunction add = {FindBinary<functions::Add>(dtype).loops, trial % 2 ? 1.0 : 100.0};
    Tensor got = x.shape() == shape ? x : Tensor(dtype, shape);
    Apply(add, x, y, got);
    ASSERT_TRUE(IsClose(CastTensor(got, DType::kFloat32),
                        CastTensor(CastTensor(want, dtype), DType::kFloat32), 0))
        << Format("{} and {}", x, y);
  }
}

TEST_P(Elementwise, SelectBroadcastsThreeInputs) {
  for (int trial = 0; trial < 60; ++trial) {
    const Shape full = AnyShape();
    const Tensor condition =
        CastTensor(CastTensor(Floats(Shrink(full), 2), DType::kInt32), DType::kBool);
    const Tensor yes = Floats(Shrink(full)), no = Floats(Shrink(full));
    const Tensor got = RunOp("SelectV2", {condition, yes, no})[0];
    Tensor want(DType::kFloat32, got.shape());
    for (int64_t i = 0; i < want.size(); ++i) {
      const Tensor& chosen =
          condition.data<bool>()[BroadcastOffset(condition.shape(), got.shape(), i)] ? yes : no;
      want.data<float>()[i] = chosen.data<float>()[BroadcastOffset(chosen.shape(), got.shape(), i)];
    }
    ASSERT_TRUE(Identical(got, want)) << Format("{}, {} and {}", condition, yes, no);
  }
}

TEST(MathOps, IntegerDivisionNeverTraps) {
  const Tensor lowest = Tensor::Scalar<int32_t>(INT32_MIN), minus_one = Tensor::Scalar<int32_t>(-1);
  for (const char* op : {"Div", "FloorDiv", "TruncateDiv", "Mod", "FloorMod", "TruncateMod"}) {
    EXPECT_EQ(RunOp(op, {lowest, minus_one})[0].AsInteger(),
              std::strstr(op, "Div") ? INT32_MIN : 0);
    const Tensor zeros = Tensor::Zeros(DType::kInt32, {100'000});
    EXPECT_EQ(ErrorOf([&] { RunOp(op, {lowest, zeros}); }).code(), Code::kInvalidArgument);
  }
}

TEST(MathOps, CastsOutOfRangeAreTheSameOnEveryProcessor) {
  const Tensor x = Tensor::Of<float>({6}, {-1.5f, 0x1p31f, 0x1p63f, -0x1p70f, NAN, 300});
  const auto cast = [&](DType dtype) { return RunOp("Cast", {x}, {{"DstT", dtype}})[0]; };
  constexpr uint64_t kTop = uint64_t{1} << 63;
  EXPECT_EQ(Values<uint8_t>(cast(DType::kUInt8)), (std::vector<uint8_t>{255, 0, 0, 0, 0, 44}));
  EXPECT_EQ(Values<int32_t>(cast(DType::kInt32)),
            (std::vector{-1, INT32_MIN, INT32_MIN, INT32_MIN, INT32_MIN, 300}));
  EXPECT_EQ(Values<int64_t>(cast(DType::kInt64)),
            (std::vector<int64_t>{-1, 1U << 31, INT64_MIN, INT64_MIN, INT64_MIN, 300}));
  EXPECT_EQ(Values<uint64_t>(cast(DType::kUInt64)),
            (std::vector<uint64_t>{UINT64_MAX, 1U << 31, kTop, kTop, kTop, 300}));
}

TEST(MathOps, BoostedTreesBucketsIncludeTheirUpperBoundary) {
  const Tensor values = Tensor::Of<float>({7}, {-5, 1, 1.5, 2, 3, 99, NAN});
  const std::vector<Tensor> buckets =
      RunOp("BoostedTreesBucketize",
            {values, values, Tensor::Of<float>({3}, {1, 2, 4}), Tensor(DType::kFloat32, {0})},
            {{"num_features", int64_t{2}}});
  EXPECT_EQ(Values<int32_t>(buckets[0]), (std::vector<int32_t>{0, 0, 1, 1, 2, 2, 0}));
  EXPECT_EQ(Values<int32_t>(buckets[1]), std::vector<int32_t>(7, 0));
  const auto with_scalar_boundaries = [&] {
    RunOp("BoostedTreesBucketize", {values, Tensor::Scalar(1.0f)}, {{"num_features", int64_t{1}}});
  };
  EXPECT_EQ(ErrorOf(with_scalar_boundaries).code(), Code::kInvalidArgument);
}

void ExpectWithinFourPlaces(double got, double want, double x, double y = 0) {
  const bool is_same = got == want || (std::isnan(got) && std::isnan(want));
  EXPECT_TRUE(is_same || std::fabs(got - want) <=
                             4 * DBL_EPSILON * std::min(std::fabs(want), DBL_MAX) + DBL_MIN)
      << got << " for " << want << " at " << x << ", " << y;
}

TEST_P(Elementwise, LoopsForDoublesAgreeWithTheLibrary) {
  std::vector<double> x = {709.78, 709.79, -708.3, -745.2, DBL_MAX, -DBL_MAX, DBL_MIN};
  for (float value : Arguments(200)) x.push_back(value * (std::fabs(value) < 3 ? 1 : 1 + 1e-9));
  std::vector<double> y(x.size());
  const auto count = static_cast<int64_t>(x.size());
  for (const UnaryCase& unary : kUnaryCases) {
    const simd::UnaryLoop loop = simd::FindDoubleLoop(unary.op);
    if (!loop) continue;
    loop(x.data(), y.data(), count);
    for (int64_t i = 0; i < count; ++i) ExpectWithinFourPlaces(y[i], unary.reference(x[i]), x[i]);
  }
  const std::pair<BinaryOp, double (*)(double, double)> cases[] = {
      {BinaryOp::kAtan2, std::atan2},
      {BinaryOp::kMaximum, functions::Maximum::Apply},
      {BinaryOp::kMinimum, functions::Minimum::Apply}};
  for (const auto& [op, reference] : cases) {
    for (const double scalar : std::span(x).first(50)) {
      simd::FindDoubleLoops(op).scalar_first(&scalar, x.data(), y.data(), count);
      for (int64_t i = 0; i < count; ++i)
        ExpectWithinFourPlaces(y[i], reference(scalar, x[i]), scalar, x[i]);
      simd::FindDoubleLoops(op).scalar_second(x.data(), &scalar, y.data(), count);
      for (int64_t i = 0; i < count; ++i)
        ExpectWithinFourPlaces(y[i], reference(x[i], scalar), x[i], scalar);
    }
  }
}

}  // namespace
}  // namespace tailrace::test
