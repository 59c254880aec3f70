// Orders the nodes of a graph that has TF1 loops.
#pragma once

#include <vector>

#include "graph/reach.h"

namespace tailrace {

struct OrderedItem {
  enum Kind { kNode, kLoopBegin, kLoopEnd };

  Kind kind;
  const Node* node = nullptr;
};

// The reached nodes, each after its inputs, with every loop's nodes together between its two
// markers. A loop's Enter nodes come before it, and its Exit nodes inside. Fails if a value crosses
// a loop's border in any other way.
std::vector<OrderedItem> OrderNodes(const Graph& graph, const Request& request);

// The op's name without a leading "Ref", for the ops that have both forms.
std::string_view PlainOpName(const Node& node);

}  // namespace tailrace
