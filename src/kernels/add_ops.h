// Adds to the registry while the program runs.
#pragma once

#include <span>

#include "op/schema.h"

namespace tailrace {

// Fails with ALREADY_EXISTS if an op has one of these names.
void CheckOpNamesAreFree(std::span<const OpSchema* const> ops);
// Adds ops whose names are free and which live for ever. Other threads see all of them or none.
// Callers must take turns.
void AddOps(std::span<const OpSchema* const> ops);

// `load` is called before the first look-up, and before some later ones, and may add ops.
void SetOpLoader(void (*load)());

}  // namespace tailrace
