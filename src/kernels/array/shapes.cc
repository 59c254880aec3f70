// Ops that report shapes, compute with them, or give the same bytes another shape.

#include "kernels/array/arguments.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

void RunView(RunContext& c) { c.set_output(0, c.input(0).Reshaped(c.output_shape(0))); }

// The product of the positive dimensions.
int64_t PositiveProduct(const Shape& shape) {
  int64_t product = 1;
  for (int64_t dim : shape.dims()) product = CheckedMul(product, std::max<int64_t>(dim, 1));
  return product;
}

int64_t CountDims(const Shape& shape, int64_t value) {
  return std::count(shape.dims().begin(), shape.dims().end(), value);
}

void ReshapeShape(ShapeContext& c) {
  const Shape& input = c.shape(0);
  const Tensor* sizes = c.value(1);
  Shape target;
  if (c.shape(1).rank() == 0) {
    target = {KnownInteger(c, 1).value_or(kUnknownDim)};
    TR_REQUIRE(target[0] >= kUnknownDim, "the shape {} has a negative dimension", target);
  } else {
    target = c.ShapeValue(1, /*allow_unknown=*/true);
  }
  const int64_t unknowns = CountDims(target, kUnknownDim);
  TR_REQUIRE(!sizes || unknowns <= 1, "only one dimension may be -1, but the shape is {}",
             target.dims());
  if (input.is_known() && target.has_rank()) {
    const int64_t count = input.num_elements();
    const bool has_zero = CountDims(target, 0) > 0;
    Shape resolved = target;
    if (unknowns == 1 && (sizes || !has_zero)) {
      // Zeros on both sides cancel out, so that [0,6] can become [0,-1,2].
      const int64_t missing = (has_zero ? PositiveProduct(input) : count) / PositiveProduct(target);
      for (int axis = 0; axis < target.rank(); ++axis) {
        if (target[axis] < 0) resolved.Set(axis, missing);
      }
    }
    TR_REQUIRE(!resolved.is_known() || resolved.num_elements() == count,
               "a tensor of shape {} has {} elements, and cannot be reshaped to {}", input, count,
               target.dims());
    target = resolved;
  }
  c.set_shape(0, target);
}

void ExpandDimsShape(ShapeContext& c) {
  const int64_t count = c.shape(1).num_elements();
  TR_REQUIRE(count == 1 || count < 0, "dim must be one integer, but has shape {}", c.shape(1));
  Shape shape = c.shape(0);
  const std::optional<int64_t> axis = KnownInteger(c, 1);
  if (!shape.has_rank()) return;
  const int rank = shape.rank() + 1;
  c.set_shape(0, axis ? shape.Insert(NormalizeAxis(*axis, rank, "dim"), 1) : Shape::OfRank(rank));
}

class Squeeze final : public Kernel {
 public:
  explicit Squeeze(const Attrs& attrs) : axes_(attrs.Ints("squeeze_dims")) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape& input = c.shape(0);
    if (!input.has_rank() || (axes_.empty() && !input.is_known())) return;
    Dims is_named(input.rank());
    for (int64_t axis : axes_) is_named[NormalizeAxis(axis, input.rank(), "squeeze_dims")] = 1;
    Shape output;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (is_named[axis]) {
        TR_REQUIRE(input[axis] == 1 || input[axis] < 0,
                   "dimension {} of the shape {} is not 1, and cannot be squeezed", axis, input);
      } else if (!axes_.empty() || input[axis] != 1) {
        output.Append(input[axis]);
      }
    }
    c.set_shape(0, output);
  }
  void Run(RunContext& c) const override { RunView(c); }

 private:
  Dims axes_;
};

class EnsureShape final : public Kernel {
 public:
  explicit EnsureShape(const Attrs& attrs) : expected_(attrs.GetShape("shape")) {}

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, MergeShapes(c.shape(0), expected_, "the input and the expected shape"));
    if (kObjectTypes.contains(c.dtype(0))) c.SetContentShape(0, c.ContentShape(0));
  }
  void Run(RunContext& c) const override { c.set_output(0, c.input(0)); }

 private:
  Shape expected_;
};

void BitcastShape(ShapeContext& c) {
  const int64_t from = SizeOf(c.dtype(0)), to = SizeOf(c.output_dtype(0));
  TR_REQUIRE(from > 0 && to > 0, "cannot bitcast {} to {}", c.dtype(0), c.output_dtype(0));
  Shape shape = c.shape(0);
  if (from > to) shape.Append(from / to);
  if (from < to) {
    TR_REQUIRE(shape.rank() != 0 && (shape[-1] < 0 || shape[-1] == to / from),
               "to bitcast {} to {}, the last dimension must be {}, but the shape is {}",
               c.dtype(0), c.output_dtype(0), to / from, shape);
    shape.Erase(shape.rank() - 1);
  }
  c.set_shape(0, shape);
}

