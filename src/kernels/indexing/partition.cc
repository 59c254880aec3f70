// Ops that deal a tensor's rows out to several tensors, and merge them again.

#include "kernels/array/window.h"
#include "kernels/indexing/rows.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

void PartitionShape(ShapeContext& c) {
  const Shape shape = RowShape(c.shape(0), c.shape(1), "partitions").Insert(0, kUnknownDim);
  for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, shape);
}

void RunPartition(RunContext& c) {
  const RowList partitions(c.input(1));
  partitions.RequireBelow(c.num_outputs(), "partitions");
  // A counting sort. Each cursor moves from its partition's start to its end.
  Dims cursors(c.num_outputs() + 1);
  for (const int64_t partition : partitions) ++cursors[partition + 1];
  for (int i = 0; i < c.num_outputs(); ++i) cursors[i + 1] += cursors[i];
  const RowList sorted(partitions.size());
  for (int64_t row = 0; row < partitions.size(); ++row) sorted[cursors[partitions[row]]++] = row;

  Shape shape = c.output_shape(0);
  const int64_t row_size = shape.Product(1, shape.rank());
  for (int i = 0; i < c.num_outputs(); ++i) {
    const Rows rows(sorted.begin() + (i > 0 ? cursors[i - 1] : 0), sorted.begin() + cursors[i]);
    GatherRows(c.input(0), rows, row_size, c.AllocateOutput(i, shape.Set(0, std::ssize(rows))));
  }
}

void StitchShape(ShapeContext& c) {
  const int count = c.num_inputs() / 2;
  Shape row = Shape::Unknown();
  int64_t rows = 0;
  bool has_all_indices = true;
  for (int i = 0; i < count; ++i) {
    row = MergeShapes(row, RowShape(c.shape(count + i), c.shape(i), "its indices"),
                      "the rows of all the data");
    const Tensor* indices = c.value(i);
    has_all_indices &= indices != nullptr;
    if (!indices) continue;
    for (const int32_t index : indices->span<int32_t>()) {
      TR_REQUIRE(index >= 0, "indices must not be negative, but one is {}", index);
      rows = std::max(rows, index + int64_t{1});
    }
  }
  c.set_shape(0, row.Insert(0, has_all_indices ? rows : kUnknownDim));
}

void RunStitch(RunContext& c) {
  Tensor& output = c.output(0);
  Window(output).Fill(nullptr);
  const int count = c.num_inputs() / 2;
  const int64_t row_size = output.shape().Product(1, output.rank());
  for (int i = 0; i < count; ++i) {
    ScatterRows(c.input(count + i), row_size, RowList(c.input(i)), row_size, output);
  }
}

constexpr std::string_view kStitch = "(indices: N * int32, data: N * T) -> (merged: T)";

}  // namespace

OpTable PartitionOps() {
  static constexpr OpDef kOps[] = {
      {"DynamicPartition", "(data: T, partitions: int32) -> (outputs: num_partitions * T)",
       "num_partitions: int >= 1, T: type", MakeFrom<PartitionShape, RunPartition>},
      {"DynamicStitch", kStitch, "N: int >= 1, T: type", MakeFrom<StitchShape, RunStitch>},
      {"ParallelDynamicStitch", kStitch, "N: int >= 1, T: type", MakeFrom<StitchShape, RunStitch>},
  };
  return kOps;
}

}  // namespace tailrace
