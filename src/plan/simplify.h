#pragma once

#include "plan/flow.h"

namespace tailrace {

// Infers shapes, folds constants and shape arithmetic, and removes ops that change nothing.
void Simplify(Flow& flow);

}  // namespace tailrace
