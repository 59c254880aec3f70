// Builds a loop out of Enter, Merge, Switch, NextIteration and Exit nodes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace tailrace {

// A loop's condition or body, in a graph of its own.
struct LoopPart {
  const Graph& graph;
  // Placeholders for the loop variables.
  std::span<const Endpoint> inputs;
  std::span<const Endpoint> outputs;
};

// Copies both parts into the graph, and returns the variables' last values. On failure no node
// is added.
std::vector<Endpoint> AddWhileLoop(Graph& graph, std::string_view name,
                                   std::span<const Endpoint> initial_values,
                                   const LoopPart& condition, const LoopPart& body);

}  // namespace tailrace
