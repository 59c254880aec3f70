// Strided matrix products of any dtype, behind MatMul, BatchMatMul and Einsum.
#pragma once

#include "op/kernel.h"
#include "simd/gemm.h"

namespace tailrace {

inline constexpr DTypeSet kProductTypes = kNumberTypes - DType::kInt8;

// What Prepare leaves for the Run of a product.
struct ProductParams {
  const simd::PackedMatrices* packed_b = nullptr;
};

// Adds an inner axis to a batch, merging it with the last one where the strides allow.
void AppendBatchAxis(simd::GemmShape& shape, simd::BatchAxis axis);

// Packs input `b` if it is a constant float32 and one matrix serves the whole batch; else null.
// `scale` is the index of an input that scales its columns, or -1.
const simd::PackedMatrices* PackIfConstant(PrepareContext& c, const simd::GemmShape& shape, int b,
                                           int scale = -1);

// The three tensors have one dtype, which is float32 if `packed_b` is given, and not a half type.
void Multiply(const simd::GemmShape& shape, const Tensor& a, const Tensor& b, Tensor& c,
              const simd::PackedMatrices* packed_b = nullptr);

// Calls compute(a, b, result) on tensors of the output's dtype, or of float32 for a half type.
void ComputeWide(const Tensor& a, const Tensor& b, Tensor& output,
                 FunctionRef<void(const Tensor& a, const Tensor& b, Tensor& result)> compute);

}  // namespace tailrace
