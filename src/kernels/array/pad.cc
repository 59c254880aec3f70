// Ops that put a border around a tensor.

#include "kernels/array/region.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

void PadShape(ShapeContext& c) {
  const Shape paddings = MergeShapes(c.shape(1), {c.shape(0).rank(), 2},
                                     "paddings and a pair for each dimension of the input");
  if (c.num_inputs() > 2) RequireScalar(c.shape(2), "constant_values");
  Shape output = Shape::OfRank(paddings[0]);
  const Tensor* amounts = c.value(1);
  for (int axis = 0; axis < output.rank() && amounts; ++axis) {
    const int64_t before = amounts->IntegerAt(2 * axis), after = amounts->IntegerAt(2 * axis + 1);
    TR_REQUIRE(before >= 0 && after >= 0, "paddings must not be negative, but are {} and {}",
               before, after);
    output.Set(axis, AddDims(c.shape(0)[axis], CheckedAdd(before, after)));
  }
  c.set_shape(0, output);
}

void RunPad(RunContext& c) {
  const Tensor& input = c.input(0);
  if (c.output_shape(0) == input.shape()) return c.set_output(0, input);
  const std::byte* value = c.num_inputs() > 2 ? c.input(2).bytes() : nullptr;
  Region inner(c.output(0));
  for (int axis = 0; axis < input.rank(); ++axis) {
    inner.FillOutside(axis, c.input(1).IntegerAt(2 * axis), input.dim(axis), value);
  }
  Region(input).CopyTo(inner);
}

class MirrorPad final : public Kernel {
 public:
  explicit MirrorPad(const Attrs& attrs) : skip_(attrs.String("mode") == "REFLECT" ? 1 : 0) {}

  void InferShapes(ShapeContext& c) const override {
    PadShape(c);
    const Tensor* amounts = c.value(1);
    for (int i = 0; amounts && i < amounts->size(); ++i) {
      const int64_t dim = c.shape(0)[i / 2];
      TR_REQUIRE(dim < 0 || amounts->IntegerAt(i) <= dim - skip_,
                 "dimension {} of the shape {} is too short to mirror {} elements", i / 2,
                 c.shape(0), amounts->IntegerAt(i));
    }
  }

  void Run(RunContext& c) const override {
    const Tensor& input = c.input(0);
    const auto before = [&](int axis) { return c.input(1).IntegerAt(2 * axis); };
    Region filled(c.output(0));
    for (int axis = 0; axis < input.rank(); ++axis) {
      filled.Narrow(axis, before(axis), input.dim(axis));
    }
    Region(input).CopyTo(filled);
    // Inner axes go first, so that outer ones copy whole padded rows.
    for (int axis = input.rank() - 1; axis >= 0; --axis) {
      const int64_t dim = input.dim(axis), head = before(axis);
      const int64_t tail = c.output_shape(0)[axis] - dim - head;
      const auto mirror = [&](int64_t source, int64_t target, int64_t count) {
        if (count == 0) return;
        Region(filled)
            .Narrow(axis, source, count, -1)
            .CopyTo(Region(filled).Narrow(axis, target, count));
      };
      mirror(head - 1 + skip_, -head, head);
      mirror(dim - 1 - skip_, dim, tail);
      filled.Narrow(axis, -head, head + dim + tail);
    }
  }

 private:
  // 1 if the edge element is not repeated.
  int skip_;
};

constexpr std::string_view kPad = "(input: T, paddings: Tpaddings) -> (output: T)";
constexpr std::string_view kPadAttrs = "T: type, Tpaddings: index = int32";

}  // namespace

OpTable PadOps() {
  static constexpr OpDef kOps[] = {
      {"Pad", kPad, kPadAttrs, MakeFrom<PadShape, RunPad>},
      {"PadV2", "(input: T, paddings: Tpaddings, constant_values: T) -> (output: T)", kPadAttrs,
       MakeFrom<PadShape, RunPad>},
      {"MirrorPad", kPad, "T: type, Tpaddings: index = int32, mode: {'REFLECT', 'SYMMETRIC'}",
       Make<MirrorPad>},
  };
  return kOps;
}

}  // namespace tailrace
