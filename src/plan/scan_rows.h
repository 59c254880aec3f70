// Lets threads take some of a batch each through all of a scan's steps, and so share nothing.
#pragma once

#include "plan/flow.h"

namespace tailrace {

// If each row of a step's results comes from that row of its arguments alone, makes the step serve
// any number of rows and returns true. The step must be simplified, and its shapes known.
bool AllowAnyRowCount(Flow& step);

}  // namespace tailrace
