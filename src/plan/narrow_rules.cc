#include "plan/narrow_rules.h"

#include "plan/rewriter.h"

namespace tailrace {
namespace {

bool IsOneOf(const Instruction& instruction, std::initializer_list<std::string_view> ops) {
  return std::any_of(ops.begin(), ops.end(), [&](auto op) { return instruction.Is(op); });
}

// Starts from an unchanged op that reads all of its inputs.
class Rules {
 public:
  Rules(const Flow& flow, const Instruction& op, const Window& output)
      : flow_(flow), op_(op), output_(output), shape_(flow.shape(op.outputs[0])), result_{op.op} {
    for (ValueId id : op.inputs) result_.inputs.push_back(WholeWindow(flow.shape(id)));
  }

  std::optional<Narrowed> Apply() && {
    return Follow() ? std::optional(std::move(result_)) : std::nullopt;
  }

 private:
  bool Follow() {
    if (op_.Has(kView)) return FollowView();
    if (IsElementwise(flow_, op_)) {
      for (size_t i = 0; i < op_.inputs.size(); ++i) FollowBroadcast(i);
      return true;
    }
    if (op_.Is("Transpose")) return FollowTranspose();
    if (op_.Is("Einsum")) return FollowEinsum();
    if (shape_.rank() == 0 || output_.back().count != shape_[-1]) return false;

    // The rest need whole rows.
    if (IsOneOf(op_, {"Softmax", "LogSoftmax", "_LayerNorm", "_Dense"})) {
      FollowBroadcast(0, 1);
      return !op_.Is("_Dense") || FollowResidual();
    }
    if (op_.Is("BatchMatMulV2")) {
      FollowBroadcast(0, 2);
      FollowBroadcast(1, 2);
      result_.inputs[0][input(0).rank() - (op_.attrs().Bool("adj_x") ? 1 : 2)] =
          output_[shape_.rank() - 2];
      return true;
    }
    return IsOneOf(op_, {"_Conv", "_DepthwiseConv"}) && FollowConvolution() && FollowResidual();
  }

  const Shape& input(int i) const { return flow_.shape(op_.inputs[i]); }

  // Along all but the last `skipped` axes.
  void FollowBroadcast(int i, int skipped = 0) {
    for (int back = skipped + 1; back <= input(i).rank(); ++back) {
      if (input(i)[-back] != 1)
        result_.inputs[i][input(i).rank() - back] = output_[shape_.rank() - back];
    }
  }

  bool FollowReshape(int i) {
    const std::optional<Window> window = Reshaped(output_, shape_, input(i));
    if (window) result_.inputs[i] = *window;
    return window.has_value();
  }

  bool FollowResidual() {
    return !op_.attrs().Int("has_residual") || FollowReshape(op_.inputs.size() - 1);
  }

  bool FollowView() {
    const DType dtype = flow_.dtype(op_.outputs[0]);
    if (flow_.dtype(op_.inputs[0]) != dtype) return false;
    result_.op = BindReshape(dtype);
    result_.inputs.resize(1);
    return FollowReshape(0);
  }

  bool FollowTranspose() {
    const Tensor* order = flow_.constant(op_.inputs[1]);
    for (int axis = 0; order && axis < shape_.rank(); ++axis) {
      const int64_t source = order->IntegerAt(axis);
      result_.inputs[0][source < 0 ? source + shape_.rank() : source] = output_[axis];
    }
    return order != nullptr;
  }

  bool FollowEinsum() {
    const std::string_view equation = op_.attrs().String("equation");
    if (equation.find_first_of(". ") != equation.npos) return false;
    const size_t arrow = equation.find("->");
    const std::string_view labels = equation.substr(arrow + 2);
    for (size_t at = 0, i = 0, axis = 0; at < arrow; ++at) {
      if (equation[at] == ',') {
        ++i, axis = 0;
        continue;
      }
      const size_t place = labels.find(equation[at]);
      if (place != labels.rfind(equation[at])) return false;
      if (place != labels.npos) result_.inputs[i][axis] = output_[place];
      ++axis;
    }
    return true;
  }

