// Makes up calls from the op tables.
#pragma once

#include "fuzz/mutators/random.h"
#include "graph/graph.h"

namespace tailrace::fuzz {

// Any op that the targets run.
const OpSchema& PickOp(Random& random);

// Adds a call that the op's shape function is likely to accept. Its inputs are outputs of the
// graph, new constants and new placeholders. May fail, leaving some of them behind.
void AddCall(Graph& graph, Random& random);

}  // namespace tailrace::fuzz
