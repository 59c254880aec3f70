// Ops that reorder or repeat a tensor's elements along its axes.

#include "kernels/array/arguments.h"
#include "kernels/array/region.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// The shape of input 0, which has one axis for each element of the vector in input 1.
Shape InputWithAxisVector(const ShapeContext& c, std::string_view what) {
  const Shape& input = c.shape(0);
  const int64_t length = WithRank(c.shape(1), 1, what)[0];
  if (!input.has_rank()) return Shape::OfRank(length);
  TR_REQUIRE(length < 0 || length == input.rank(),
             "{} must have one element for each dimension of the shape {}, but has {}", what, input,
             length);
  return input;
}

// Axes in [0, rank), none of which occurs twice.
Dims DistinctAxes(const Tensor& given, int rank, std::string_view what) {
  Dims axes = given.AsIntegers(), is_seen(rank);
  for (int64_t& axis : axes) {
    axis = NormalizeAxis(axis, rank, what);
    TR_REQUIRE(!is_seen[axis]++, "axis {} occurs twice in {}", axis, given.AsIntegers());
  }
  return axes;
}

Dims Permutation(const Tensor& perm) {
  return DistinctAxes(perm, static_cast<int>(perm.size()), "an element of perm");
}

void TransposeShape(ShapeContext& c) {
  const Shape input = InputWithAxisVector(c, "perm");
  Shape output = Shape::OfRank(input.rank());
  if (const Tensor* perm = c.value(1)) {
    const Dims order = Permutation(*perm);
    for (int axis = 0; axis < input.rank(); ++axis) output.Set(axis, input[order[axis]]);
  }
  c.set_shape(0, output);
}

void RunTranspose(RunContext& c) {
  Region(c.input(0)).Permute(Permutation(c.input(1))).SetAsOutput(c, 0);
}

void RunConjugateTranspose(RunContext& c) {
  if (!kComplexTypes.contains(c.dtype(0))) return RunTranspose(c);
  Region(c.input(0)).Permute(Permutation(c.input(1))).CopyTo(c.output(0));
  Dispatch<kComplexTypes>(c.dtype(0), [&]<class T>() {
    for (T& value : c.output(0).span<T>()) value = std::conj(value);
  });
}

void TileShape(ShapeContext& c) {
  Shape shape = InputWithAxisVector(c, "multiples");
  const Shape multiples = c.ShapeValue(1);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape.Set(axis, multiples[axis] == 0 ? 0 : MulDims(shape[axis], multiples[axis]));
  }
  c.set_shape(0, shape);
}

void RunTile(RunContext& c) {
  Region region(c.input(0));
  for (int axis = region.rank() - 1; axis >= 0; --axis) {
    region.Repeat(axis, c.input(1).IntegerAt(axis));
  }
  region.SetAsOutput(c, 0);
}

void BroadcastToShape(ShapeContext& c) {
  const Shape& input = c.shape(0);
  Shape output = LenientShapeValue(c, 1);
  if (!output.has_rank()) return;
  RequireRankAtMost(input, output.rank(), "input");
  for (int axis = -1; axis >= -input.rank(); --axis) {
    if (input[axis] == 1 || input[axis] < 0) continue;
    TR_REQUIRE(output[axis] < 0 || output[axis] == input[axis],
               "the shape {} cannot be broadcast to {}", input, output);
    output.Set(axis, input[axis]);
  }
  c.set_shape(0, output);
}

void RunBroadcastTo(RunContext& c) {
  Region(c.input(0)).BroadcastTo(c.output_shape(0).dims()).SetAsOutput(c, 0);
}

void Flip(Region& region, int axis) {
  region.Narrow(axis, region.dim(axis) - 1, region.dim(axis), -1);
}

void ReverseV2Shape(ShapeContext& c) {
  SameShapeAsInput(c);
  // TensorFlow ignores the axes of a scalar or an empty tensor.
  if (c.shape(0).rank() == 0 || c.shape(0).num_elements() == 0) return;
  WithRank(c.shape(1), 1, "axis");
  const Tensor* axes = c.value(1);
  if (axes && c.shape(0).has_rank()) DistinctAxes(*axes, c.shape(0).rank(), "axis");
}

