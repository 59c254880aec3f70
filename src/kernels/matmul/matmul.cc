// MatMul, the BatchMatMul family, and the planner's fused dense layer.

#include "kernels/kernel_support.h"
#include "kernels/matmul/fused_tail.h"
#include "kernels/matmul/product.h"

namespace tailrace {
namespace {

using simd::GemmShape;

// The product of two dense matrices, either of which may be stored transposed.
GemmShape DenseProduct(int64_t m, int64_t n, int64_t k, bool transpose_a, bool transpose_b) {
  return {.m = m,
          .n = n,
          .k = k,
          .a_row_stride = transpose_a ? 1 : k,
          .a_column_stride = transpose_a ? m : 1,
          .b_row_stride = transpose_b ? 1 : n,
          .b_column_stride = transpose_b ? k : 1,
          .c_row_stride = n};
}

void CheckDepths(const Shape& a, int64_t a_depth, const Shape& b, int64_t b_depth) {
  TR_REQUIRE(a_depth == b_depth || a_depth < 0 || b_depth < 0,
             "the shapes {} and {} cannot be multiplied: their inner sizes are {} and {}", a, b,
             a_depth, b_depth);
}

Tensor Conjugated(const Tensor& tensor) {
  Tensor result = tensor.Clone();
  Dispatch<kComplexTypes>(tensor.dtype(), [&]<class T>() {
    for (T& value : result.span<T>()) value = std::conj(value);
  });
  return result;
}

// BatchMatMulV3 also takes two 8-bit operands to int32, and one with a bfloat16 to bfloat16.
void CheckMixedTypes(DType a, DType b, DType output) {
  constexpr DTypeSet kBytes = DType::kInt8 | DType::kUInt8;
  const bool is_supported =
      (a == output && b == output) ||
      (output == DType::kInt32 && kBytes.contains(a) && kBytes.contains(b)) ||
      (output == DType::kBFloat16 &&
       (a == output ? kBytes.contains(b) : b == output && kBytes.contains(a)));
  TR_CHECK(is_supported, kNotFound, "there is no kernel that multiplies {} by {} to give {}", a, b,
           output);
}

class MatMul final : public Kernel {
 public:
  enum Batching { kNone, kEqual, kBroadcast };

  MatMul(const Attrs& attrs, Batching batching)
      : batching_(batching),
        transpose_a_(attrs.Bool(batching == kNone ? "transpose_a" : "adj_x")),
        transpose_b_(attrs.Bool(batching == kNone ? "transpose_b" : "adj_y")) {
    if (attrs.Has("Tout")) CheckMixedTypes(attrs.Type("Ta"), attrs.Type("Tb"), attrs.Type("Tout"));
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape &a = c.shape(0), &b = c.shape(1);
    if (batching_ == kNone && (a.rank() != 2 || b.rank() != 2)) {
      WithRank(a, 2, "the first operand");
      WithRank(b, 2, "the second operand");
    } else if (batching_ != kNone) {
      RequireRankAtLeast(a, 2, "the first operand");
      RequireRankAtLeast(b, 2, "the second operand");
    }
    CheckDepths(a, Depth(a), b, b[transpose_b_ ? -1 : -2]);
    if (batching_ == kNone) return c.set_shape(0, {Rows(a), Columns(b)});
    const Shape a_batch = a.Slice(0, a.rank() - 2), b_batch = b.Slice(0, b.rank() - 2);
    Shape output = batching_ == kEqual ? MergeShapes(a_batch, b_batch, "the operands' batches")
                                       : BroadcastShapes(a_batch, b_batch);
    c.set_shape(0, output.Append(Rows(a)).Append(Columns(b)));
  }

  void Prepare(PrepareContext& c) const override {
    ProductParams& params = c.MakeParams<ProductParams>();
    if (c.constant(1)) params.packed_b = PackIfConstant(c, Product(c), 1);
  }

  void Run(RunContext& c) const override {
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const GemmShape shape = Product(c);
    ComputeWide(c.input(0), c.input(1), output, [&](const Tensor& a, const Tensor& b, Tensor& y) {
      if (batching_ != kNone && kComplexTypes.contains(y.dtype())) {
        Multiply(shape, transpose_a_ ? Conjugated(a) : a, transpose_b_ ? Conjugated(b) : b, y);
      } else {
        Multiply(shape, a, b, y, c.params<ProductParams>().packed_b);
      }
    });
  }

 private:
  int64_t Rows(const Shape& a) const { return a[transpose_a_ ? -1 : -2]; }
  int64_t Depth(const Shape& a) const { return a[transpose_a_ ? -2 : -1]; }
  int64_t Columns(const Shape& b) const { return b[transpose_b_ ? -2 : -1]; }

