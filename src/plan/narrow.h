#pragma once

#include "plan/flow.h"

namespace tailrace {

// Where only a window of a value is ever read, computes only that window, and so on backwards.
// A classifier that reads a transformer's first token thus spares most of the last layer, and a
// strided 1x1 convolution three quarters of the layers before it.
void ComputeOnlyWhatIsRead(Flow& flow);

}  // namespace tailrace
