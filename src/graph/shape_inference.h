// What can be known about a graph's tensors before it runs.
#pragma once

#include <optional>
#include <vector>

#include "graph/folding.h"
#include "graph/graph.h"

namespace tailrace {

// A node is examined when it, or something that depends on it, is first asked about, so importing
// a graph costs nothing here. Hold the graph's mutex while using it.
class ShapeInference {
 public:
  explicit ShapeInference(const Graph& graph) : graph_(graph) {}

  // A node that contradicts itself has unknown shapes. A reference has its value's shape.
  Shape ShapeOf(Endpoint endpoint) { return FactsOf(endpoint).shape; }
  // Fails if the node's shape function refuses what is known of its inputs.
  void Check(const Node& node);
  // Adds to what is known. Fails on a contradiction.
  void Refine(Endpoint endpoint, const Shape& shape);
  // For a node that has changed. What was concluded from it stays, as in TensorFlow.
  void Forget(const Node& node) {
    if (node.id < facts_.size()) facts_[node.id].reset();
  }
  // The value, if constants and known shapes decide it.
  std::optional<Tensor> Evaluate(Endpoint endpoint);

 private:
  using NodeFacts = std::vector<TensorFacts>;

  const TensorFacts& FactsOf(Endpoint endpoint);
  // For a node that is examined already; otherwise nothing is known.
  const TensorFacts& Known(Endpoint endpoint) const;
  void ExamineInputs(const Node& node);
  // The inputs must have been examined.
  void Examine(const Node& node, bool is_strict);
  void ExamineCall(const FunctionAttr& function, InputFacts inputs, NodeFacts& outputs);

  const Graph& graph_;
  // By node id.
  std::vector<std::optional<NodeFacts>> facts_;
  // For a function's body: the calls around it, and how many more nodes they may all decode.
  int call_depth_ = 0;
  int64_t* call_budget_ = nullptr;
};

}  // namespace tailrace
