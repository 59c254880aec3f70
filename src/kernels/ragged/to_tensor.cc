// Pads or crops a ragged tensor to a dense one.

#include <string>
#include <vector>

#include "kernels/array/region.h"
#include "kernels/kernel_support.h"
#include "kernels/ragged/row_splits.h"
#include "kernels/sparse/pick_rows.h"

namespace tailrace {
namespace {

// How one ragged dimension divides its items among rows: by splits, or by each item's row.
class Partition {
 public:
  Partition(const Tensor& tensor, bool is_splits)
      : tensor_(AsInt64(tensor)), is_splits_(is_splits) {
    if (is_splits) RequireSortedSplits(tensor_.span<int64_t>(), "row_splits");
  }

  int64_t item_count() const {
    return is_splits_ ? tensor_.span<int64_t>().back() : tensor_.size();
  }

  // Calls visit(row, first item, count) for each run of items in one row.
  template <class Visit>
  void ForEachRun(const Visit& visit) const {
    const std::span<const int64_t> values = tensor_.span<int64_t>();
    const int64_t size = std::ssize(values);
    if (is_splits_) {
      for (int64_t row = 0; row + 1 < size; ++row) {
        visit(row, values[row], values[row + 1] - values[row]);
      }
      return;
    }
    for (int64_t begin = 0, end = 0; begin < size; begin = end) {
      while (end < size && values[end] == values[begin]) ++end;
      visit(values[begin], begin, end - begin);
    }
  }

  int64_t LongestRun() const {
    int64_t longest = 0;
    ForEachRun([&](int64_t, int64_t, int64_t count) { longest = std::max(longest, count); });
    return longest;
  }

 private:
  Tensor tensor_;
  bool is_splits_;
};

class RaggedToTensor final : public Kernel {
 public:
  explicit RaggedToTensor(const Attrs& attrs) {
    const std::vector<std::string>& types = attrs.Strings("row_partition_types");
    TR_REQUIRE(std::ssize(types) == attrs.Int("num_row_partition_tensors"),
               "there are {} row_partition_types for {} tensors", types.size(),
               attrs.Int("num_row_partition_tensors"));
    has_row_count_ = types[0] == "FIRST_DIM_SIZE";
    for (size_t i = has_row_count_; i < types.size(); ++i) {
      TR_REQUIRE(types[i] == "ROW_SPLITS" || (i > 0 && types[i] == "VALUE_ROWIDS"),
                 "row partition {} cannot have the type {}", i, Quote(types[i]));
      is_splits_.push_back(types[i] == "ROW_SPLITS");
    }
    TR_REQUIRE(levels() > 0, "FIRST_DIM_SIZE must be followed by a row partition");
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape &values = c.shape(kValues), &fallback = c.shape(kDefault);
    RequireRankAtLeast(values, 1, "the values");
    const Shape element = values.Slice(1);
    TR_REQUIRE(BroadcastShapes(element, fallback).IsCompatibleWith(element),
               "default_value has shape {}, which does not broadcast to {}", fallback, element);
    if (has_row_count_) RequireScalar(c.shape(kPartitions), "the first dimension's size");
    for (int level = 0; level < levels(); ++level) {
      WithRank(c.shape(PartitionInput(level)), 1, "a row partition");
    }
    c.set_shape(0,
                MergeShapes(c.ShapeValue(kShape, true), Shape::OfRank(levels() + 1).Append(element),
                            "the wanted output and the ragged tensor"));
  }

  void Run(RunContext& c) const override {
    const int64_t rows =
        has_row_count_ ? c.input(kPartitions).AsInteger() : c.input(kPartitions).size() - 1;
    std::vector<Partition> partitions;
    Shape shape = c.output_shape(0);
    for (int level = 0; level < levels(); ++level) {
      partitions.emplace_back(c.input(PartitionInput(level)), is_splits_[level]);
      if (shape[level + 1] < 0) shape.Set(level + 1, partitions.back().LongestRun());
    }
    TR_REQUIRE(rows >= 0, "the first dimension's size is {}", rows);
    if (shape[0] < 0) shape.Set(0, rows);
    Tensor& output = c.AllocateOutput(0, shape);
    if (output.size() == 0) return;
    Region(c.input(kDefault)).BroadcastTo(shape.dims()).CopyTo(output);
    Scatter(partitions, rows, c.input(kValues), output);
  }

 private:
  enum { kShape, kValues, kDefault, kPartitions };

  int levels() const { return static_cast<int>(is_splits_.size()); }
  int PartitionInput(int level) const { return kPartitions + has_row_count_ + level; }

  void Scatter(const std::vector<Partition>& partitions, int64_t rows, const Tensor& values,
               Tensor& output) const {
    const Dims strides = output.shape().Strides();
    // Where each row of the current level starts in the output, or -1 if it is cropped away.
    Tensor starts(DType::kInt64, {std::min(rows, output.dim(0))});
    for (int64_t row = 0; row < starts.size(); ++row)
      starts.data<int64_t>()[row] = row * strides[0];
    for (int level = 0; level < levels(); ++level) {
      const int64_t* start = starts.data<int64_t>();
      const bool is_last = level + 1 == levels();
      const int64_t stride = strides[level + 1], room = output.dim(level + 1);
      const int64_t items = partitions[level].item_count();
      TR_REQUIRE(!is_last || items <= values.dim(0),
                 "the partition has {} items, but there are {} values", items, values.dim(0));
      Tensor item_starts(DType::kInt64, {is_last ? 0 : items});
      int64_t* item_start = item_starts.data<int64_t>();
      std::fill_n(item_start, item_starts.size(), -1);
      partitions[level].ForEachRun([&](int64_t row, int64_t first, int64_t count) {
        TR_REQUIRE(InRange(row, rows), "row {} is not in [0, {})", row, rows);
        if (row >= starts.size() || start[row] < 0) return;
        count = std::min(count, room);
        if (is_last) return CopyRun(values, first * stride, output, start[row], count * stride);
        for (int64_t i = 0; i < count; ++i) item_start[first + i] = start[row] + i * stride;
      });
      starts = std::move(item_starts);
      rows = items;
    }
  }

  bool has_row_count_;
  SmallVector<bool, 8> is_splits_;
};

}  // namespace

OpTable RaggedToTensorOps() {
  static constexpr OpDef kOps[] = {
      {"RaggedTensorToTensor",
       "(shape: Tshape, values: T, default_value: T, "
       "row_partition_tensors: num_row_partition_tensors * Tindex) -> (result: T)",
       "T: type, Tindex: index, Tshape: index, num_row_partition_tensors: int >= 1, "
       "row_partition_types: list(string)",
       Make<RaggedToTensor>},
  };
  return kOps;
}

}  // namespace tailrace
