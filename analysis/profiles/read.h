#pragma once

#include <functional>
#include <string>

#include "analysis/profiles/profile.h"

namespace tailrace::profiles {

// Is told now and then how far long work has come, from any thread but one at a time. It may be
// null.
using ProgressSink = std::function<void(std::string_view message)>;

// Finds every rank under a folder, or takes one file, and analyses them in parallel. It fails only
// if there is none: a damaged file costs its own part, and gives a warning.
Profile ReadProfile(const std::string& path, const ProgressSink& progress = nullptr);

// The profile's and its ranks'.
std::vector<std::string> AllWarnings(const Profile& profile);

}  // namespace tailrace::profiles
