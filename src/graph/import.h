// Reads a GraphDef into a graph.
#pragma once

#include "base/shared_bytes.h"
#include "graph/graph.h"

namespace tailrace {

// The graph keeps the bytes alive. On failure it is left as it was.
void ImportGraphDef(Graph& graph, const SharedBytes& proto);

}  // namespace tailrace
