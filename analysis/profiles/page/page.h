#pragma once

#include <string>
#include <string_view>

#include "analysis/profiles/profile.h"

namespace tailrace::profiles {

// A self-contained page. `json` is what `tailrace profile --json` prints for the profile.
std::string ReportPage(const Profile& profile, std::string_view json);

}  // namespace tailrace::profiles
