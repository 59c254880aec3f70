// The base, tensor and op layers.

#include <atomic>
#include <cmath>

#include "base/parallel.h"
#include "op/attr_proto.h"
#include "op/schema.h"
#include "support/ops.h"
#include "tensor/tensor_proto.h"
#include "wire/reader.h"
#include "wire/writer.h"

namespace tailrace::test {
namespace {

TEST(Parallel, EveryItemIsVisitedOnceAtAnyThreadCount) {
  for (int threads : {1, 2, 5}) {
    const ScopedThreadCount scope(threads);
    for (int64_t count : {0, 1, 2, 7, 1000}) {
      std::vector<std::atomic<int>> visits(count);
      for (int round = 0; round < 50; ++round) {
        ParallelFor(count, 1e6, [&](int64_t begin, int64_t end) {
          ParallelTasks(end - begin, [&](int64_t i) { ++visits[begin + i]; });
        });
      }
      for (const std::atomic<int>& seen : visits) ASSERT_EQ(seen, 50);
    }
  }
}

TEST(Parallel, ATasksErrorReachesTheCaller) {
  const ScopedThreadCount scope(3);
  const auto fail_at = [](int64_t bad) {
    return ErrorOf([&] {
      ParallelTasks(100, [&](int64_t i) { TR_CHECK(i != bad, kOutOfRange, "task {}", i); });
    });
  };
  EXPECT_EQ(fail_at(63).message(), "task 63");
  EXPECT_EQ(fail_at(-1).code(), Code::kOk);
}

TEST(Format, ControlCharactersAndBrokenUtf8StayText) {
  EXPECT_EQ(EscapeForTerminal("a\x1b[2J\n\xc2\x9b\xff\xc3\xa9"),
            "a\\x1b[2J\\x0a\\xc2\\x9b\\xff\xc3\xa9");
}

TEST(Half, EveryValueSurvivesARoundTripAndTiesGoToEven) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const Half half = std::bit_cast<Half>(static_cast<uint16_t>(bits));
    const bool is_nan = (bits & 0x7fff) > 0x7c00;
    ASSERT_EQ(std::isnan(float(half)), is_nan);
    ASSERT_TRUE(is_nan || Half(float(half)).bits == bits) << bits;
  }
  EXPECT_EQ(float(Half(2049.0f)), 2048);
  EXPECT_EQ(float(Half(2051.0f)), 2052);
  EXPECT_EQ(float(Half(65519.0f)), 65504);
  EXPECT_EQ(float(Half(65520.0f)), INFINITY);
  EXPECT_EQ(float(BFloat16(257.0f)), 256);
  EXPECT_EQ(float(BFloat16(259.0f)), 260);
}

TEST(Tensor, ImpossibleSizesAreErrors) {
  EXPECT_EQ(ErrorOf([] {
              Tensor(DType::kFloat32, {1LL << 40, 1LL << 40});
            }).code(),
            Code::kInvalidArgument);
  EXPECT_EQ(ErrorOf([] { Tensor(DType::kFloat32, {2, -3}); }).code(), Code::kInvalidArgument);
  EXPECT_EQ(ErrorOf([] { Tensor(DType::kFloat32, {1LL << 60}); }).code(), Code::kResourceExhausted);
}

TEST(Tensor, HighRanksSpillToTheHeap) {
  Shape shape;
  for (int i = 0; i < 200; ++i) shape.Append(i % 100 == 0 ? 3 : 1);
  const Tensor tensor = Tensor::Zeros(DType::kInt8, shape);
  EXPECT_EQ(tensor.size(), 9);
  EXPECT_EQ(tensor.Row(2).shape(), shape.Slice(1));
}

TEST(TensorProto, TheLastListedValueFillsTheRest) {
  std::string proto;
  wire::Writer writer(proto);
  writer.add_enum(1, static_cast<int>(DType::kInt16));
  writer.add_bytes(2, EncodeShape({4}));
  const int32_t packed[] = {-2};
  writer.add_int32(7, 5);
  writer.add_packed_int32(7, std::begin(packed), std::end(packed));
  EXPECT_EQ(Values<int16_t>(DecodeTensor(proto)), (std::vector<int16_t>{5, -2, -2, -2}));
}

TEST(AttrProto, EveryKindSurvivesARoundTripAndEveryCutIsCaught) {
  const Tensor strings = Tensor::Of<TString>({2}, {TString(""), TString(std::string(40, 'x'))});
  const FunctionAttr function{"f", std::make_shared<Attrs>(MakeAttrs({{"T", DType::kBool}}))};
  const AttrValue values[] = {int64_t{-1},
                              0.5f,
                              false,
                              DType::kString,
                              "",
                              Shape::Unknown(),
                              Shape{0, -1},
                              strings,
                              function,
                              std::vector<int64_t>{0, -3},
                              std::vector{1.5f},
                              std::vector{true, false},
                              std::vector{DType::kInt8},
                              std::vector<std::string>{""},
                              std::vector{Shape()},
                              std::vector{function},
                              EmptyList(),
                              AttrPlaceholder{"T"}};
  for (const AttrValue& value : values) {
    const std::string proto = EncodeAttrValue(value);
    EXPECT_TRUE(DecodeAttrValue(SharedBytes(proto)) == value) << ToString(value);
    for (size_t size = 1; size < proto.size(); ++size) {
      EXPECT_EQ(ErrorOf([&] { DecodeAttrValue(SharedBytes(proto.substr(0, size))); }).code(),
                Code::kInvalidArgument);
    }
  }
}

TEST(Eager, ACallThatContradictsTheDefinitionIsExplained) {
  const Tensor x = Tensor::Scalar(1.0f);
  EXPECT_EQ(ErrorOf([&] {
              RunOp("AddV2", {x, Tensor::Scalar<int32_t>(1)});
            }).message(),
            "AddV2: input 1 ('y') must be float32, but is int32");
  EXPECT_EQ(ErrorOf([&] {
              RunOp("Neg", {x, x});
            }).message(),
            "Neg: 1 inputs are expected, but 2 were given");
  EXPECT_EQ(ErrorOf([&] { RunOp("Cast", {x}); }).message(),
            "Cast: the attribute 'DstT' is missing");
  EXPECT_EQ(ErrorOf([&] { RunOp("Missing>Op", {x}); }).code(), Code::kNotFound);
}

TEST(Eager, KernelsWithDifferentAttributesAreNotConfused) {
  // Several times what the cache holds.
  for (int i = 0; i < 5000; ++i) {
    const auto slope = static_cast<float>(i % 2500);
    ASSERT_EQ(RunOp("LeakyRelu", {Tensor::Scalar(-1.0f)}, {{"alpha", slope}})[0].scalar<float>(),
              -slope);
  }
}

TEST(Eager, DenormalsAreFlushedInsideOpsOnly) {
  EXPECT_EQ(RunOp("Mul", {Tensor::Scalar(1e-20f), Tensor::Scalar(1e-20f)})[0].scalar<float>(), 0);
  const volatile float small = 1e-20f;
  EXPECT_GT(small * small, 0);
}

}  // namespace
}  // namespace tailrace::test
