// What a run needs from a graph.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace tailrace {

// What a run is given and what it asks for.
struct Request {
  std::span<const Endpoint> feeds;
  std::span<const Endpoint> fetches;
  std::span<Node* const> targets;
  // Nodes whose effects an earlier step of a partial run has had. Only for a one-off run.
  std::span<const Node* const> finished = {};
};

// The nodes that the run executes. Each comes after its inputs, except along a loop's back edge.
std::vector<const Node*> ReachedNodes(const Graph& graph, const Request& request);

// The functions that an op's complete attributes name.
std::vector<FunctionAttr> CalledFunctions(const OpSchema& op, const Attrs& attrs);
// The functions that a node calls, by its name or through its attributes.
std::vector<FunctionAttr> CalledFunctions(const Node& node);

// How many nodes of each op the run can reach, counting every function that it can call once.
std::map<std::string, int> ReachedOps(const Graph& graph, const Request& request);

}  // namespace tailrace
