#include "kernels/matmul/product.h"

#include "kernels/kernel_support.h"
#include "kernels/math/cast.h"
#include "simd/generic_gemm.h"

namespace tailrace {
namespace {

using simd::BatchAxis;
using simd::GemmShape;

simd::GemmElement ElementOf(DType dtype) {
  using enum simd::GemmElement;
  if (dtype == DType::kFloat64) return kFloat64;
  if (kComplexTypes.contains(dtype)) return dtype == DType::kComplex64 ? kComplex64 : kComplex128;
  const size_t size = SizeOf(dtype);
  return size == 1 ? kInt8 : size == 2 ? kInt16 : size == 4 ? kInt32 : kInt64;
}

}  // namespace

void AppendBatchAxis(GemmShape& shape, BatchAxis axis) {
  if (axis.size == 1) return;
  if (!shape.batch.empty()) {
    const BatchAxis outer = shape.batch.back();
    if (outer.a == axis.a * axis.size && outer.b == axis.b * axis.size &&
        outer.c == axis.c * axis.size) {
      axis.size *= outer.size;
      shape.batch.pop_back();
    }
  }
  shape.batch.push_back(axis);
}

const simd::PackedMatrices* PackIfConstant(PrepareContext& c, const GemmShape& shape, int b,
                                           int scale) {
  const Tensor* weights = c.constant(b);
  if (!weights || weights->dtype() != DType::kFloat32 || weights->size() == 0) return nullptr;
  if ((scale >= 0 && !c.constant(scale)) || !simd::GainsFromPacking(shape)) return nullptr;
  for (const BatchAxis& axis : shape.batch) {
    if (axis.b != 0) return nullptr;
  }
  GemmShape matrix = shape;
  matrix.batch.clear();
  auto layout = static_cast<uint64_t>(simd::ActiveIsa());
  for (int64_t value : {shape.k, shape.n, shape.b_row_stride, shape.b_column_stride}) {
    layout = HashCombine(HashCombine(layout, 1), value);
  }
  const int inputs[] = {b, scale};
  return c.Packed<simd::PackedMatrices>(std::span(inputs, scale < 0 ? 1 : 2), layout, [&] {
    return simd::PackedMatrices(matrix, weights->data<float>(),
                                scale < 0 ? nullptr : c.constant(scale)->data<float>());
  });
}

void Multiply(const GemmShape& shape, const Tensor& a, const Tensor& b, Tensor& c,
              const simd::PackedMatrices* packed_b) {
  if (c.dtype() == DType::kFloat32) {
    return simd::Gemm(shape, {a.data<float>(), b.data<float>(), c.data<float>(), packed_b});
  }
  simd::GenericGemm(ElementOf(c.dtype()), shape, a.bytes(), b.bytes(), c.bytes());
}

void ComputeWide(const Tensor& a, const Tensor& b, Tensor& output,
                 FunctionRef<void(const Tensor&, const Tensor&, Tensor&)> compute) {
  const DType wide = WideType(output.dtype());
  if (a.dtype() == wide && b.dtype() == wide) return compute(a, b, output);
  ComputeAs(wide, output,
            [&](Tensor& result) { compute(CastTensor(a, wide), CastTensor(b, wide), result); });
}

}  // namespace tailrace
