// From a graph to a flow: prunes, inlines calls, and removes identities and dead branches.
#pragma once

#include <string_view>

#include "graph/reach.h"
#include "plan/flow.h"

namespace tailrace {

// The flow's arguments are the feeds and its results the fetches. If the graph is a
// function's body, the function's name goes before node names.
// Fails with NOT_FOUND, naming them all, if the run needs ops that Tailrace lacks.
Flow Lower(const Graph& graph, const Request& request, Lowering lowering,
           std::string_view function = {});

}  // namespace tailrace
