// Optional values, which carry a branch's intermediate tensors out of a conditional.

#include <vector>

#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

struct Optional final : Object {
  static constexpr std::string_view kKind = "optional value";
  std::string_view kind() const override { return kKind; }

  // Empty when there is no value.
  std::vector<Tensor> components;
};

void FromInputs(RunContext& c) {
  auto optional = MakeRef<Optional>();
  for (int i = 0; i < c.num_inputs(); ++i) optional->components.push_back(c.input(i));
  c.set_output(0, Tensor::OfObject(DType::kVariant, std::move(optional)));
}

void HasValueShape(ShapeContext& c) {
  RequireScalar(c.shape(0), "optional");
  c.set_shape(0, {});
}

void HasValue(RunContext& c) {
  *c.output(0).data<bool>() = !ObjectAs<Optional>(c.input(0)).components.empty();
}

void GetValueShape(ShapeContext& c) {
  RequireScalar(c.shape(0), "optional");
  const std::vector<Shape>& shapes = c.attrs().Shapes("output_shapes");
  TR_REQUIRE(shapes.size() == c.num_outputs(), "there are {} output_shapes for {} output_types",
             shapes.size(), c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, shapes[i]);
}

void GetValue(RunContext& c) {
  const std::vector<Tensor>& components = ObjectAs<Optional>(c.input(0)).components;
  TR_REQUIRE(!components.empty(), "the optional has no value");
  TR_REQUIRE(components.size() == c.num_outputs(), "the optional has {} components, not {}",
             components.size(), c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, components[i]);
}

}  // namespace

OpTable OptionalOps() {
  static constexpr OpDef kOps[] = {
      {"OptionalFromValue", "(components: Toutput_types) -> (optional: variant)",
       "Toutput_types: list(type) >= 1", MakeFrom<ScalarOutputs, FromInputs>},
      {"OptionalNone", "() -> (optional: variant)", "", MakeFrom<ScalarOutputs, FromInputs>},
      {"OptionalHasValue", "(optional: variant) -> (has_value: bool)", "",
       MakeFrom<HasValueShape, HasValue>},
      {"OptionalGetValue", "(optional: variant) -> (components: output_types)",
       "output_types: list(type) >= 1, output_shapes: list(shape) >= 1",
       MakeFrom<GetValueShape, GetValue>},
  };
  return kOps;
}

}  // namespace tailrace
