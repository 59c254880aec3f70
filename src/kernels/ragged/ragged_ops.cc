// Ops that make ragged tensors or list their entries.

#include <cmath>
#include <vector>

#include "kernels/kernel_support.h"
#include "kernels/ragged/row_splits.h"
#include "kernels/sparse/pick_rows.h"

namespace tailrace {
namespace {

// Inputs [0, levels) are splits, and the next one holds the values.
void RequireRaggedInput(const ShapeContext& c, int levels) {
  for (int i = 0; i < levels; ++i) WithRank(c.shape(i), 1, "the splits");
  RequireRankAtLeast(c.shape(levels), 1, "the values");
}

void GatherShape(ShapeContext& c) {
  const int levels = c.num_inputs() - 2, output_levels = c.num_outputs() - 1;
  RequireRaggedInput(c, levels);
  const Shape& indices = c.shape(levels + 1);
  TR_REQUIRE(!indices.has_rank() || output_levels == levels + indices.rank() - 1,
             "OUTPUT_RAGGED_RANK is {}, but indices of shape {} give {}", output_levels, indices,
             levels + indices.rank() - 1);
  for (int i = 0; i < output_levels; ++i) {
    c.set_shape(i, {i < indices.rank() ? AddDims(indices.Product(0, i + 1), 1) : kUnknownDim});
  }
  c.set_shape(output_levels, Shape(c.shape(levels)).Set(0, kUnknownDim));
}

void RunGather(RunContext& c) {
  const int levels = c.num_inputs() - 2;
  const Tensor &values = c.input(levels), indices = AsInt64(c.input(levels + 1));
  int output = 0;
  for (; output < indices.rank() - 1; ++output) {
    SetIndexOutput(c, output, UniformSplits(indices.shape(), output + 1));
  }

  // Each index selects a run of rows, and at each level a run of the items below.
  struct Run {
    int64_t begin, end;
  };
  std::vector<Run> runs;
  runs.reserve(indices.size());
  const int64_t rows = std::max<int64_t>(c.input(0).size() - 1, 0);
  for (const int64_t index : indices.span<int64_t>()) {
    TR_REQUIRE(InRange(index, rows), "the index {} is not in [0, {})", index, rows);
    runs.push_back({index, index + 1});
  }
  int64_t count = 0;
  for (int level = 0; level < levels; ++level) {
    const Tensor wide_splits = AsInt64(c.input(level));
    const std::span<const int64_t> splits = wide_splits.span<int64_t>();
    RequireSortedSplits(splits, "the splits");
    TR_REQUIRE(splits.back() <= CountItems(c, level, levels),
               "the splits end at {}, but there are only {} items", splits.back(),
               CountItems(c, level, levels));
    std::vector<int64_t> gathered = {0};
    for (Run& run : runs) {
      const int64_t shift = gathered.back() - splits[run.begin];
      for (int64_t row = run.begin; row < run.end; ++row) {
        gathered.push_back(CheckedAdd(splits[row + 1], shift));
      }
      run = {splits[run.begin], splits[run.end]};
    }
    count = gathered.back();
    // A scalar index leaves out the outermost dimension.
    if (level > 0 || indices.rank() > 0) SetIndexOutput(c, output++, gathered);
  }

  Tensor& result = c.AllocateOutput(output, Shape(values.shape()).Set(0, count));
  const int64_t width = values.shape().Slice(1).num_elements();
  int64_t at = 0;
  for (const Run& run : runs) {
    CopyRun(values, run.begin * width, result, at, (run.end - run.begin) * width);
    at += (run.end - run.begin) * width;
  }
}

void RangeShape(ShapeContext& c) {
  int64_t rows = kUnknownDim;
  bool all_scalars = true;
  for (int i = 0; i < 3; ++i) {
    RequireRankAtMost(c.shape(i), 1, "each of starts, limits and deltas");
    if (c.shape(i).rank() == 0) continue;
    all_scalars = false;
    rows = MergeDims(rows, c.shape(i)[0], "the lengths of starts, limits and deltas");
  }
  c.set_shape(0, {all_scalars ? 2 : AddDims(rows, 1)});
  c.set_shape(1, {kUnknownDim});
}

template <class T>
int64_t RangeLength(T start, T limit, T delta) {
  TR_REQUIRE(delta != 0, "a delta is zero");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  if constexpr (kIsFloat<T>) {
    const T length = std::ceil(std::abs((limit - start) / delta));
    TR_REQUIRE(length < 0x1p63, "the range from {} to {} by {} is too long", start, limit, delta);
    return static_cast<int64_t>(length);
  } else {
    const auto distance = [](int64_t a, int64_t b) -> uint64_t { return a < b ? b - a : a - b; };
    const uint64_t steps = (distance(start, limit) - 1) / distance(0, delta);
    TR_REQUIRE(steps < INT64_MAX, "the range from {} to {} by {} is too long", start, limit, delta);
    return static_cast<int64_t>(steps) + 1;
  }
}

void RunRange(RunContext& c) {
  Dispatch<kIndexTypes | DType::kFloat32 | DType::kFloat64>(c.dtype(0), [&]<class T>() {
    const auto at = [&](int i, int64_t row) {
      return c.input(i).data<T>()[row * c.input(i).rank()];
    };
    const int64_t rows = c.output_shape(0)[0] - 1;
    std::vector<int64_t> splits(rows + 1);
    for (int64_t row = 0; row < rows; ++row) {
      splits[row + 1] = CheckedAdd(splits[row], RangeLength(at(0, row), at(1, row), at(2, row)));
    }
    SetIndexOutput(c, 0, splits);
    T* values = c.AllocateOutput(1, {splits[rows]}).data<T>();
    for (int64_t row = 0; row < rows; ++row) {
      T value = at(0, row);
      const T delta = at(2, row);
      for (int64_t i = splits[row]; i < splits[row + 1]; ++i, value += delta) values[i] = value;
    }
  });
}

void ToSparseShape(ShapeContext& c) {
  const int levels = c.num_inputs() - 1;
  RequireRaggedInput(c, levels);
  const int64_t count = c.shape(levels).num_elements();
  const int64_t rank = AddDims(c.shape(levels).rank(), levels);
  c.set_shape(0, {count, rank});
  c.set_shape(1, {count});
  c.set_shape(2, {rank});
}

void RunToSparse(RunContext& c) {
  const int levels = c.num_inputs() - 1;
  const Tensor& values = c.input(levels);
  Shape dense = {c.input(0).size() - 1};
  std::vector<Tensor> splits;
  for (int level = 0; level < levels; ++level) {
    splits.push_back(AsInt64(c.input(level)));
    RequireExactSplits(splits[level].span<int64_t>(), CountItems(c, level, levels), "the splits");
    dense.Append(LongestRow(splits[level].span<int64_t>()));
  }
  dense.Append(values.shape().Slice(1));
  c.set_output(1, values.Reshaped({values.size()}));
  c.set_output(2, Tensor::Vector(dense.dims()));
  if (values.size() == 0) return;

  // For each outer level, the row that holds the current innermost row.
  Dims rows(levels), position(dense.rank());
  int64_t* index = position.data();
  const std::span<const int64_t> dims = dense.dims(), innermost = splits.back().span<int64_t>();
  int64_t* written = c.output(0).data<int64_t>();
  const int64_t width = values.size() / values.dim(0), last = dense.rank() - 1;
  for (int64_t row = 0; row + 1 < std::ssize(innermost); ++row) {
    int64_t item = row;
    for (int level = levels - 2; level >= 0; --level) {
      const int64_t* starts = splits[level].data<int64_t>();
      while (starts[rows[level] + 1] <= item) ++rows[level];
      index[level + 1] = item - starts[rows[level]];
      item = rows[level];
    }
    index[0] = item;
    index[levels] = 0;
    for (int64_t left = (innermost[row + 1] - innermost[row]) * width; left > 0; --left) {
      for (int64_t axis = 0; axis <= last; ++axis) *written++ = index[axis];
      for (int64_t axis = last; ++index[axis] == dims[axis] && axis > levels; --axis)
        index[axis] = 0;
    }
  }
}

}  // namespace

OpTable RaggedOps() {
  static constexpr OpDef kOps[] = {
      {"RaggedGather",
       "(params_nested_splits: PARAMS_RAGGED_RANK * Tsplits, params_dense_values: Tvalues, "
       "indices: Tindices) -> (output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits, "
       "output_dense_values: Tvalues)",
       "Tvalues: type, Tindices: index, Tsplits: index = int64, PARAMS_RAGGED_RANK: int >= 1, "
       "OUTPUT_RAGGED_RANK: int >= 0",
       MakeFrom<GatherShape, RunGather>},
      {"RaggedRange",
       "(starts: T, limits: T, deltas: T) -> (rt_nested_splits: Tsplits, rt_dense_values: T)",
       "T: {index, bfloat16, float32, float64} = int32, Tsplits: index = int64",
       MakeFrom<RangeShape, RunRange>},
      {"RaggedTensorToSparse",
       "(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: T) -> "
       "(sparse_indices: int64, sparse_values: T, sparse_dense_shape: int64)",
       "RAGGED_RANK: int >= 1, T: type, Tsplits: index = int64",
       MakeFrom<ToSparseShape, RunToSparse>},
  };
  return kOps;
}

}  // namespace tailrace
