#pragma once

#include <string>
#include <string_view>

#include "profile/recording.h"

namespace tailrace::profile {

// An XSpace message that XProf opens.
std::string EncodeXSpace(const Snapshot& snapshot, std::string_view host_name);

}  // namespace tailrace::profile
