// Ops that move the entries of sparse tensors.

#include <numeric>
#include <vector>

#include "kernels/kernel_support.h"
#include "kernels/sparse/pick_rows.h"
#include "kernels/sparse/sparse_tensor.h"

namespace tailrace {
namespace {

// Sets outputs 0 and 1 to the entries that `order` names.
void PickEntries(RunContext& c, const Tensor& indices, const Tensor& values,
                 std::span<const int64_t> order) {
  const int64_t count = std::ssize(order), rank = indices.dim(1);
  PickRows(indices, order, rank, c.AllocateOutput(0, {count, rank}));
  PickRows(values, order, 1, c.AllocateOutput(1, {count}));
}

// Sets outputs 0 and 1 to the entries in row-major order. Equal indices keep their order.
void SetSortedEntries(RunContext& c, const Tensor& indices, const Tensor& values) {
  const int64_t count = indices.dim(0), rank = indices.dim(1);
  const int64_t* index = indices.data<int64_t>();
  bool is_sorted = true;
  for (const int64_t* at = index + rank; is_sorted && at < index + count * rank; at += rank) {
    is_sorted = !std::lexicographical_compare(at, at + rank, at - rank, at);
  }
  if (is_sorted) {
    c.set_output(0, indices);
    c.set_output(1, values);
    return;
  }
  // A radix sort, from the last axis's lowest digit up, over the range that each axis really has.
  constexpr int kDigitBits = 8;
  constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;
  struct Item {
    uint64_t key;
    int64_t entry;
  };
  std::vector<Item> items(count), spare(count);
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t axis = rank - 1; axis >= 0; --axis) {
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (int64_t i = 0; i < count; ++i) {
      low = std::min(low, index[i * rank + axis]);
      high = std::max(high, index[i * rank + axis]);
    }
    for (int64_t i = 0; i < count; ++i) {
      items[i] = {static_cast<uint64_t>(index[order[i] * rank + axis] - low), order[i]};
    }
    const uint64_t range = high - low;
    for (int shift = 0; shift < 64 && range >> shift != 0; shift += kDigitBits) {
      int64_t starts[kDigitMask + 2] = {};
      for (const Item& item : items) ++starts[(item.key >> shift & kDigitMask) + 1];
      std::partial_sum(std::begin(starts), std::end(starts), starts);
      for (const Item& item : items) spare[starts[item.key >> shift & kDigitMask]++] = item;
      items.swap(spare);
    }
    for (int64_t i = 0; i < count; ++i) order[i] = items[i].entry;
  }
  PickEntries(c, indices, values, order);
}

void SetSparseShapes(ShapeContext& c, SparseDims dims) {
  c.set_shape(0, {dims.count, dims.rank});
  c.set_shape(1, {dims.count});
  if (c.num_outputs() == 3) c.set_shape(2, {dims.rank});
}

void ReorderShape(ShapeContext& c) {
  SetSparseShapes(c, MergeSparseDims(c.shape(0), c.shape(1), c.shape(2)));
}

void RunReorder(RunContext& c) { SetSortedEntries(c, c.input(0), c.input(1)); }

void ConcatShape(ShapeContext& c) {
  const int n = c.num_inputs() / 3;
  SparseDims joined = {0, kUnknownDim};
  for (int i = 0; i < n; ++i) {
    const SparseDims part = MergeSparseDims(c.shape(i), c.shape(n + i), c.shape(2 * n + i));
    joined = {AddDims(joined.count, part.count), MergeDims(joined.rank, part.rank, "the ranks")};
  }
  SetSparseShapes(c, joined);
}

void RunConcat(RunContext& c) {
  const int n = c.num_inputs() / 3;
  Shape joined = ReadDenseShape(c.input(2 * n));
  const int rank = joined.rank();
  const int axis = NormalizeAxis(c.attrs().Int("concat_dim"), rank, "concat_dim");
  joined.Set(axis, 0);
  Tensor indices(DType::kInt64, c.output_shape(0)), values(c.output_dtype(1), c.output_shape(1));
  for (int64_t i = 0, first = 0; i < n; ++i) {
    const Shape part = ReadDenseShape(c.input(2 * n + i));
    TR_REQUIRE(Shape(part).Set(axis, joined[axis]) == joined,
               "the dense shapes {} and {} may differ only in dimension {}",
               ReadDenseShape(c.input(2 * n)), part, axis);
    const int64_t count = c.input(n + i).size();
    CopyRun(c.input(i), 0, indices, first * rank, count * rank);
    CopyRun(c.input(n + i), 0, values, first, count);
    for (const int64_t end = first + count; first < end; ++first) {
      indices.data<int64_t>()[first * rank + axis] += joined[axis];
    }
    joined.Set(axis, CheckedAdd(joined[axis], part[axis]));
  }
  c.set_output(2, Tensor::Vector(joined.dims()));
  SetSortedEntries(c, indices, values);
}

void SliceShape(ShapeContext& c) {
  int64_t rank = MergeSparseDims(c.shape(0), c.shape(1), c.shape(2)).rank;
  rank = MergeDims(rank, WithRank(c.shape(3), 1, "start")[0], "the rank and the length of start");
  rank = MergeDims(rank, WithRank(c.shape(4), 1, "size")[0], "the rank and the length of size");
  SetSparseShapes(c, {kUnknownDim, rank});
}

void RunSlice(RunContext& c) {
  const Shape dense = ReadDenseShape(c.input(2));
  const int rank = dense.rank();
  const int64_t *start = c.input(3).data<int64_t>(), *size = c.input(4).data<int64_t>();
  for (int axis = 0; axis < rank; ++axis) {
    TR_REQUIRE(size[axis] >= 0, "the size {} is negative", size[axis]);
    const int64_t available = start[axis] < dense[axis] ? dense[axis] - start[axis] : 0;
    c.output(2).data<int64_t>()[axis] = std::min(size[axis], available);
  }
  std::vector<int64_t> kept;
  for (int64_t i = 0; i < c.input(1).size(); ++i) {
    const int64_t* index = c.input(0).data<int64_t>() + i * rank;
    int axis = 0;
    while (axis < rank && InRange(index[axis] - start[axis], size[axis])) ++axis;
    if (axis == rank) kept.push_back(i);
  }
  PickEntries(c, c.input(0), c.input(1), kept);
  int64_t* index = c.output(0).data<int64_t>();
  for (size_t i = 0; i < kept.size(); ++i) {
    for (int axis = 0; axis < rank; ++axis) *index++ -= start[axis];
  }
}

void ReshapeShape(ShapeContext& c) {
  const int64_t count = MergeSparseDims(c.shape(0), Shape::Unknown(), c.shape(1)).count;
  const int64_t rank = WithRank(c.shape(2), 1, "new_shape")[0];
  c.set_shape(0, {count, rank});
  c.set_shape(1, {rank});
}

// Fills in the one dimension that may be -1.
Shape ResolveShape(const Tensor& wanted, const Shape& old) {
  Tensor dims = wanted.Clone();
  const std::span<int64_t> dim = dims.span<int64_t>();
  const auto free = std::find(dim.begin(), dim.end(), -1);
  if (free != dim.end()) {
    *free = 1;
    const int64_t others = ReadDenseShape(dims).num_elements();
    TR_REQUIRE(others > 0, "-1 is ambiguous in the empty shape {}", wanted.span<int64_t>());
    *free = old.num_elements() / others;
  }
  Shape shape = ReadDenseShape(dims);
  TR_REQUIRE(shape.num_elements() == old.num_elements(), "cannot reshape {} to {}", old,
             wanted.span<int64_t>());
  return shape;
}

void RunReshape(RunContext& c) {
  const Shape from = ReadDenseShape(c.input(1)), to = ResolveShape(c.input(2), from);
  c.set_output(1, Tensor::Vector(to.dims()));
  if (from == to) return c.set_output(0, c.input(0));
  const int64_t count = c.input(0).dim(0);
  TR_REQUIRE(count == 0 || from.num_elements() > 0, "the empty shape {} cannot have {} entries",
             from, count);
  const Dims strides = to.Strides();
  const int64_t* old_index = c.input(0).data<int64_t>();
  int64_t* new_index = c.output(0).data<int64_t>();
  for (int64_t i = 0; i < count; ++i) {
    int64_t offset = 0;
    for (const int64_t dim : from.dims()) offset = offset * dim + *old_index++;
    for (const int64_t stride : strides) {
      *new_index = stride == 1 ? offset : offset / stride;
      offset -= *new_index++ * stride;
    }
  }
}

void FillEmptyRowsShape(ShapeContext& c) {
  const SparseDims dims = MergeSparseDims(c.shape(0), c.shape(1), c.shape(2));
  TR_REQUIRE(dims.rank != 0, "the dense shape must not be empty");
  RequireScalar(c.shape(3), "default_value");
  SetSparseShapes(c, {kUnknownDim, dims.rank});
  c.set_shape(2, {kUnknownDim});
  c.set_shape(3, {dims.count});
}

void RunFillEmptyRows(RunContext& c) {
  const Tensor& indices = c.input(0);
  const int64_t count = indices.dim(0), rank = indices.dim(1), rows = c.input(2).data<int64_t>()[0];
  const int64_t* index = indices.data<int64_t>();
  TR_REQUIRE(rows >= 0, "the dense shape has {} rows", rows);
  bool* is_empty = c.AllocateOutput(2, {rows}).data<bool>();
  int64_t* new_place = c.output(3).data<int64_t>();

  // First each row's number of entries, then the place for its next one.
  Tensor per_row = Tensor::Zeros(DType::kInt64, {rows});
  int64_t* next = per_row.data<int64_t>();
  bool is_ordered = true;
  for (int64_t i = 0, previous = 0; i < count; ++i) {
    const int64_t row = index[i * rank];
    TR_REQUIRE(InRange(row, rows), "entry {} is in row {}, which is not in [0, {})", i, row, rows);
    is_ordered &= row >= std::exchange(previous, row);
    ++next[row];
  }
  int64_t total = 0;
  for (int64_t row = 0; row < rows; ++row) {
    is_empty[row] = next[row] == 0;
    total += std::max<int64_t>(std::exchange(next[row], total), 1);
  }
  for (int64_t i = 0; i < count; ++i) new_place[i] = next[index[i * rank]]++;
  if (is_ordered && total == count) {
    c.set_output(0, indices);
    c.set_output(1, c.input(1));
    return;
  }

  std::vector<int64_t> sources(total, -1);
  for (int64_t i = 0; i < count; ++i) sources[new_place[i]] = i;
  const Tensor origin = Tensor::Zeros(DType::kInt64, {rank});
  PickRows(indices, sources, rank, c.AllocateOutput(0, {total, rank}), 0, &origin);
  PickRows(c.input(1), sources, 1, c.AllocateOutput(1, {total}), 0, &c.input(3));
  int64_t* new_index = c.output(0).data<int64_t>();
  for (int64_t row = 0; row < rows; ++row) {
    if (is_empty[row]) new_index[next[row] * rank] = row;
  }
}

}  // namespace

