// Moves rows of elements of any dtype.
#pragma once

#include <cstdint>
#include <span>

#include "tensor/tensor.h"

namespace tailrace {

// Copies the rows of `width` elements that `rows` names from `source` to `target`, from its row
// `first` on. A negative row number takes the first row of `fallback` instead.
void PickRows(const Tensor& source, std::span<const int64_t> rows, int64_t width, Tensor& target,
              int64_t first = 0, const Tensor* fallback = nullptr);

// Copies `count` elements between tensors of one dtype.
inline void CopyRun(const Tensor& source, int64_t from, Tensor& target, int64_t to, int64_t count) {
  const size_t size = SizeOf(source.dtype());
  CopyElements(source.dtype(), source.bytes() + from * size, target.bytes() + to * size, count);
}

// Repeats the elements of `row` throughout `target`, whose size is a multiple of the row's.
void FillRows(const Tensor& row, Tensor& target);

}  // namespace tailrace
