#include "debug/numerics_message.h"

#include "debug/host_stack.h"

namespace tailrace::debug {
namespace {

constexpr size_t kMostInputsShown = 16;
constexpr int kMostCallersShown = 16;

bool IsUsersFile(std::string_view path) {
  for (std::string_view folder : {"/tensorflow/python/", "/keras/src/", "/tf_keras/", "-packages/",
                                  "/tailrace/_", "/lib/python3"}) {
    if (path.find(folder) != path.npos) return false;
  }
  return !path.starts_with("<frozen");
}

// As Python writes a tuple.
std::string ShapeText(const Shape& shape) {
  return Format("({}{})", Join(shape.dims()), shape.rank() == 1 ? "," : "");
}

std::string CauseText(const Culprit& culprit, const ValueEvent& event) {
  const std::string variable = culprit.variable ? Quote(culprit.variable->name()) : "";
  switch (culprit.cause) {
    case Culprit::kOp:
      return "this op made it";
    case Culprit::kInput:
      return "an input already held it when the program passed it in";
    case Culprit::kFeed:
      return Format("the value fed to {} holds it; no op has run", Quote(event.place.node->name));
    case Culprit::kConstant:
      return "a constant stored in the graph holds it";
    case Culprit::kStoredValue:
      return Format("the stored weight in variable {} already held it", variable);
    default:
      return Format("this update wrote it to variable {}", variable);
  }
}

std::string DescribeInput(const WatchedTensor& input) {
  const Variable* variable = VariableIn(*input.tensor);
  if (variable) return Format("variable {}", Quote(variable->name()));
  std::string text = ToString(*input.tensor);
  const TensorHealth health = HealthOf(input);
  if (health.has_range()) text += Format(" in [{:.7g}, {:.7g}]", health.min, health.max);
  if (health.negative_infinities) text += Format(", {} -Inf", health.negative_infinities);
  if (health.positive_infinities) text += Format(", {} +Inf", health.positive_infinities);
  if (health.nans) text += Format(", {} NaN", health.nans);
  return text;
}

std::string InputsText(const ValueEvent& event) {
  const auto describe = [&](size_t i) {
    const WatchedNode* node = event.place.node;
    return (node ? Quote(node->inputs[i]) + " " : "") + DescribeInput(event.inputs[i]);
  };
  const size_t count = event.inputs.size();
  if (count <= 1) return count ? Format("  Input tensor: {}\n", describe(0)) : "";
  std::string text = Format("  Input tensors ({}):\n", count);
  for (size_t i = 0; i < std::min(count, kMostInputsShown); ++i)
    text += Format("    {}: {}\n", i, describe(i));
  return text + (count > kMostInputsShown ? "    ...\n" : "");
}

std::string PlaceText(const WatchedPlace& place) {
  if (!place.node) return "";
  std::string text = Format("  Node: {}\n", EscapeForTerminal(place.node->name));
  if (!place.graph->name.empty())
    text += Format("  Graph name: \"{}\"\n", EscapeForTerminal(place.graph->name));
  const WatchedPlace* caller = place.caller;
  for (int shown = 0; caller && caller->node && shown < kMostCallersShown; ++shown) {
    text += Format("  Called from: {} ({})\n", EscapeForTerminal(caller->node->name),
                   EscapeForTerminal(caller->node->op));
    caller = caller->caller;
  }
  return text;
}

std::string StackText(const WatchedPlace& place, const CheckOptions& options) {
  const bool is_from_model = place.node && !place.node->stack.empty();
  const Stack stack = is_from_model ? place.node->stack : CaptureHostStack(place);
  const size_t shown = std::min<size_t>(stack.size(), options.stack_height_limit);
  if (shown == 0) return "";
  std::string text = Format("\n  Stack trace of {} (\"->\": inferred user code):\n",
                            is_from_model ? "op's creation" : "the call");
  if (shown < stack.size()) text += Format("    + ... (Omitted {} frames)\n", stack.size() - shown);
  for (const StackFrame& frame : std::span(stack).last(shown)) {
    std::string path = frame.file;
    if (path.size() > static_cast<size_t>(options.path_length_limit))
      path = "..." + path.substr(path.size() - options.path_length_limit);
    text += Format("    + {} (L{}) {}\n", EscapeForTerminal(path), frame.line,
                   EscapeForTerminal(frame.function));
    if (!IsUsersFile(frame.file)) continue;
    const std::vector<std::string> lines = ReadSourceLines(frame.file, is_from_model);
    if (frame.line < 1 || frame.line > lines.size()) continue;
    const std::string& line = lines[frame.line - 1];
    text += Format(
        " -> |   {}\n",
        EscapeForTerminal(line.substr(std::min(line.find_first_not_of(" \t"), line.size()))));
  }
  return text;
}

std::string KindsText(const TensorHealth& health) {
  std::vector<std::string_view> kinds;
  if (health.negative_infinities) kinds.push_back("-Inf");
  if (health.positive_infinities) kinds.push_back("+Inf");
  if (health.nans) kinds.push_back("NaN");
  return kinds.size() == 3 ? "-Inf, +Inf, and NaN" : Join(kinds, " and ");
}

}  // namespace

const Variable* VariableIn(const Tensor& tensor) {
  if (tensor.dtype() != DType::kResource || !tensor.is_allocated() || tensor.size() != 1)
    return nullptr;
  return dynamic_cast<const Variable*>(tensor.data<ObjectRef>()->get());
}

std::string DescribeCulprit(const Culprit& culprit, const ValueEvent& event,
                            const CheckOptions& options) {
  const TensorHealth& health = culprit.health;
  std::string text =
      Format("\n\n!!! Detected Infinity or NaN in {} of {} op \"{}\" (# of outputs: {}) !!!\n",
             culprit.output < 0 ? "the variable" : Format("output {}", culprit.output),
             event.place.node ? "graph" : "eagerly-executing", EscapeForTerminal(event.op),
             event.outputs.size());
  text += PlaceText(event.place);
  text += Format("  Cause: {}\n", CauseText(culprit, event));
  text += Format("  dtype: <dtype: '{}'>\n  shape: {}\n", culprit.tensor.dtype(),
                 ShapeText(culprit.tensor.shape()));
  if (health.negative_infinities)
    text += Format("  # of -Inf elements: {}\n", health.negative_infinities);
  if (health.positive_infinities)
    text += Format("  # of +Inf elements: {}\n", health.positive_infinities);
  if (health.nans) text += Format("  # of +NaN elements: {}\n", health.nans);
  text += InputsText(event) + StackText(event.place, options);
  if (health.nans == 0) {
    text +=
        "\n  If this Inf is deliberate, as in a mask, ignore the op by its name, or look for NaN "
        "only.\n";
  }
  return text + Format("\n : Tensor had {} values", KindsText(health));
}

}  // namespace tailrace::debug
