// Adds stored nodes to a graph, whatever order they were stored in.
#pragma once

#include <span>
#include <string_view>

#include "base/function_ref.h"
#include "graph/graph.h"
#include "graph/node_def.h"

namespace tailrace {

// What an input's text refers to.
struct NodeSource {
  // The stored node that must be added first, if any.
  static constexpr int kOutside = -1;
  FunctionRef<int(std::string_view input)> stored_index;
  // `added` is that node, or null for kOutside. For a control input, only the node matters.
  FunctionRef<Endpoint(std::string_view input, Node* added)> endpoint;
  // Called on each node just before it is added.
  FunctionRef<void(Node& node)> adjust;
};

// Moves the attributes out of `defs`, and returns the nodes in the order of `defs`. The only
// cycles allowed run from a NextIteration to a Merge.
std::vector<Node*> AddNodes(Graph& graph, std::span<NodeDef> defs, const NodeSource& source);

}  // namespace tailrace
