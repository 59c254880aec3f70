// Reads Tailrace's and TensorFlow's profiles.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/profiles/profile.h"

namespace tailrace::profiles {

// One rank for each *.xplane.pb file, or only warnings for a damaged one. Of the runs in one log
// folder it takes the latest, and those of processes that ran at the same time.
std::vector<Rank> ReadXPlanes(std::span<const std::string> paths);

}  // namespace tailrace::profiles