OpTable SparseRearrangeOps() {
  static constexpr OpDef kOps[] = {
      {"SparseReorder",
       "(input_indices: int64, input_values: T, input_shape: int64) -> "
       "(output_indices: int64, output_values: T)",
       "T: type", MakeFrom<ReorderShape, RunReorder>},
      {"SparseConcat",
       "(indices: N * int64, values: N * T, shapes: N * int64) -> "
       "(output_indices: int64, output_values: T, output_shape: int64)",
       "concat_dim: int, N: int >= 2, T: type", MakeFrom<ConcatShape, RunConcat>},
      {"SparseSlice",
       "(indices: int64, values: T, shape: int64, start: int64, size: int64) -> "
       "(output_indices: int64, output_values: T, output_shape: int64)",
       "T: type", MakeFrom<SliceShape, RunSlice>},
      {"SparseReshape",
       "(input_indices: int64, input_shape: int64, new_shape: int64) -> "
       "(output_indices: int64, output_shape: int64)",
       "", MakeFrom<ReshapeShape, RunReshape>},
      {"SparseFillEmptyRows",
       "(indices: int64, values: T, dense_shape: int64, default_value: T) -> (output_indices: "
       "int64, output_values: T, empty_row_indicator: bool, reverse_index_map: int64)",
       "T: type", MakeFrom<FillEmptyRowsShape, RunFillEmptyRows>},
  };
  return kOps;
}

}  // namespace tailrace
