#pragma once

#include "analysis/profiles/profile.h"

namespace tailrace::profiles {

// Fills in the profile's collectives and waits, using up the ranks' calls.
//
// A collective ends on all its ranks together, so the rank with the shortest call came last, and
// the rest of each other call was spent waiting. Unlike start times, that needs no common clock.
void MatchCollectives(Profile& profile);

}  // namespace tailrace::profiles
