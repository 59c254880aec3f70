#include "kernels/list/items.h"

#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// `start(i)` is the element of `output` at which item i begins, for i up to the count itself.
void FillFromItems(Tensor& output, std::span<const Tensor> items,
                   FunctionRef<int64_t(int64_t)> start) {
  if (output.size() == 0) return;
  const DType dtype = output.dtype();
  const double cycles = 10 + 0.1 * output.byte_size() / items.size();
  ParallelFor(items.size(), cycles, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin, at = start(begin); i < end; ++i) {
      const int64_t count = start(i + 1) - at;
      std::byte* to = output.bytes() + at * SizeOf(dtype);
      if (items[i].is_allocated()) {
        CopyElements(dtype, items[i].bytes(), to, count);
      } else {
        ZeroElements(dtype, to, count);
      }
      at += count;
    }
  });
}

}  // namespace

void StackItems(RunContext& c, std::span<const Tensor> items, const Shape& item_shape) {
  Shape shape = RequireKnownItemShape(RefineByItems(item_shape, items));
  const int64_t item_size = shape.num_elements();
  Tensor& output = c.AllocateOutput(0, shape.Insert(0, items.size()));
  FillFromItems(output, items, [&](int64_t i) { return i * item_size; });
}

void ConcatItems(RunContext& c, std::span<const Tensor> items, std::span<const int64_t> lengths,
                 const Shape& row_shape) {
  Shape shape = row_shape;
  std::vector<int64_t> first_rows = {0};
  for (size_t i = 0; i < items.size(); ++i) {
    first_rows.push_back(CheckedAdd(first_rows.back(), lengths[i]));
    if (!items[i].is_allocated()) continue;
    shape = MergeShapes(shape, RowShape(items[i].shape(), "an item to concatenate"),
                        "the rows of all items");
  }
  const int64_t row_size = RequireKnownItemShape(shape).num_elements();
  Tensor& output = c.AllocateOutput(0, shape.Insert(0, first_rows.back()));
  FillFromItems(output, items, [&](int64_t i) { return first_rows[i] * row_size; });
  c.set_output(1, Tensor::Vector(lengths));
}

std::vector<Tensor> SplitItems(const Tensor& tensor, std::span<const int64_t> lengths) {
  std::vector<Tensor> items;
  items.reserve(lengths.size());
  int64_t row = 0;
  for (int64_t length : lengths) {
    TR_REQUIRE(length >= 0 && length <= tensor.dim(0) - row,
               "a length of {} does not fit at row {} of {}", length, row, tensor);
    items.push_back(tensor.Rows(row, row + length));
    row += length;
  }
  TR_REQUIRE(row == tensor.dim(0), "the lengths add up to {}, but the tensor is {}", row, tensor);
  return items;
}

Shape RefineByItems(Shape shape, std::span<const Tensor> items) {
  for (const Tensor& item : items) {
    if (item.is_allocated() && item.shape() != shape) {
      shape = MergeShapes(shape, item.shape(), "all items");
    }
  }
  return shape;
}

const Shape& RequireKnownItemShape(const Shape& shape) {
  TR_REQUIRE(shape.is_known(),
             "no item that was set gives a shape, so the element shape must be fully known, but "
             "it is {}",
             shape);
  return shape;
}

Shape RowShape(const Shape& shape, std::string_view what) {
  RequireRankAtLeast(shape, 1, what);
  return shape.Slice(1);
}

void CheckScatterShapes(const Shape& rows, const Shape& indices) {
  RequireRankAtLeast(rows, 1, "the tensor to scatter");
  MergeDims(rows[0], WithRank(indices, 1, "indices")[0], "the numbers of rows and of indices");
}

}  // namespace tailrace
