#pragma once

#include "analysis/profiles/profile.h"

namespace tailrace::profiles {

// Picks the slow rank, and says in a few sentences where the time went, the largest cost first.
void AddFindings(Profile& profile);

}  // namespace tailrace::profiles