void RunBitcast(RunContext& c) {
  c.set_output(0, c.input(0).Reinterpreted(c.output_dtype(0), c.output_shape(0)));
}

void VectorsOfRank(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, {c.shape(i).rank()});
}

void RunShape(RunContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) StoreIntegers(c.shape(i).dims(), c.output(i));
}

void RunSize(RunContext& c) { StoreIntegers(Dims{c.shape(0).num_elements()}, c.output(0)); }

void RunRank(RunContext& c) { *c.output(0).data<int32_t>() = c.shape(0).rank(); }

// The two inputs' values, with ones in front so that they are equally long.
std::pair<Dims, Dims> BroadcastableInputs(const RunContext& c) {
  const int64_t rank = std::max(c.input(0).size(), c.input(1).size());
  const auto padded = [&](int i) {
    Dims dims(rank - c.input(i).size(), 1);
    dims.append(c.input(i).AsIntegers());
    return dims;
  };
  Dims a = padded(0), b = padded(1);
  for (int64_t axis = 0; axis < rank; ++axis) {
    TR_REQUIRE(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1,
               "the shapes {} and {} cannot be broadcast together", c.input(0).AsIntegers(),
               c.input(1).AsIntegers());
  }
  return {std::move(a), std::move(b)};
}

void BroadcastArgsShape(ShapeContext& c) {
  const int64_t a = WithRank(c.shape(0), 1, "s0")[0], b = WithRank(c.shape(1), 1, "s1")[0];
  c.set_shape(0, {a < 0 || b < 0 ? kUnknownDim : std::max(a, b)});
}

void RunBroadcastArgs(RunContext& c) {
  auto [a, b] = BroadcastableInputs(c);
  for (size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] == 1) a[axis] = b[axis];
  }
  StoreIntegers(a, c.output(0));
}

void BroadcastGradientArgsShape(ShapeContext& c) {
  for (int i = 0; i < 2; ++i) {
    WithRank(c.shape(i), 1, "a shape");
    c.set_shape(i, {kUnknownDim});
  }
}

void RunBroadcastGradientArgs(RunContext& c) {
  const auto [a, b] = BroadcastableInputs(c);
  const bool are_same = c.shape(0) == c.shape(1) && a == b;
  for (int i = 0; i < 2; ++i) {
    const Dims& dims = i == 0 ? a : b;
    Dims axes;
    for (size_t axis = 0; axis < dims.size() && !are_same; ++axis) {
      if (dims[axis] == 1) axes.push_back(axis);
    }
    StoreIntegers(axes, c.AllocateOutput(i, {static_cast<int64_t>(axes.size())}));
  }
}

constexpr std::string_view kUnary = "(input: T) -> (output: T)";
constexpr std::string_view kMeasure = "(input: T) -> (output: out_type)";
constexpr std::string_view kMeasureAttrs = "T: type, out_type: index = int32";

}  // namespace

OpTable ShapeOps() {
  static constexpr OpDef kOps[] = {
      {"Reshape", "(tensor: T, shape: Tshape) -> (output: T)", "T: type, Tshape: index = int32",
       MakeFrom<ReshapeShape, RunView>, kView},
      {"ExpandDims", "(input: T, dim: Tdim) -> (output: T)", "T: type, Tdim: index = int32",
       MakeFrom<ExpandDimsShape, RunView>, kView},
      {"Squeeze", kUnary, "T: type, squeeze_dims: list(int) >= 0 = []", Make<Squeeze>, kView},
      {"EnsureShape", kUnary, "shape: shape, T: type", Make<EnsureShape>, kView},
      {"Bitcast", "(input: T) -> (output: type)", "T: numeric, type: numeric",
       MakeFrom<BitcastShape, RunBitcast>},
      {"Shape", kMeasure, kMeasureAttrs, MakeFrom<VectorsOfRank, RunShape>, kShapeOnly},
      {"ShapeN", "(input: N * T) -> (output: N * out_type)",
       "N: int >= 1, T: type, out_type: index = int32", MakeFrom<VectorsOfRank, RunShape>,
       kShapeOnly},
      {"Size", kMeasure, kMeasureAttrs, MakeFrom<ScalarOutputs, RunSize>, kShapeOnly},
      {"Rank", "(input: T) -> (output: int32)", "T: type", MakeFrom<ScalarOutputs, RunRank>,
       kShapeOnly},
      {"BroadcastArgs", "(s0: T, s1: T) -> (r0: T)", "T: index = int32",
       MakeFrom<BroadcastArgsShape, RunBroadcastArgs>},
      {"BroadcastGradientArgs", "(s0: T, s1: T) -> (r0: T, r1: T)", "T: index = int32",
       MakeFrom<BroadcastGradientArgsShape, RunBroadcastGradientArgs>},
  };
  return kOps;
}

}  // namespace tailrace
