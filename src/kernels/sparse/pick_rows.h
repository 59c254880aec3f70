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
  if (count == 1 && source.dtype() == DType::kInt64) {  // What tables mostly store.
    target.data<int64_t>()[to] = source.data<int64_t>()[from];
    return;
  }
  CopyElements(source.dtype(), source.bytes() + from * size, target.bytes() + to * size, count);
}

}  // namespace tailrace
