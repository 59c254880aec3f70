// Turns counted While loops over tensor lists, such as recurrent layers, into scans over tensors.
#pragma once

#include "base/function_ref.h"
#include "plan/flow.h"

namespace tailrace {

class RoutineCache;

// A scan has no condition, counters or lists, its results' shapes are known, and matmuls of its
// input rows are done for all steps at once. `freeze` is called on each loop's body, to make
// constants of the variables that it reads. Returns whether it replaced any loop; the flow must
// then be simplified again.
bool ReplaceLoopsByScans(Flow& flow, RoutineCache& cache, FunctionRef<void(Flow& body)> freeze);

}  // namespace tailrace
