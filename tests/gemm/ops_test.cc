// What the recorded cases cannot reach: fused ops, packed constants, and unknown shapes.

#include "support/ops.h"

#include "kernels/math/cast.h"
#include "kernels/registry.h"
#include "op/bound_op.h"
#include "op/environment.h"
#include "op/packed_weights.h"
#include "simd/activation.h"
#include "simd/isa.h"

namespace tailrace::test {
namespace {

using Ints = std::vector<int64_t>;
using Attributes = std::vector<Attr>;

const Attr kFloat = {"T", DType::kFloat32};

Attr Text(const char* name, const char* value) { return {name, std::string(value)}; }
Attr Int(const char* name, int64_t value) { return {name, value}; }

std::vector<Tensor*> Pointers(std::vector<Tensor>& tensors) {
  std::vector<Tensor*> pointers;
  for (Tensor& tensor : tensors) pointers.push_back(&tensor);
  return pointers;
}

// As a plan runs it when every input is constant.
Tensor RunPacked(std::string_view name, std::vector<Tensor> inputs, const Attributes& attrs) {
  const std::vector<Tensor*> pointers = Pointers(inputs);
  const std::vector<const Tensor*> constants(pointers.begin(), pointers.end());
  PackedWeightIndex index;
  PackedWeights packed(index);
  Tensor output;
  BoundOp(GetOp(name), MakeAttrs(attrs))
      .Execute(pointers, {&output, 1}, {}, {}, constants, &packed);
  return output;
}

Shape InferShape(std::string_view name, const std::vector<Shape>& shapes, const Attributes& attrs) {
  std::vector<Tensor> inputs;
  for (const Shape& shape : shapes) inputs.push_back(Tensor::Unallocated(DType::kFloat32, shape));
  Tensor output;
  BoundOp(GetOp(name), MakeAttrs(attrs)).InferShapes(Pointers(inputs), {&output, 1});
  return output.shape();
}

void ExpectFusedMatchesPlain(std::string_view fused, std::string_view plain,
                             const Shape& input_shape, const Shape& weights_shape,
                             const Attributes& attrs, const Attributes& plain_attrs) {
  std::mt19937 random(1);
  const Tensor input = RandomTensor(input_shape, random),
               weights = RandomTensor(weights_shape, random);
  const Tensor product = RunOp(plain, {input, weights}, plain_attrs)[0];
  const int64_t channels = product.dim(-1);
  const Tensor scale = RandomTensor({1, channels}, random), bias = RandomTensor({channels}, random);
  const Tensor residual = RandomTensor(product.shape(), random);
  for (int parts = 0; parts < 8; ++parts) {
    Tensor want = product.Clone();
    for (int64_t i = 0; i < want.size(); ++i) {
      float& x = want.data<float>()[i];
      if (parts & 1) x *= scale.data<float>()[i % channels];
      if (parts & 2) x += bias.data<float>()[i % channels];
      if (parts & 4) x += residual.data<float>()[i];
      if (x < 0) x *= 0.5f;
    }
    std::vector<Tensor> inputs = {input, weights};
    if (parts & 1) inputs.push_back(scale);
    if (parts & 2) inputs.push_back(bias);
    if (parts & 4) inputs.push_back(residual);
    Attributes all = {Int("has_scale", parts & 1),
                      Int("has_bias", parts >> 1 & 1),
                      Int("has_residual", parts >> 2),
                      {"alpha", 0.5f},
                      Int("activation", static_cast<int>(simd::ActivationKind::kLeakyRelu))};
    all.insert(all.end(), attrs.begin(), attrs.end());
    EXPECT_TRUE(IsClose(RunOp(fused, inputs, all)[0], want, 1e-4)) << fused << " " << parts;
    EXPECT_TRUE(IsClose(RunPacked(fused, inputs, all), want, 1e-4)) << fused << " " << parts;
  }
}

TEST(FusedOps, DenseMatchesMatMul) {
  ExpectFusedMatchesPlain("_Dense", "BatchMatMulV2", {2, 9, 20}, {20, 35}, {}, {});
  ExpectFusedMatchesPlain("_Dense", "BatchMatMulV2", {9, 20}, {20, 1}, {}, {});
  ExpectFusedMatchesPlain("_Dense", "BatchMatMulV2", {3, 0}, {0, 5}, {}, {});
  ExpectFusedMatchesPlain("_Dense", "BatchMatMulV2", {1, 20}, {35, 20}, {{"transpose_b", true}},
                          {{"adj_y", true}});
}

TEST(FusedOps, ConvolutionsMatchPlainOnes) {
  const Attributes same = {{"strides", Ints{1, 1, 1, 1}}, Text("padding", "SAME")};
  const Attributes uneven = {{"strides", Ints{1, 2, 2, 1}},
                             Text("padding", "EXPLICIT"),
                             {"explicit_paddings", Ints{0, 0, 0, 1, 2, 1, 0, 0}}};
  for (const Attributes& attrs : {same, uneven}) {
    ExpectFusedMatchesPlain("_Conv", "Conv2D", {1, 14, 13, 48}, {3, 3, 48, 40}, attrs, attrs);
    ExpectFusedMatchesPlain("_Conv", "Conv2D", {2, 7, 6, 6}, {2, 3, 3, 10}, attrs, attrs);
    ExpectFusedMatchesPlain("_DepthwiseConv", "DepthwiseConv2dNative", {2, 9, 9, 10}, {3, 3, 10, 2},
                            attrs, attrs);
  }
}

TEST(FusedOps, RejectABiasOfTheWrongSize) {
  const Attributes attrs = {Int("has_scale", 0), Int("has_bias", 1), Int("has_residual", 0)};
  EXPECT_EQ(ErrorOf([&] {
              InferShape("_Dense", {{2, 3}, {3, 4}, {5}}, attrs);
            }).code(),
            Code::kInvalidArgument);
}

TEST(PackedConstants, GiveTheSameProducts) {
  std::mt19937 random(2);
  const auto check = [&](std::string_view op, const Shape& a, const Shape& b, Attributes attrs) {
    attrs.push_back(kFloat);
    const std::vector<Tensor> inputs = {RandomTensor(a, random), RandomTensor(b, random)};
    EXPECT_TRUE(IsClose(RunPacked(op, inputs, attrs), RunOp(op, inputs, attrs)[0])) << op;
  };
  check("MatMul", {9, 7}, {20, 9}, {{"transpose_a", true}, {"transpose_b", true}});
  check("BatchMatMulV2", {3, 9, 7}, {9, 20}, {{"adj_x", true}});
  check("BatchMatMulV2", {3, 7, 9}, {3, 9, 20}, {});
  check("Einsum", {2, 5, 9}, {9, 3, 8}, {Text("equation", "abc,cde->abde"), Int("N", 2)});
  check("Einsum", {20, 9}, {7, 9}, {Text("equation", "ik,jk->ji"), Int("N", 2)});
  check("Conv3D", {1, 4, 5, 6, 3}, {2, 3, 2, 3, 9},
        {{"strides", Ints{1, 1, 2, 1, 1}}, Text("padding", "SAME")});
}

// The expected values are TensorFlow's, with oneDNN on.
TEST(Conv3D, CentresSparseWindowsExceptInFloat32) {
  const Tensor ramp = Tensor::Of<float>({1, 1, 8, 1, 1}, {0, 1, 2, 3, 4, 5, 6, 7});
  const Tensor ones = Tensor::Of<float>({1, 2, 1, 1, 1}, {1, 1});
  for (DType dtype : {DType::kFloat32, DType::kFloat64, DType::kFloat16, DType::kBFloat16}) {
    const Attributes attrs = {{"strides", Ints{1, 1, 4, 1, 1}}, Text("padding", "SAME")};
    const Tensor sums =
        RunOp("Conv3D", {CastTensor(ramp, dtype), CastTensor(ones, dtype)}, attrs)[0];
    const Tensor want = dtype == DType::kFloat32 ? Tensor::Of<float>({1, 1, 2, 1, 1}, {1, 9})
                                                 : Tensor::Of<float>({1, 1, 2, 1, 1}, {3, 11});
    EXPECT_TRUE(IsClose(CastTensor(sums, DType::kFloat32), want));
  }
}

TEST(Conv2D, IgnoresTheAttributesOfItsFusedForm) {
  const Tensor x = Tensor::Of<float>({1, 1, 1, 1}, {-2}),
               one = Tensor::Of<float>({1, 1, 1, 1}, {1});
  const Attributes attrs = {{"strides", Ints{1, 1, 1, 1}},
                            Text("padding", "SAME"),
                            Int("activation", 1),
                            Int("has_scale", 1),
                            Int("has_bias", 1),
                            Int("has_residual", 1),
                            {"alpha", 0.0f}};
  EXPECT_TRUE(IsClose(RunOp("Conv2D", {x, one}, attrs)[0], x));
}

// Small integers are exact in every dtype, so float32 gives the answer.
TEST(MatMul, OtherDTypesMatchFloat32AcrossBlocks) {
  std::mt19937 random(4);
  Tensor a(DType::kFloat32, {2, 101, 261}), b(DType::kFloat32, {261, 133});
  for (float& value : a.span<float>()) value = random() % 4;
  for (float& value : b.span<float>()) value = random() % 4;
  const Tensor want = RunOp("BatchMatMulV2", {a, b})[0];
  for (simd::Isa isa : simd::SupportedIsas()) {
    simd::LimitIsa(isa);
    for (DType dtype : {DType::kFloat64, DType::kComplex64, DType::kComplex128, DType::kUInt8,
                        DType::kInt16, DType::kInt32, DType::kInt64}) {
      const Tensor got = RunOp("BatchMatMulV2", {CastTensor(a, dtype), CastTensor(b, dtype)})[0];
      EXPECT_TRUE(Identical(got, CastTensor(CastTensor(want, DType::kInt32), dtype)))
          << ToString(dtype);
    }
  }
}

// <conv(x), y> = <x, transpose(y)> for every x and y.
TEST(TransposedConvolution, IsTheAdjointOfTheForwardOne) {
  std::mt19937 random(3);
  const auto dot = [](const Tensor& a, const Tensor& b) {
    double sum = 0;
    for (int64_t i = 0; i < a.size(); ++i) sum += 1.0 * a.data<float>()[i] * b.data<float>()[i];
    return sum;
  };
  for (int i = 0; i < 60; ++i) {
    const auto upto = [&](int most) -> int64_t { return 1 + random() % most; };
    const bool is_depthwise = i % 3 == 0;
    const Shape shape = {2, 9 + upto(4), 9 + upto(4), 4};
    const Attributes attrs = {kFloat,
                              {"strides", Ints{1, upto(4), upto(3), 1}},
                              {"dilations", Ints{1, upto(3), upto(2), 1}},
                              Text("padding", i % 2 ? "SAME" : "VALID")};
    const std::string name = is_depthwise ? "DepthwiseConv2dNative" : "Conv2D";
    const Tensor x = RandomTensor(shape, random);
    const Tensor filter = RandomTensor({upto(4), upto(5), i % 3 == 1 ? 2 : 4, 2 * upto(2)}, random);
    const Tensor forward = RunOp(name, {x, filter}, attrs)[0];
    const Tensor y = RandomTensor(forward.shape(), random);
    const std::vector<Tensor> inputs = {Tensor::OfIntegers(DType::kInt32, {4}, shape.dims()),
                                        filter, y};
    const Tensor backward = RunOp(name + "BackpropInput", inputs, attrs)[0];
    EXPECT_NEAR(dot(forward, y), dot(x, backward), 1e-3) << i;
    EXPECT_TRUE(IsClose(RunPacked(name + "BackpropInput", inputs, attrs), backward)) << i;
  }
}

TEST(Shapes, KeepWhatIsKnown) {
  const Attributes conv = {kFloat, {"strides", Ints{1, 2, 2, 1}}, Text("padding", "SAME")};
  const Attributes einsum = {kFloat, Text("equation", "...ab,bc->...ac"), Int("N", 2)};
  const Shape unknown = Shape::Unknown();
  EXPECT_EQ(InferShape("MatMul", {unknown, {3, 4}}, {kFloat}), Shape({-1, 4}));
  EXPECT_EQ(InferShape("BatchMatMulV2", {{-1, 2, -1}, {5, 1, 3, 4}}, {kFloat}),
            Shape({5, -1, 2, 4}));
  EXPECT_EQ(InferShape("BatchMatMulV2", {unknown, {3, 4}}, {kFloat}), unknown);
  EXPECT_EQ(InferShape("Einsum", {{-1, 7, 2, -1}, {3, 4}}, einsum), Shape({-1, 7, 2, 4}));
  EXPECT_EQ(InferShape("Einsum", {unknown, {3, 4}}, einsum), unknown);
  EXPECT_EQ(InferShape("Conv2D", {{-1, 9, -1, 3}, {3, 3, 3, 8}}, conv), Shape({-1, 5, -1, 8}));
  EXPECT_EQ(InferShape("Conv2D", {{1, 9, 4, 3}, unknown}, conv), Shape({1, 5, 2, -1}));
  EXPECT_EQ(InferShape("DepthwiseConv2dNative", {unknown, {3, 3, 4, 2}}, conv),
            Shape({-1, -1, -1, 8}));
}

}  // namespace
}  // namespace tailrace::test
