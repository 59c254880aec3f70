// Ops that bring values into a graph or pass them on unchanged.

#include "kernels/kernel_support.h"
#include "op/attr_value.h"

namespace tailrace {
namespace {

class Const final : public Kernel {
 public:
  explicit Const(const Attrs& attrs) : value_(*attrs.Find("value")->get_if<TensorAttr>()) {
    TR_REQUIRE(value_.header().dtype() == attrs.Type("dtype"),
               "the value is {}, but the attribute 'dtype' is {}", value_.header(),
               attrs.Type("dtype"));
  }
  void InferShapes(ShapeContext& c) const override { c.set_shape(0, value_.header().shape()); }
  void Run(RunContext& c) const override { c.set_output(0, value_.get()); }

 private:
  TensorAttr value_;
};

void PassShapes(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_shape(i, c.shape(i));
    if (kObjectTypes.contains(c.dtype(i))) c.SetContentShape(i, c.ContentShape(i));
  }
}

void PassValues(RunContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, c.input(i));
}

void DeclaredShape(ShapeContext& c) { c.set_shape(0, c.attrs().GetShape("shape")); }

void FailUnfed(RunContext& c) {
  Fail(Code::kInvalidArgument, "this placeholder needs a value: feed it a tensor of {}{}",
       c.output_dtype(0), c.output_shape(0));
}

void DefaultedShape(ShapeContext& c) {
  MergeShapes(c.shape(0), c.attrs().GetShape("shape"), "the default and the placeholder");
  // A feed may replace the default, so only the declared shape is certain.
  DeclaredShape(c);
}

constexpr auto kIdentity = MakeFrom<PassShapes, PassValues>;
constexpr auto kPlaceholder = MakeFrom<DeclaredShape, FailUnfed>;
constexpr std::string_view kUnary = "(input: T) -> (output: T)";

}  // namespace

OpTable PlumbingOps() {
  static constexpr OpDef kOps[] = {
      {"Const", "() -> (output: dtype)", "value: tensor, dtype: type", Make<Const>},
      {"NoOp", "() -> ()", "", kIdentity},
      {"Identity", kUnary, "T: type", kIdentity, kView},
      {"IdentityN", kUnary, "T: list(type) >= 1", kIdentity},
      {"RefIdentity", "(input: ref T) -> (output: ref T)", "T: type", kIdentity},
      {"Snapshot", kUnary, "T: type", kIdentity, kView},
      {"StopGradient", kUnary, "T: type", kIdentity, kView},
      {"PreventGradient", kUnary, "T: type, message = ''", kIdentity, kView},
      {"Placeholder", "() -> (output: dtype)", "dtype: type, shape: shape = ?", kPlaceholder},
      {"PlaceholderV2", "() -> (output: dtype)", "dtype: type, shape: shape", kPlaceholder},
      {"PlaceholderWithDefault", "(input: dtype) -> (output: dtype)", "dtype: type, shape: shape",
       MakeFrom<DefaultedShape, PassValues>},
  };
  return kOps;
}

}  // namespace tailrace
