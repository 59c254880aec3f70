// Sums of products over strided axes: what an Einsum is once its labels are resolved.
#pragma once

#include <optional>

#include "base/small_vector.h"
#include "simd/gemm.h"
#include "tensor/tensor.h"

namespace tailrace {

// One index of c[...] = sum of a[...] * b[...]. Its size is 2 or more, and its stride is 0 in the
// tensors that lack it. Axes that C lacks are summed over.
struct ContractionAxis {
  int64_t size = 1;
  int64_t a = 0;
  int64_t b = 0;
  int64_t c = 0;
};
using ContractionAxes = SmallVector<ContractionAxis, 8>;

// A contraction as matrix products that read and write the tensors where they lie.
struct DirectProduct {
  simd::GemmShape shape;
  // Whether the contraction's B is the product's A.
  bool swaps_operands;
};
// Null if the operands are better copied first.
std::optional<DirectProduct> AsDirectProduct(ContractionAxes axes);

// In both, the tensors have one dtype that Multiply takes, and elements of C that the axes do not
// reach are left as they are.
void Contract(const ContractionAxes& axes, const Tensor& a, const Tensor& b, Tensor& c);
// The same with no B.
void Contract(const ContractionAxes& axes, const Tensor& a, Tensor& c);

}  // namespace tailrace
