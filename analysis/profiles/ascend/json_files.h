// The small JSON files of a rank's folder. Each reader fails on damage.
#pragma once

#include "analysis/profiles/profile.h"
#include "analysis/text/text_file.h"
#include "base/string_map.h"

namespace tailrace::profiles::ascend {

// Adds the numbers and strings at the top of a file such as profiler_info.json, keeping those
// that are there already.
void ReadSettings(const std::string& path, StringMap<std::string>& settings);

// communication.json.
void ReadCommunication(const std::string& path, const ByteCounter& counter,
                       std::vector<CollectiveCall>& calls);

}  // namespace tailrace::profiles::ascend