void RunReverseV2(RunContext& c) {
  Region region(c.input(0));
  if (c.input(0).size() > 1) {
    for (int64_t axis : DistinctAxes(c.input(1), region.rank(), "axis")) Flip(region, axis);
  }
  region.SetAsOutput(c, 0);
}

void ReverseShape(ShapeContext& c) { c.set_shape(0, InputWithAxisVector(c, "dims")); }

void RunReverse(RunContext& c) {
  Region region(c.input(0));
  for (int axis = 0; axis < region.rank(); ++axis) {
    if (c.input(1).data<uint8_t>()[axis]) Flip(region, axis);
  }
  region.SetAsOutput(c, 0);
}

void RollShape(ShapeContext& c) {
  RequireRankAtLeast(c.shape(0), 1, "input");
  RequireRankAtMost(MergeShapes(c.shape(1), c.shape(2), "shift and axis"), 1, "shift");
  SameShapeAsInput(c);
}

// Each shifted axis, from `axis` on, cuts the copy in two.
void CopyRolled(const Region& from, const Region& to, const Dims& shifts, int axis) {
  while (axis < from.rank() && shifts[axis] == 0) ++axis;
  if (axis == from.rank()) return from.CopyTo(to);
  const int64_t shift = shifts[axis], rest = from.dim(axis) - shift;
  CopyRolled(Region(from).Narrow(axis, 0, rest), Region(to).Narrow(axis, shift, rest), shifts,
             axis + 1);
  CopyRolled(Region(from).Narrow(axis, rest, shift), Region(to).Narrow(axis, 0, shift), shifts,
             axis + 1);
}

void RunRoll(RunContext& c) {
  const Tensor& input = c.input(0);
  Dims shifts(input.rank());
  for (int64_t i = 0; i < c.input(1).size(); ++i) {
    const int axis = NormalizeAxis(c.input(2).IntegerAt(i), input.rank());
    const int64_t dim = std::max<int64_t>(input.dim(axis), 1);
    shifts[axis] = (shifts[axis] + c.input(1).IntegerAt(i) % dim + dim) % dim;
  }
  if (input.size() > 0) CopyRolled(Region(input), Region(c.output(0)), shifts, 0);
}

constexpr std::string_view kTranspose = "(x: T, perm: Tperm) -> (y: T)";
constexpr std::string_view kTransposeAttrs = "T: type, Tperm: index = int32";

}  // namespace

OpTable RearrangeOps() {
  static constexpr OpDef kOps[] = {
      {"Transpose", kTranspose, kTransposeAttrs, MakeFrom<TransposeShape, RunTranspose>},
      {"ConjugateTranspose", kTranspose, kTransposeAttrs,
       MakeFrom<TransposeShape, RunConjugateTranspose>},
      {"Tile", "(input: T, multiples: Tmultiples) -> (output: T)",
       "T: type, Tmultiples: index = int32", MakeFrom<TileShape, RunTile>},
      {"BroadcastTo", "(input: T, shape: Tidx) -> (output: T)", "T: type, Tidx: index = int32",
       MakeFrom<BroadcastToShape, RunBroadcastTo>},
      {"ReverseV2", "(tensor: T, axis: Tidx) -> (output: T)",
       "Tidx: index = int32, T: {real, complex, bool, string}",
       MakeFrom<ReverseV2Shape, RunReverseV2>},
      {"Reverse", "(tensor: T, dims: bool) -> (output: T)", "T: {real, complex, bool, string}",
       MakeFrom<ReverseShape, RunReverse>},
      {"Roll", "(input: T, shift: Tshift, axis: Taxis) -> (output: T)",
       "T: type, Tshift: index, Taxis: index", MakeFrom<RollShape, RunRoll>},
  };
  return kOps;
}

}  // namespace tailrace
