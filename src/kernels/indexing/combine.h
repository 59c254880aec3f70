// The arithmetic scatter behind scatters, segment reductions and counts.
#pragma once

#include <cstdint>

#include "kernels/indexing/rows.h"
#include "tensor/tensor.h"

namespace tailrace {

// A NaN that arrives is ignored by kMin and kMax, and is the result of kMinOrNan and kMaxOrNan.
enum class Combiner { kReplace, kAdd, kSubtract, kMultiply, kMin, kMax, kMinOrNan, kMaxOrNan };

// Which rows to combine: to[targets[i]] with from[sources[i]], in order of i.
struct RowPairs {
  // A negative target is skipped.
  Rows targets;
  // Null stands for 0, 1, 2...
  const int64_t* sources = nullptr;
  bool targets_are_sorted = false;
};

// `from` may be one element, which then stands for all. Sums of a half type may go to float32;
// otherwise the dtypes are the same.
void CombineRows(Combiner combiner, const Tensor& from, const RowPairs& pairs, int64_t row_size,
                 Tensor& to);

}  // namespace tailrace
