// Ops that join tensors along an axis, or cut one into pieces.

#include "kernels/array/arguments.h"
#include "kernels/array/region.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// In both directions, the whole is a matrix with one row for each position before the axis, and
// each piece is a range of its columns.
void JoinInputs(RunContext& c, int first, int count, int axis) {
  Tensor& whole = c.output(0);
  if (whole.size() == 0) return;
  const int64_t rows = whole.shape().Product(0, axis), columns = whole.size() / rows;
  std::byte* to = whole.bytes();
  for (int i = first; i < first + count; ++i) {
    const Tensor& piece = c.input(i);
    const int64_t width = piece.size() / rows;
    CopyMatrix(whole.dtype(), rows, width, piece.bytes(), width, to, columns);
    to += width * SizeOf(whole.dtype());
  }
}

void CutIntoOutputs(RunContext& c, const Tensor& whole, int axis) {
  if (whole.size() == 0) return;
  const int64_t rows = whole.shape().Product(0, axis);
  const Region matrix(whole, Dims{rows, whole.size() / rows});
  int64_t column = 0;
  for (int i = 0; i < c.num_outputs(); ++i) {
    const int64_t width = c.output_shape(i).num_elements() / rows;
    Region(matrix).Narrow(1, column, width).SetAsOutput(c, i);
    column += width;
  }
}

int AxisInput(const RunContext& c, int input, int rank) {
  return NormalizeAxis(c.input(input).AsInteger(), rank);
}

class Concat final : public Kernel {
 public:
  enum AxisPlace { kAxisFirst, kAxisLast };

  Concat(const Attrs& attrs, AxisPlace place)
      : count_(attrs.Int("N")),
        first_(place == kAxisFirst ? 1 : 0),
        axis_input_(place == kAxisFirst ? 0 : count_) {}

  void InferShapes(ShapeContext& c) const override {
    RequireScalarOrSingleton(c.shape(axis_input_), "axis");
    const std::optional<int64_t> given_axis = KnownInteger(c, axis_input_);
    int rank = -1;
    for (int i = 0; i < count_ && rank < 0; ++i) rank = c.shape(first_ + i).rank();
    if (rank < 0) return;
    TR_REQUIRE(rank > 0, "scalars cannot be concatenated: stack them instead");
    const int axis = given_axis ? NormalizeAxis(*given_axis, rank) : -1;
    Shape output = Shape::OfRank(rank);
    int64_t length = 0;
    for (int i = 0; i < count_; ++i) {
      const Shape& piece = c.shape(first_ + i);
      TR_REQUIRE(!piece.has_rank() || piece.rank() == rank,
                 "all values must have rank {}, but value {} has shape {}", rank, i, piece);
      if (axis < 0) continue;
      length = AddDims(length, piece[axis]);
      for (int other = 0; other < rank; ++other) {
        if (other == axis || piece[other] < 0) continue;
        TR_REQUIRE(output[other] < 0 || output[other] == piece[other],
                   "dimension {} must be {} in all values, but value {} has shape {}", other,
                   output[other], i, piece);
        output.Set(other, piece[other]);
      }
    }
    c.set_shape(0, axis < 0 ? output : output.Set(axis, length));
  }

  void Run(RunContext& c) const override {
    JoinInputs(c, first_, count_, AxisInput(c, axis_input_, c.output_shape(0).rank()));
  }

 private:
  int count_, first_, axis_input_;
};

void ConcatOffsetShape(ShapeContext& c) {
  RequireScalar(c.shape(0), "concat_dim");
  Shape shape = Shape::OfRank(1);
  for (int i = 1; i < c.num_inputs(); ++i) shape = MergeShapes(shape, c.shape(i), "the shapes");
  for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, shape);
}

void RunConcatOffset(RunContext& c) {
  Dims first = c.input(1).AsIntegers(), offset(first.size());
  const int axis = AxisInput(c, 0, static_cast<int>(first.size()));
  for (int i = 0; i < c.num_outputs(); ++i) {
    const Dims dims = c.input(i + 1).AsIntegers();
    first[axis] = dims[axis];
    TR_REQUIRE(dims == first, "the shapes {} and {} may differ only in dimension {}",
               c.input(1).AsIntegers(), dims, axis);
    StoreIntegers(offset, c.output(i));
    offset[axis] = CheckedAdd(offset[axis], dims[axis]);
  }
}

class Pack final : public Kernel {
 public:
  explicit Pack(const Attrs& attrs) : axis_(attrs.Int("axis")) {}

  void InferShapes(ShapeContext& c) const override {
    Shape shape = c.shape(0);
    for (int i = 1; i < c.num_inputs(); ++i) {
      if (c.shape(i) != shape) shape = MergeShapes(shape, c.shape(i), "all values");
    }
    if (!shape.has_rank()) return;
    c.set_shape(0, shape.Insert(NormalizeAxis(axis_, shape.rank() + 1), c.num_inputs()));
  }
  void Run(RunContext& c) const override {
    JoinInputs(c, 0, c.num_inputs(), NormalizeAxis(axis_, c.output_shape(0).rank()));
  }

