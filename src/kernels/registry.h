// Finds ops by name.
#pragma once

#include <string_view>
#include <vector>

#include "op/schema.h"

namespace tailrace {

// Null if there is no such op. Definitions are parsed on first use and live for ever.
const OpSchema* FindOp(std::string_view name);
// Fails with NOT_FOUND.
const OpSchema& GetOp(std::string_view name);

// Sorted by name, and including the planner's own ops, whose names start with an underscore.
std::vector<const OpSchema*> AllOps();

}  // namespace tailrace
