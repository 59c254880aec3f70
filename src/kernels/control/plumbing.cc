// Ops that bring values into a graph, or pass them on unchanged: TF1's control flow among them.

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

void SwitchShapes(ShapeContext& c) {
  RequireScalar(c.shape(1), "pred");
  for (int i : {0, 1}) {
    c.set_shape(i, c.shape(0));
    c.SetContentShape(i, c.ContentShape(0));
  }
}

void MergeOutputShapes(ShapeContext& c) {
  Shape common = c.shape(0);
  for (int i = 1; i < c.num_inputs(); ++i) common = CommonShape(common, c.shape(i));
  c.set_shape(0, common);
  c.set_shape(1, {});
}

void EnterShape(ShapeContext& c) {
  // A loop variable may change its shape from one iteration to the next.
  if (c.attrs().Bool("is_constant")) c.set_shape(0, c.shape(0));
  c.SetContentShape(0, c.ContentShape(0));
}

void LoopCondShape(ShapeContext& c) { c.set_shape(0, WithRank(c.shape(0), 0, "input")); }

// In a graph, the executor routes these ops' values itself.
void FailOutsideGraph(RunContext&) {
  Fail(Code::kUnimplemented, "this op runs only in a graph; use If or While");
}

void RunAbort(RunContext& c) {
  Fail(Code::kAborted, "the graph asked to end the process: {}",
       Quote(c.attrs().String("error_msg")));
}

constexpr auto kSwitch = MakeFrom<SwitchShapes, FailOutsideGraph>;
constexpr auto kMerge = MakeFrom<MergeOutputShapes, FailOutsideGraph>;
constexpr auto kEnter = MakeFrom<EnterShape, PassValues>;
constexpr std::string_view kForward = "(data: T) -> (output: T)";
constexpr std::string_view kForwardRef = "(data: ref T) -> (output: ref T)";
constexpr std::string_view kEnterAttrs =
    "T: type, frame_name: string, is_constant = false, parallel_iterations = 10";
constexpr auto kIdentity = MakeFrom<PassShapes, PassValues>;
constexpr auto kPlaceholder = MakeFrom<DeclaredShape, FailUnfed>;
constexpr std::string_view kUnary = "(input: T) -> (output: T)";

}  // namespace

OpTable PlumbingOps() {
  static constexpr OpDef kOps[] = {
      {"Const", "() -> (output: dtype)", "value: tensor, dtype: type", Make<Const>},
      {"NoOp", "() -> ()", "", kIdentity},
      {"Abort", "() -> ()", "error_msg = '', exit_without_error = false",
       MakeFrom<PassShapes, RunAbort>, 0,
       "Fails the run with ABORTED, and never ends the process."},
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
      {"Switch", "(data: T, pred: bool) -> (output_false: T, output_true: T)", "T: type", kSwitch},
      {"RefSwitch", "(data: ref T, pred: bool) -> (output_false: ref T, output_true: ref T)",
       "T: type", kSwitch},
      {"Merge", "(inputs: N * T) -> (output: T, value_index: int32)", "T: type, N: int >= 1",
       kMerge},
      {"RefMerge", "(inputs: ref N * T) -> (output: ref T, value_index: int32)",
       "T: type, N: int >= 1", kMerge},
      {"Enter", kForward, kEnterAttrs, kEnter, 0, "Iterations run one after another."},
      {"RefEnter", kForwardRef, kEnterAttrs, kEnter},
      {"Exit", kForward, "T: type", kIdentity},
      {"RefExit", kForwardRef, "T: type", kIdentity},
      {"NextIteration", kForward, "T: type", kIdentity},
      {"RefNextIteration", kForwardRef, "T: type", kIdentity},
      {"LoopCond", "(input: bool) -> (output: bool)", "", MakeFrom<LoopCondShape, PassValues>},
      {"ControlTrigger", "() -> ()", "", kIdentity},
  };
  return kOps;
}

}  // namespace tailrace
