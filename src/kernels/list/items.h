// Between one tensor and a sequence of items, for tensor lists and tensor arrays alike.
// An unallocated item is one that was never set, and stands for zeros.
#pragma once

#include <span>
#include <vector>

#include "op/kernel.h"

namespace tailrace {

// Sets output 0 to the items along a new first axis. `item_shape` is what is known of them already.
void StackItems(RunContext& c, std::span<const Tensor> items, const Shape& item_shape);

// Sets output 0 to the items joined along their first axis, and output 1 to `lengths`, which gives
// each item's first dimension. `row_shape` is what is known of their other dimensions.
void ConcatItems(RunContext& c, std::span<const Tensor> items, std::span<const int64_t> lengths,
                 const Shape& row_shape);

// Consecutive runs of rows, which share the tensor's elements.
std::vector<Tensor> SplitItems(const Tensor& tensor, std::span<const int64_t> lengths);

// All that `shape` and the items that are set say about a shape they have in common.
Shape RefineByItems(Shape shape, std::span<const Tensor> items);

// Fails unless the shape is fully known.
const Shape& RequireKnownItemShape(const Shape& shape);

// The shape without its first axis, which must exist.
Shape RowShape(const Shape& shape, std::string_view what);

// Checks that `indices` has one index for each row of `rows`.
void CheckScatterShapes(const Shape& rows, const Shape& indices);

}  // namespace tailrace
