#include "graph/shape_inference.h"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_set>

#include "graph/function_body.h"
#include "graph/late_checks.h"
#include "graph/reach.h"
#include "op/shape_rules.h"

namespace tailrace {
namespace {

// Recursive functions would never end, and nested ones can take exponential time.
constexpr int kMaxCallDepth = 24;
constexpr int64_t kMaxCalledNodes = 100'000;

// Answers a shape function's questions about one node.
class NodeView final : public GraphFacts {
 public:
  NodeView(const Node& node, InputFacts inputs, std::span<TensorFacts> outputs)
      : inputs_(inputs), outputs_(outputs), types_(node.schema->InputTypes(node.attrs)) {}

  void InferShapes(const Node& node, const BoundOp& op) {
    // Kernels see a reference as a resource handle, with the value as its content.
    std::vector<Tensor> arguments, results(outputs_.size());
    for (size_t i = 0; i < types_.size(); ++i) {
      const TensorFacts& input = *inputs_[i];
      arguments.push_back(IsRef(types_[i])      ? Tensor::Unallocated(DType::kResource, {})
                          : input.is_constant() ? input.value
                                                : Tensor::Unallocated(types_[i], input.shape));
    }
    op.InferShapes(PointersTo(arguments), results, this);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      outputs_[i].shape = IsRef(node.output_types[i]) ? outputs_[i].content : results[i].shape();
    }
  }

  Shape ShapeValue(int input) override { return AsShape(*inputs_[input]); }
  Shape ContentShape(int input) override {
    return IsRef(types_[input]) ? inputs_[input]->shape : inputs_[input]->content;
  }
  void SetContentShape(int output, const Shape& shape) override {
    outputs_[output].content = shape;
  }

 private:
  InputFacts inputs_;
  std::span<TensorFacts> outputs_;
  std::vector<DType> types_;
};

// What TensorFlow inferred when it wrote the graph.
std::span<const Shape> RecordedShapes(const Node& node) {
  const AttrValue* value = node.attrs.Find("_output_shapes");
  if (!value &&
      (node.op.ends_with("If") || node.op.ends_with("Case") || node.op.ends_with("While"))) {
    value = node.attrs.Find("output_shapes");
  }
  const auto* shapes = value ? value->get_if<std::vector<Shape>>() : nullptr;
  return shapes ? *shapes : std::span<const Shape>();
}

bool IsCall(const Node& node) { return node.function || node.op.ends_with("PartitionedCall"); }

// A node is added after its inputs, except for the source of a loop's back edge.
bool IsBackEdge(Endpoint input, const Node& node) { return input.node->id >= node.id; }

// The nodes that feed `node` along data edges that pass the test. Each comes after its inputs.
std::vector<const Node*> Ancestors(const Node& node, FunctionRef<bool(Endpoint)> is_wanted) {
  std::vector<const Node*> nodes;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Node& consumer) {
    for (Endpoint input : consumer.inputs) {
      if (!IsBackEdge(input, consumer) && is_wanted(input) && seen.insert(input.node).second) {
        nodes.push_back(input.node);
      }
    }
  };
  visit(node);
  for (size_t next = 0; next < nodes.size(); ++next) visit(*nodes[next]);
  std::sort(nodes.begin(), nodes.end(), [](const Node* a, const Node* b) { return a->id < b->id; });
  return nodes;
}

}  // namespace

void ShapeInference::Check(const Node& node) {
  ExamineInputs(node);
  try {
    Examine(node, true);
  } catch (Error& error) {
    error.Blame(DescribeNode(node.name, node.op));
    throw;
  }
}

void ShapeInference::Refine(Endpoint endpoint, const Shape& shape) {
  Shape merged = MergeShapes(ShapeOf(endpoint), shape, "the known shape and the new one");
  NodeFacts& outputs = *facts_[endpoint.node->id];
  if (endpoint.index >= outputs.size()) outputs.resize(endpoint.index + 1);
  outputs[endpoint.index].shape = std::move(merged);
}

const TensorFacts& ShapeInference::FactsOf(Endpoint endpoint) {
  graph_.CheckEndpoint(endpoint);
  const Node& node = *endpoint.node;
  if (node.id >= facts_.size() || !facts_[node.id]) {
    ExamineInputs(node);
    Examine(node, false);
  }
  return Known(endpoint);
}

