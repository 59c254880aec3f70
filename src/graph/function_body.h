// Turns a function into a graph.
#pragma once

#include <memory>
#include <vector>

#include "graph/graph.h"

namespace tailrace {

struct FunctionBody {
  Ref<Graph> graph;
  // Placeholders.
  std::vector<Node*> arguments;
  std::vector<Endpoint> results;
  // Nodes that a call runs for their effects.
  std::vector<Node*> effects;
};

// Decodes the body, with `call.attrs` put in for the function's own attributes.
FunctionBody InstantiateFunction(const FunctionAttr& call,
                                 const std::shared_ptr<FunctionLibrary>& library);

}  // namespace tailrace
