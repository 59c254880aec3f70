// Turns part of a graph into a function.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace tailrace {

struct FunctionOutline {
  std::string name;
  // Makes the name differ between functions that differ.
  bool append_hash = false;
  std::string description;
  // When unset, every node except those that make the inputs.
  std::optional<std::vector<const Node*>> body;
  std::vector<Endpoint> inputs;
  std::vector<Endpoint> outputs;
  // Nodes that every call runs.
  std::vector<const Node*> control_outputs;
  // When empty, names are derived from the nodes'.
  std::vector<std::string> output_names;
  std::vector<std::string> control_output_names;
};

std::shared_ptr<const Function> MakeFunction(const Graph& graph, const FunctionOutline& outline);

}  // namespace tailrace
