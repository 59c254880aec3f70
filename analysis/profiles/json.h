#pragma once

#include "analysis/profiles/profile.h"

namespace tailrace::profiles {

// What `tailrace profile --json` prints, the page draws and Python gets. With another profile, it
// also holds their "diff".
std::string ToJson(const Profile& profile, const Profile* other = nullptr);

}  // namespace tailrace::profiles