  // Every other pixel of the output is the same convolution at twice the stride. Without padding,
  // a 1x1 filter needs no stride at all if it is given just the pixels that it reads.
  bool FollowConvolution() {
    const simd::ConvShape conv = ConvShapeOf(flow_, op_);
    const bool is_pointwise = conv.taps() == 1 && !conv.y().is_padded() && !conv.x().is_padded();
    std::vector<int64_t> strides(4, 1), pads(8);
    result_.inputs[0][0] = output_[0];
    for (int axis : {1, 2}) {
      simd::ConvAxis along = conv.axes[axis];
      const Span& wanted = output_[axis];
      const int64_t first = along.Source(wanted.begin, 0);
      along.stride *= wanted.step;
      along.output = wanted.count;
      if (is_pointwise) {
        result_.inputs[0][axis] = Span::Of(first, wanted.count, along.stride);
        continue;
      }
      // The padding must give exactly that many outputs.
      const int64_t beyond = first + along.reach() - along.input;
      if (first > 0 || beyond <= -along.stride) return false;
      strides[axis] = along.stride;
      pads[2 * axis] = -first;
      pads[2 * axis + 1] = std::max<int64_t>(beyond, 0);
    }
    Attrs attrs = op_.attrs();
    attrs.Set("strides", strides);
    attrs.Set("padding", "EXPLICIT");
    attrs.Set("explicit_paddings", pads);
    result_.op = BindOp(op_.op->schema().name, attrs.entries());
    return true;
  }

  const Flow& flow_;
  const Instruction& op_;
  const Window& output_;
  const Shape& shape_;
  Narrowed result_;
};

bool MayChange(const Flow& flow, const Instruction& instruction) {
  const auto has_elements = [&](ValueId id) { return flow.shape(id).num_elements() > 0; };
  return instruction.is_static && !instruction.is_kept && !instruction.Has(kStateful) &&
         instruction.outputs.size() == 1 && IsPlain(flow.dtype(instruction.outputs[0])) &&
         std::all_of(instruction.inputs.begin(), instruction.inputs.end(), has_elements) &&
         has_elements(instruction.outputs[0]);
}

}  // namespace

bool IsElementwise(const Flow& flow, const Instruction& op) {
  if (IsOneOf(op, {"SelectV2", "LogicalAnd", "LogicalOr", "LogicalNot", "Cast"})) return true;
  if (op.Is("BiasAdd")) return op.attrs().String("data_format") == "NHWC";
  return flow.dtype(op.outputs[0]) == DType::kFloat32 &&
         IsOneOf(op, {"Add",     "AddV2", "Sub",        "Mul",       "RealDiv",           "Maximum",
                      "Minimum", "Neg",   "Exp",        "Square",    "SquaredDifference", "Sqrt",
                      "Rsqrt",   "Relu",  "Relu6",      "LeakyRelu", "Sigmoid",           "Tanh",
                      "Erf",     "Erfc",  "_Activation"});
}

std::optional<Narrowed> Narrow(const Flow& flow, const Instruction& instruction,
                               const Window& output) {
  if (!MayChange(flow, instruction)) return std::nullopt;
  return Rules(flow, instruction, output).Apply();
}

std::optional<Narrowed> NarrowInputs(const Flow& flow, const Instruction& instruction) {
  if (!MayChange(flow, instruction)) return std::nullopt;
  const ValueId output = instruction.outputs[0];
  std::optional<Narrowed> narrowed;
  if (instruction.Is("_Conv")) {
    narrowed = Rules(flow, instruction, WholeWindow(flow.shape(output))).Apply();
  } else if (const std::optional<Cut> cut = CutOf(flow, instruction, output);
             cut && cut->input == 0) {
    narrowed = {BindReshape(flow.dtype(output)), {cut->window}};
  }
  // For less, the slices that other inputs may need would cost what it saves.
  const int64_t whole = narrowed ? flow.shape(instruction.inputs[0]).num_elements() : 0;
  return narrowed && 2 * ShapeOf(narrowed->inputs[0]).num_elements() <= whole ? narrowed
                                                                              : std::nullopt;
}

}  // namespace tailrace
