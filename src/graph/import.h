// Reads a GraphDef into a graph.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/shared_bytes.h"
#include "graph/graph.h"

namespace tailrace {

// A node's name in the GraphDef, and one of its outputs or Use::kControl.
using StoredOutput = std::pair<std::string, int>;

struct ImportOptions {
  // "name" becomes "prefix/name".
  std::string prefix;
  // Whether a name or prefix that is taken gets a numbered suffix.
  bool uniquify_names = false;
  bool uniquify_prefix = false;
  std::string default_device;
  // What imported nodes use instead of the stored outputs.
  std::map<StoredOutput, Endpoint> input_map;
  // Every imported node runs after these.
  std::vector<Node*> control_inputs;
  std::vector<StoredOutput> return_outputs;
  std::vector<std::string> return_nodes;
};

struct ImportResults {
  std::vector<Endpoint> outputs;
  std::vector<Node*> nodes;
  // The keys of the input map that nothing in the GraphDef makes or uses.
  std::vector<StoredOutput> missing_inputs;
};

// The graph keeps the bytes alive. On failure it is left as it was.
ImportResults ImportGraphDef(Graph& graph, const SharedBytes& proto,
                             const ImportOptions& options = {});

// `name`, or else the first of name_1, name_2... that names neither a node nor a scope of nodes.
std::string UnusedName(const Graph& graph, std::string_view name);

}  // namespace tailrace
