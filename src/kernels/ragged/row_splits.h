// Row splits: row i of a ragged dimension holds the items [splits[i], splits[i + 1]).
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "op/kernel.h"

namespace tailrace {

// An int32 or int64 tensor as int64. An int64 one is shared, not copied.
Tensor AsInt64(const Tensor& indices);

// Sets a vector output of dtype int32 or int64. Fails if a value does not fit.
void SetIndexOutput(RunContext& c, int output, std::span<const int64_t> values);

// Fails unless there is at least one split, the first is not negative and none decreases.
void RequireSortedSplits(std::span<const int64_t> splits, std::string_view what);
// As above, and the splits must also run from 0 to `item_count`.
void RequireExactSplits(std::span<const int64_t> splits, int64_t item_count, std::string_view what);

}  // namespace tailrace