const TensorFacts& ShapeInference::Known(Endpoint endpoint) const {
  static const TensorFacts& nothing = *new TensorFacts;
  const std::optional<NodeFacts>& outputs = facts_[endpoint.node->id];
  return outputs && endpoint.index < outputs->size() ? (*outputs)[endpoint.index] : nothing;
}

void ShapeInference::ExamineInputs(const Node& node) {
  facts_.resize(graph_.size());
  const auto is_new = [&](Endpoint input) { return !facts_[input.node->id]; };
  for (const Node* source : Ancestors(node, is_new)) Examine(*source, false);
}

void ShapeInference::Examine(const Node& node, bool is_strict) {
  const std::span<const Shape> recorded = RecordedShapes(node);
  NodeFacts outputs(node.schema ? node.output_types.size() : recorded.size());
  const TensorFacts nothing;
  std::vector<const TensorFacts*> inputs;
  for (Endpoint input : node.inputs) {
    inputs.push_back(IsBackEdge(input, node) ? &nothing : &Known(input));
  }

  if (node.schema && IsCall(node)) {
    const bool is_recorded = !recorded.empty() && std::all_of(recorded.begin(), recorded.end(),
                                                              std::mem_fn(&Shape::has_rank));
    if (!is_recorded) ExamineCall(CalledFunctions(node).at(0), inputs, outputs);
  } else if (const std::unique_ptr<BoundOp> op = TryToBind(node)) {
    try {
      NodeView(node, inputs, outputs).InferShapes(node, *op);
      FoldSmallValues(node, *op, inputs, outputs);
    } catch (const Error& error) {
      if (is_strict && error.code() == Code::kInvalidArgument && !HasLateChecks(node.op)) throw;
    }
  }

  for (size_t i = 0; i < std::min(recorded.size(), outputs.size()); ++i) {
    Shape& shape = outputs[i].shape;
    if (shape.IsCompatibleWith(recorded[i])) shape = MergeShapes(shape, recorded[i], "the shapes");
  }
  facts_[node.id] = std::move(outputs);
}

void ShapeInference::ExamineCall(const FunctionAttr& function, InputFacts inputs,
                                 NodeFacts& outputs) {
  int64_t own_budget = kMaxCalledNodes;
  int64_t& budget = call_budget_ ? *call_budget_ : own_budget;
  if (call_depth_ >= kMaxCallDepth || budget <= 0) return;
  FunctionBody body;
  try {
    body = InstantiateFunction(function, graph_.library());
  } catch (const Error&) {
    // The function may be added later. If it is broken, the run that calls it says so.
    return;
  }
  budget -= body.graph->size();
  if (body.arguments.size() != inputs.size() || body.results.size() != outputs.size()) return;

  ShapeInference inner(*body.graph);
  inner.call_depth_ = call_depth_ + 1;
  inner.call_budget_ = &budget;
  inner.facts_.resize(body.graph->size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    TensorFacts argument = *inputs[i];
    if (argument.value.dtype() != body.arguments[i]->output_types[0]) argument.value = {};
    inner.facts_[body.arguments[i]->id] = NodeFacts{std::move(argument)};
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorFacts& result = inner.FactsOf(body.results[i]);
    outputs[i].shape = result.shape;
    outputs[i].content = result.content;
  }
}

std::optional<Tensor> ShapeInference::Evaluate(Endpoint endpoint) {
  if (const TensorFacts& facts = FactsOf(endpoint); facts.is_constant()) return facts.value;

  // The values that were too big to keep.
  const auto is_open = [&](Endpoint input) { return !Known(input).is_constant(); };
  std::vector<const Node*> nodes = Ancestors(*endpoint.node, is_open);
  nodes.push_back(endpoint.node);
  if (!std::all_of(nodes.begin(), nodes.end(), [](const Node* node) { return IsPure(*node); })) {
    return std::nullopt;
  }
  std::map<int, std::vector<Tensor>> values;
  for (const Node* node : nodes) {
    const std::unique_ptr<BoundOp> op = TryToBind(*node);
    if (!op) return std::nullopt;
    std::vector<Tensor> arguments;
    for (Endpoint input : node->inputs) {
      arguments.push_back(is_open(input) ? values.at(input.node->id)[input.index]
                                         : Known(input).value);
    }
    values[node->id] = RunPure(*node, *op, arguments);
  }
  return values[endpoint.node->id][endpoint.index];
}

}  // namespace tailrace
