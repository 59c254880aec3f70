#include "kernels/ragged/row_splits.h"

namespace tailrace {

void SetIndexOutput(RunContext& c, int output, std::span<const int64_t> values) {
  c.set_output(output, Tensor::OfIntegers(c.output_dtype(output),
                                          {static_cast<int64_t>(values.size())}, values));
}

void RequireSortedSplits(std::span<const int64_t> splits, std::string_view what) {
  TR_REQUIRE(!splits.empty(), "{} must not be empty", what);
  TR_REQUIRE(splits[0] >= 0, "{} must not be negative, but start at {}", what, splits[0]);
  for (size_t i = 1; i < splits.size(); ++i) {
    TR_REQUIRE(splits[i - 1] <= splits[i], "{} must be sorted, but {} follows {} at index {}", what,
               splits[i], splits[i - 1], i);
  }
}

void RequireExactSplits(std::span<const int64_t> splits, int64_t item_count,
                        std::string_view what) {
  RequireSortedSplits(splits, what);
  TR_REQUIRE(splits.front() == 0 && splits.back() == item_count,
             "{} must run from 0 to {}, but run from {} to {}", what, item_count, splits.front(),
             splits.back());
}

int64_t CountItems(const RunContext& c, int level, int levels) {
  return c.input(level + 1).dim(0) - (level + 1 < levels ? 1 : 0);
}

int64_t LongestRow(std::span<const int64_t> splits) {
  int64_t longest = 0;
  for (size_t i = 1; i < splits.size(); ++i) longest = std::max(longest, splits[i] - splits[i - 1]);
  return longest;
}

std::vector<int64_t> UniformSplits(const Shape& shape, int axis) {
  std::vector<int64_t> splits(shape.Product(0, axis) + size_t{1});
  for (size_t row = 1; row < splits.size(); ++row) splits[row] = splits[row - 1] + shape[axis];
  return splits;
}

}  // namespace tailrace
