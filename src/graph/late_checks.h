#pragma once

#include <string_view>

namespace tailrace {

// Whether TensorFlow leaves some of the op's checks until a node runs. A shape function of ours
// makes them all, so for such an op its refusal must not stop a graph from being built: programs do
// build nodes that they never run. scripts/checks/graph-building finds these ops.
bool HasLateChecks(std::string_view op);

}  // namespace tailrace
