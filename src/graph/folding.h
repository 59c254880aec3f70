// Works out, while a graph is built, the values that shapes depend on.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "op/bound_op.h"

namespace tailrace {

// What is known of one tensor before any run.
struct TensorFacts {
  bool is_constant() const { return value.is_allocated() && !has_gaps; }

  Shape shape = Shape::Unknown();
  // Of what a resource or variant holds.
  Shape content = Shape::Unknown();
  // Allocated if it is small and known. Integers may be known only in part, as a Shape op's are.
  Tensor value;
  bool has_gaps = false;
};

using InputFacts = std::span<const TensorFacts* const>;

// An integer vector read as a shape, as far as it is known.
Shape AsShape(const TensorFacts& vector);

// Null if there is no kernel for the node. That is an error only for a run which needs it.
std::unique_ptr<BoundOp> TryToBind(const Node& node);

// Whether the node's inputs alone decide its outputs, and it has no other effect.
bool IsPure(const Node& node);
std::vector<Tensor> RunPure(const Node& node, const BoundOp& op, std::span<Tensor> arguments);

// Sets the values of the outputs, where it can. Their shapes must have been inferred.
void FoldSmallValues(const Node& node, const BoundOp& op, InputFacts inputs,
                     std::span<TensorFacts> outputs);

std::vector<Tensor*> PointersTo(std::span<Tensor> tensors);

}  // namespace tailrace