  GemmShape Product(const KernelContext& c) const {
    const Shape &a = c.shape(0), &b = c.shape(1), &output = c.output_shape(0);
    GemmShape shape = DenseProduct(Rows(a), Columns(b), Depth(a), transpose_a_, transpose_b_);
    if (output.rank() == 2) return shape;

    const Dims a_strides = a.Strides(), b_strides = b.Strides(), c_strides = output.Strides();
    const auto stride = [](const Shape& operand, const Dims& strides, int axis) -> int64_t {
      return operand.rank() + axis < 0 || operand[axis] == 1 ? 0 : strides[operand.rank() + axis];
    };
    for (int axis = -output.rank(); axis < -2; ++axis) {
      AppendBatchAxis(shape, {output[axis], stride(a, a_strides, axis), stride(b, b_strides, axis),
                              stride(output, c_strides, axis)});
    }
    // Neighbouring matrices that share their B make one tall matrix.
    if (!shape.batch.empty() && shape.batch.back().b == 0 && !transpose_a_) {
      shape.m *= shape.batch.back().size;
      shape.batch.pop_back();
    }
    return shape;
  }

  Batching batching_;
  bool transpose_a_;
  bool transpose_b_;
};

class Dense final : public Kernel {
 public:
  explicit Dense(const Attrs& attrs) : tail_(attrs), transpose_b_(attrs.Bool("transpose_b")) {}

  void InferShapes(ShapeContext& c) const override {
    Shape output = c.shape(0);
    RequireRankAtLeast(output, 2, "the input");
    const Shape weights = WithRank(c.shape(1), 2, "the weights");
    CheckDepths(output, output[-1], weights, weights[transpose_b_ ? 1 : 0]);
    c.set_shape(0, output.Set(output.rank() - 1, weights[transpose_b_ ? 0 : 1]));
    tail_.CheckShapes(c);
  }

  void Prepare(PrepareContext& c) const override {
    Params& params = c.MakeParams<Params>();
    params.rows = c.shape(0).Product(0, c.shape(0).rank() - 1);
    params.packed_b = PackIfConstant(c, Product(c, params.rows), 1, tail_.scale_input());
  }

  void Run(RunContext& c) const override {
    const Params& params = c.params<Params>();
    simd::Gemm(Product(c, params.rows), {.a = c.input(0).data<float>(),
                                         .b = c.input(1).data<float>(),
                                         .c = c.output(0).data<float>(),
                                         .packed_b = params.packed_b,
                                         .epilogue = tail_.Bind(c)});
  }

 private:
  struct Params : ProductParams {
    int64_t rows;
  };

  GemmShape Product(const KernelContext& c, int64_t rows) const {
    return DenseProduct(rows, c.output_shape(0)[-1], c.shape(0)[-1], false, transpose_b_);
  }

  FusedTail tail_;
  bool transpose_b_;
};

}  // namespace

#define TR_ADJOINT_ATTRS "adj_x = false, adj_y = false, grad_x = false, grad_y = false"

OpTable MatMulOps() {
  static constexpr std::string_view kBatched = "(x: T, y: T) -> (output: T)";
  static constexpr OpDef kOps[] = {
      {"MatMul", "(a: T, b: T) -> (product: T)",
       "transpose_a = false, transpose_b = false, "
       "T: {floating, complex, index, uint8, uint16, uint32, uint64}, "
       "grad_a = false, grad_b = false",
       Make<MatMul, MatMul::kNone>},
      {"BatchMatMul", kBatched, "T: {floating, complex, index}, " TR_ADJOINT_ATTRS,
       Make<MatMul, MatMul::kEqual>},
      {"BatchMatMulV2", kBatched,
       "T: {floating, complex, index, int16, uint8, uint16, uint32, uint64}, " TR_ADJOINT_ATTRS,
       Make<MatMul, MatMul::kBroadcast>},
      {"BatchMatMulV3", "(x: Ta, y: Tb) -> (output: Tout)",
       "Ta: {floating, complex, index, int16, int8, uint8}, "
       "Tb: {floating, complex, index, int16, int8, uint8}, "
       "Tout: {floating, complex, index, int16}, " TR_ADJOINT_ATTRS,
       Make<MatMul, MatMul::kBroadcast>},
      {"_Dense", "(input: float32, weights: float32, " TR_FUSED_SIGNATURE_TAIL,
       "transpose_b = false, " TR_FUSED_ATTRS_TAIL, Make<Dense>},
  };
  return kOps;
}

}  // namespace tailrace
