// Writes graphs as the messages that TensorFlow reads.
#pragma once

#include <span>
#include <string>

#include "graph/graph.h"

namespace tailrace {

std::string EncodeGraphDef(const Graph& graph);
std::string EncodeVersionDef(const GraphVersions& versions);

std::string EncodeNodeDef(const Node& node);
// Under another name and with its inputs spelled out, as in a function's body.
std::string EncodeNodeDef(const Node& node, std::string_view name,
                          std::span<const std::string> inputs);

}  // namespace tailrace
