// Ops that convert between ways of naming positions: masks, flat indices and coordinates.

#include "kernels/array/arguments.h"
#include "kernels/array/region.h"
#include "kernels/indexing/rows.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

class OneHot final : public Kernel {
 public:
  explicit OneHot(const Attrs& attrs) : axis_(attrs.Int("axis")) {}

  void InferShapes(ShapeContext& c) const override {
    const int64_t depth = SizeArgument(c, 1, "depth");
    RequireScalar(c.shape(2), "on_value");
    RequireScalar(c.shape(3), "off_value");
    Shape shape = c.shape(0);
    if (shape.has_rank()) c.set_shape(0, shape.Insert(Axis(shape), depth));
  }

  void Run(RunContext& c) const override {
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const Shape& shape = c.shape(0);
    const int axis = Axis(shape);
    const int64_t depth = output.dim(axis), inner = shape.Product(axis, shape.rank());
    const RowList places(c.input(0));
    int64_t* place = places.begin();
    for (int64_t start = 0; start < output.size(); start += depth * inner) {
      for (int64_t i = 0; i < inner; ++i, ++place) {
        *place = InRange(*place, depth) ? start + *place * inner + i : kNoRow;
      }
    }
    Region(output).Fill(c.input(3).bytes());
    ScatterRows(c.input(2), /*from_stride=*/0, places, /*row_size=*/1, output);
  }

 private:
  int Axis(const Shape& indices) const {
    TR_REQUIRE(axis_ >= -1 && axis_ <= indices.rank(), "axis is {}, but must be in [-1, {}]", axis_,
               indices.rank());
    return axis_ < 0 ? indices.rank() : static_cast<int>(axis_);
  }

  int64_t axis_;
};

void WhereShape(ShapeContext& c) { c.set_shape(0, {kUnknownDim, c.shape(0).rank()}); }

// Writes the flat positions of the nonzero elements, without a branch, and returns their number.
template <class T>
int64_t FindNonzero(const Tensor& input, int64_t* positions) {
  const T* values = input.data<T>();
  int64_t count = 0;
  for (int64_t i = 0, size = input.size(); i < size; ++i) {
    positions[count] = i;
    count += Wide<T>(values[i]) != Wide<T>();
  }
  return count;
}

void RunWhere(RunContext& c) {
  const Tensor& input = c.input(0);
  const RowList positions(input.size());
  const int64_t count = Dispatch<kNumberTypes | DType::kBool>(input.dtype(), [&]<class T>() {
    using Element = std::conditional_t<sizeof(T) == 1, uint8_t, T>;
    return FindNonzero<Element>(input, positions.begin());
  });
  const int rank = input.rank();
  int64_t* output = c.AllocateOutput(0, {count, rank}).data<int64_t>();
  if (rank == 0) return;
  // Positions rise, so coordinates need a division only when they leave a row.
  const std::span<const int64_t> dims = input.shape().dims();
  Dims row(rank - 1);
  int64_t row_start = 0;
  for (const int64_t position : std::span(positions.begin(), count)) {
    if (position - row_start >= dims[rank - 1]) {
      int64_t rest = position / dims[rank - 1];
      row_start = rest * dims[rank - 1];
      for (int axis = rank - 2; axis > 0; rest /= dims[axis--]) row[axis] = rest % dims[axis];
      row[0] = rest;
    }
    for (const int64_t coordinate : row) *output++ = coordinate;
    *output++ = position - row_start;
  }
}

void UnravelIndexShape(ShapeContext& c) {
  RequireRankAtMost(c.shape(0), 1, "indices");
  c.set_shape(0, WithRank(c.shape(1), 1, "dims").Append(c.shape(0)));
}

void RunUnravelIndex(RunContext& c) {
  const Dims dims = c.input(1).AsIntegers();
  const int64_t most = c.dtype(0) == DType::kInt32 ? INT32_MAX : INT64_MAX;
  int64_t size = 1;
  for (int64_t dim : dims) {
    TR_REQUIRE(dim > 0, "dims must be positive, but is {}", dims);
    TR_REQUIRE(dim <= most / size, "the product of {} does not fit in {}", dims, c.dtype(0));
    size *= dim;
  }
  const RowList indices(c.input(0));
  TR_REQUIRE(indices.size() > 0, "indices must not be empty");
  indices.RequireBelow(size, "indices");
  const RowList coordinates(c.output(0).size());
  for (int64_t axis = static_cast<int64_t>(dims.size()) - 1; axis >= 0; --axis) {
    int64_t* coordinate = &coordinates[axis * indices.size()];
    const int64_t dim = dims[axis];
    for (int64_t& index : indices) {
      const int64_t rest = index / dim;
      *coordinate++ = index - rest * dim;
      index = rest;
    }
  }
  coordinates.StoreIn(c.output(0));
}

void InvertPermutationShape(ShapeContext& c) { c.set_shape(0, WithRank(c.shape(0), 1, "x")); }

void RunInvertPermutation(RunContext& c) {
  Dispatch<kIndexTypes>(c.dtype(0), [&]<class T>() {
    const T* order = c.input(0).data<T>();
    const int64_t size = c.input(0).size();
    T* inverse = c.output(0).data<T>();
    std::fill_n(inverse, size, kNoRow);
    for (int64_t i = 0; i < size; ++i) {
      TR_REQUIRE(InRange(order[i], size), "{} is not in a permutation of {}", order[i], size);
      TR_REQUIRE(inverse[order[i]] == kNoRow, "{} occurs twice in the permutation", order[i]);
      inverse[order[i]] = static_cast<T>(i);
    }
  });
}

}  // namespace

OpTable CoordinateOps() {
  static constexpr OpDef kOps[] = {
      {"OneHot", "(indices: TI, depth: int32, on_value: T, off_value: T) -> (output: T)",
       "axis = -1, T: type, TI: {index, int8, uint8} = int64", Make<OneHot>},
      {"Where", "(input: T) -> (index: int64)", "T: {numeric, bool} = bool",
       MakeFrom<WhereShape, RunWhere>},
      {"UnravelIndex", "(indices: Tidx, dims: Tidx) -> (output: Tidx)", "Tidx: index = int32",
       MakeFrom<UnravelIndexShape, RunUnravelIndex>},
      {"InvertPermutation", "(x: T) -> (y: T)", "T: index = int32",
       MakeFrom<InvertPermutationShape, RunInvertPermutation>},
  };
  return kOps;
}

}  // namespace tailrace
