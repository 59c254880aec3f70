// A sparse tensor is three: indices [count, rank], values [count] and a dense shape [rank].
#pragma once

#include <cstdint>

#include "tensor/tensor.h"

namespace tailrace {

// Either may be unknown.
struct SparseDims {
  int64_t count;
  int64_t rank;
};

// Checks that the shapes of the three parts agree.
SparseDims MergeSparseDims(const Shape& indices, const Shape& values, const Shape& dense_shape);

// Fails on a negative dimension, or on more elements than int64 counts.
Shape ReadDenseShape(const Tensor& dense_shape);

}  // namespace tailrace
