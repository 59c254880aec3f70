#pragma once

#include "analysis/profiles/profile.h"

namespace tailrace::profiles {

// Fills in the profile's collectives and waits, using up the ranks' calls.
//
// A collective ends on all its ranks together, so the rank with the shortest call came last, and
// the rest of each other call was spent waiting. Unlike start times, that needs no common clock.
void MatchCollectives(Profile& profile);

// Null for a rank that is not known to have waited or been waited for.
const Waits* WaitsOf(const Profile& profile, size_t rank);

}  // namespace tailrace::profiles
