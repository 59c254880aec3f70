#include "graph/graph.h"

#include "base/arithmetic.h"
#include "graph/node_def.h"
#include "kernels/registry.h"

namespace tailrace {

DType Endpoint::dtype() const { return node->schema ? node->output_types[index] : DType::kInvalid; }

std::string ToString(Endpoint endpoint) {
  return Format("{}:{}", endpoint.node->name, endpoint.index);
}

std::string DescribeNode(std::string_view name, std::string_view op) {
  return Format("node {} ({})", Quote(name), EscapeForTerminal(op));
}

Node* Graph::Add(Node node, std::span<const int> list_lengths) {
  try {
    Check(node, list_lengths);
  } catch (Error& error) {
    error.Blame(DescribeNode(node.name, node.op));
    throw;
  }
  node.graph = this;
  node.id = size();
  Node& added = nodes_.emplace_back(std::move(node));
  by_name_.emplace(added.name, &added);
  return &added;
}

void Graph::Check(Node& node, std::span<const int> list_lengths) const {
  TR_REQUIRE(!node.name.empty(), "a node needs a name");
  TR_REQUIRE(!Find(node.name), "the graph already has a node of this name");
  for (const Node* control : node.control_inputs) {
    TR_REQUIRE(control && control->graph == this, "a control input is not in this graph");
  }
  std::vector<DType> types;
  for (Endpoint input : node.inputs) {
    if (input.node) CheckEndpoint(input);
    types.push_back(input.node ? input.dtype() : DType::kInvalid);
  }

  // The planner's own ops trust their attributes, so no graph may name one.
  node.schema = node.op.starts_with('_') ? nullptr : FindOp(node.op);
  if (!node.schema && (node.function = library_->Find(node.op))) {
    node.schema = &node.function->signature();
  }
  if (!node.schema) return;

  node.schema->InferAttrs(types, list_lengths, node.attrs);
  node.schema->CompleteAttrs(node.attrs);
  if (std::find(types.begin(), types.end(), DType::kInvalid) != types.end()) {
    const std::vector<DType> expected = node.schema->InputTypes(node.attrs);
    for (size_t i = 0; i < std::min(types.size(), expected.size()); ++i) {
      if (types[i] == DType::kInvalid) types[i] = expected[i];
    }
  }
  node.schema->CheckInputTypes(node.attrs, types);
  node.output_types = node.schema->OutputTypes(node.attrs);
}

void Graph::SetBackEdge(Node& merge, int input, Endpoint source) {
  CheckEndpoint(source);
  const DType expected = merge.schema->InputTypes(merge.attrs)[input];
  TR_REQUIRE(source.dtype() == expected || WithoutRef(source.dtype()) == expected,
             "{}: input {} must be {}, but is {}", DescribeNode(merge.name, merge.op), input,
             expected, source.dtype());
  merge.inputs[input] = source;
  if (merge.id < uses_.size()) uses_.clear();
}

std::span<const Use> Graph::UsesOf(const Node& node) {
  const int indexed = static_cast<int>(uses_.size());
  uses_.resize(size());
  for (int id = indexed; id < size(); ++id) {
    Node& consumer = nodes_[id];
    for (int i = 0; i < consumer.inputs.size(); ++i) {
      if (const Node* source = consumer.inputs[i].node) uses_[source->id].push_back({&consumer, i});
    }
    for (const Node* source : consumer.control_inputs) uses_[source->id].push_back({&consumer});
  }
  return uses_[node.id];
}

void Graph::Truncate(int size) {
  if (size < uses_.size()) uses_.clear();
  for (; this->size() > size; nodes_.pop_back()) by_name_.erase(nodes_.back().name);
}

Node* Graph::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

Endpoint Graph::GetTensor(std::string_view name) const {
  const TensorName parts = ParseTensorName(name);
  const Endpoint endpoint{Find(parts.node), parts.index};
  TR_CHECK(endpoint.node, kNotFound, "the graph has no node named {}", Quote(parts.node));
  CheckEndpoint(endpoint);
  return endpoint;
}

void Graph::CheckEndpoint(Endpoint endpoint) const {
  const Node* node = endpoint.node;
  TR_REQUIRE(node, "the operation is null");
  TR_REQUIRE(node->graph == this, "{} belongs to another graph",
             DescribeNode(node->name, node->op));
  TR_CHECK(InRange(endpoint.index, node->schema ? node->output_types.size() : kMaxListLength),
           kOutOfRange, "{} has {} outputs, so there is no output {}",
           DescribeNode(node->name, node->op), node->output_types.size(), endpoint.index);
}

}  // namespace tailrace
