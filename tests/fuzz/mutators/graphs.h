// Changes a GraphDef in ways that it is likely to survive. Both may fail.
#pragma once

#include <string>
#include <string_view>

#include "fuzz/mutators/random.h"

namespace tailrace::fuzz {

// Changes values, shapes and attributes, or starts afresh with another op.
std::string MutateCalls(std::string_view graph_def, Random& random);

// Also changes edges, ops, functions and the message itself.
std::string MutateGraph(std::string_view graph_def, Random& random);

}  // namespace tailrace::fuzz