 private:
  int64_t axis_;
};

class Unpack final : public Kernel {
 public:
  explicit Unpack(const Attrs& attrs) : axis_(attrs.Int("axis")) {}

  void InferShapes(ShapeContext& c) const override {
    Shape shape = c.shape(0);
    if (!shape.has_rank()) return;
    const int axis = NormalizeAxis(axis_, shape.rank());
    MergeDims(shape[axis], c.num_outputs(), "the unpacked dimension and num");
    shape.Erase(axis);
    for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, shape);
  }
  void Run(RunContext& c) const override {
    CutIntoOutputs(c, c.input(0), NormalizeAxis(axis_, c.shape(0).rank()));
  }

 private:
  int64_t axis_;
};

// The axis to split, or -1 if it is unknown; then the outputs get their rank alone.
int SplitAxis(ShapeContext& c, const Shape& whole, std::optional<int64_t> axis) {
  if (axis && whole.has_rank()) return NormalizeAxis(*axis, whole.rank(), "split_dim");
  for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, Shape::OfRank(whole.rank()));
  return -1;
}

void SplitShape(ShapeContext& c) {
  Shape shape = c.shape(1);
  const int axis = SplitAxis(c, shape, KnownScalar(c, 0, "split_dim"));
  if (axis < 0) return;
  if (shape[axis] >= 0) {
    TR_REQUIRE(shape[axis] % c.num_outputs() == 0,
               "dimension {} of the shape {} cannot be split into {} equal parts", axis, shape,
               c.num_outputs());
    shape.Set(axis, shape[axis] / c.num_outputs());
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, shape);
}

void RunSplit(RunContext& c) { CutIntoOutputs(c, c.input(1), AxisInput(c, 0, c.shape(1).rank())); }

// Replaces the one size that may be -1 by what is left of `dim`.
void CompleteSplitSizes(Dims& sizes, int64_t dim) {
  int64_t total = 0;
  int64_t* open = nullptr;
  for (int64_t& size : sizes) {
    if (size == -1 && !open && (sizes.size() > 1 || dim < 0)) {
      open = &size;
      continue;
    }
    TR_REQUIRE(size >= 0, "size_splits is {}, but only one of several sizes may be -1", sizes);
    total = CheckedAdd(total, size);
  }
  if (dim < 0) return;
  TR_REQUIRE(open ? total <= dim : total == dim, "the sizes {} do not add up to the dimension, {}",
             sizes, dim);
  if (open) *open = dim - total;
}

void SplitVShape(ShapeContext& c) {
  MergeDims(WithRank(c.shape(1), 1, "size_splits")[0], c.num_outputs(),
            "the length of size_splits and num_split");
  Shape shape = c.shape(0);
  const Tensor* given_sizes = c.value(1);
  const int axis = SplitAxis(c, shape, KnownInteger(c, 2));
  if (axis < 0) return;
  Dims sizes = given_sizes ? given_sizes->AsIntegers() : Dims(c.num_outputs(), kUnknownDim);
  if (given_sizes) CompleteSplitSizes(sizes, shape[axis]);
  for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, shape.Set(axis, sizes[i]));
}

void RunSplitV(RunContext& c) { CutIntoOutputs(c, c.input(0), AxisInput(c, 2, c.shape(0).rank())); }

}  // namespace

OpTable ConcatOps() {
  static constexpr OpDef kOps[] = {
      {"ConcatV2", "(values: N * T, axis: Tidx) -> (output: T)",
       "N: int >= 2, T: type, Tidx: index = int32", Make<Concat, Concat::kAxisLast>},
      {"Concat", "(concat_dim: int32, values: N * T) -> (output: T)", "N: int >= 2, T: type",
       Make<Concat, Concat::kAxisFirst>},
      {"ConcatOffset", "(concat_dim: int32, shape: N * shape_type) -> (offset: N * shape_type)",
       "N: int >= 2, shape_type: index = int32", MakeFrom<ConcatOffsetShape, RunConcatOffset>},
      {"Pack", "(values: N * T) -> (output: T)", "N: int >= 1, T: type, axis = 0", Make<Pack>},
      {"Unpack", "(value: T) -> (output: num * T)", "num: int >= 0, T: type, axis = 0",
       Make<Unpack>},
      {"Split", "(split_dim: int32, value: T) -> (output: num_split * T)",
       "num_split: int >= 1, T: type", MakeFrom<SplitShape, RunSplit>},
      {"SplitV", "(value: T, size_splits: Tlen, split_dim: int32) -> (output: num_split * T)",
       "num_split: int >= 1, T: type, Tlen: {index, int8} = int64",
       MakeFrom<SplitVShape, RunSplitV>},
  };
  return kOps;
}

}  // namespace tailrace
