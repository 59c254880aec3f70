// Row splits: row i of a ragged dimension holds the items [splits[i], splits[i + 1]).
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/math/cast.h"
#include "op/kernel.h"

namespace tailrace {

// An int32 or int64 tensor as int64. An int64 one is shared, not copied.
inline Tensor AsInt64(const Tensor& indices) { return CastTensor(indices, DType::kInt64); }

// Sets a vector output of dtype int32 or int64. Fails if a value does not fit.
void SetIndexOutput(RunContext& c, int output, std::span<const int64_t> values);

// Fails unless there is at least one split, the first is not negative and none decreases.
void RequireSortedSplits(std::span<const int64_t> splits, std::string_view what);
// As above, and the splits must also run from 0 to `item_count`.
void RequireExactSplits(std::span<const int64_t> splits, int64_t item_count, std::string_view what);

// For an op whose first inputs are `levels` splits and then the values: how many items the splits
// in input `level` divide.
int64_t CountItems(const RunContext& c, int level, int levels);

int64_t LongestRow(std::span<const int64_t> splits);

// The splits that make dimension `axis` of a dense shape a ragged one.
std::vector<int64_t> UniformSplits(const Shape& shape, int axis);

}  // namespace tailrace
