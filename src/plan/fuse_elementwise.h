#pragma once

#include "plan/flow.h"

namespace tailrace {

// Replaces each group of elementwise ops whose intermediate values nothing else reads by one op.
// Other rules cannot see into that op, so this waits until the arguments' shapes are known.
void FuseElementwise(Flow& flow);

}  // namespace tailrace
