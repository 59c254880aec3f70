// Conversion between dtypes.
#pragma once

#include <cstdint>

#include "tensor/tensor.h"

namespace tailrace {

// As the Cast op does it. If the dtype is the tensor's own, the result shares its elements. Fails
// with UNIMPLEMENTED unless both dtypes are numbers or bool.
Tensor CastTensor(const Tensor& tensor, DType dtype);
// Into an allocated tensor of the same shape.
void CastInto(const Tensor& from, Tensor& to);

// The dtype that arithmetic is done in: float32 for the half types.
constexpr DType WideType(DType dtype) {
  return kHalfTypes.contains(dtype) ? DType::kFloat32 : dtype;
}
inline Tensor Widened(const Tensor& tensor) { return CastTensor(tensor, WideType(tensor.dtype())); }

// The integer dtype that holds a quantized one; any other dtype is its own.
DType StorageType(DType dtype);

// Calls fill(wide) with `output`, or with a tensor of `dtype` that is then converted into it.
template <class Fill>
void ComputeAs(DType dtype, Tensor& output, const Fill& fill) {
  if (dtype == output.dtype()) return fill(output);
  Tensor wide(dtype, output.shape());
  fill(wide);
  CastInto(wide, output);
}

// `dtype` is one of the half types.
void HalvesToFloats(DType dtype, const void* from, float* to, int64_t count);
void FloatsToHalves(DType dtype, const float* from, void* to, int64_t count);

}  // namespace tailrace
