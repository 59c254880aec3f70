// Ops that deal a tensor's rows out to several tensors, and merge them again.

#include "kernels/array/moves.h"
#include "kernels/array/region.h"
#include "kernels/indexing/rows.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

void PartitionShape(ShapeContext& c) {
  const Shape shape =
      ShapeAfterIndices(c.shape(0), c.shape(1), "partitions").Insert(0, kUnknownDim);
  for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, shape);
}

void RunPartition(RunContext& c) {
  const std::span<const int32_t> partitions = c.input(1).span<int32_t>();
  const int outputs = c.num_outputs();
  Dims counts(outputs);
  for (const int32_t& partition : partitions) {
    TR_REQUIRE(InRange(partition, outputs), "a partition is {}, but must be in [0, {})", partition,
               outputs);
    ++counts[partition];
  }
  Shape shape = c.output_shape(0);
  SmallVector<std::byte*, 8> ends(outputs);
  for (int i = 0; i < outputs; ++i) ends[i] = c.AllocateOutput(i, shape.Set(0, counts[i])).bytes();
  const Tensor& data = c.input(0);
  if (data.size() == 0) return;
  const int64_t bytes = data.byte_size() / partitions.size();
  DispatchMove(data.dtype(), bytes, [&data, partitions, bytes, end = ends.data()](auto move) {
    const std::byte* row = data.bytes();
    for (const int32_t partition : partitions) {
      move(row, std::exchange(end[partition], end[partition] + bytes));
      row += bytes;
    }
  });
}

void StitchShape(ShapeContext& c) {
  const int count = c.num_inputs() / 2;
  Shape row = Shape::Unknown();
  int64_t rows = 0;
  bool has_all_indices = true;
  for (int i = 0; i < count; ++i) {
    row = MergeShapes(row, ShapeAfterIndices(c.shape(count + i), c.shape(i), "its indices"),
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
  Region(output).Fill(nullptr);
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
