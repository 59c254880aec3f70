#pragma once

#include "analysis/profiles/read.h"

namespace tailrace::profiles {

// Streams all ranks' timelines into one Chrome trace, whose times count from the earliest event.
// A rank whose timeline is damaged or absent gets a warning. Fails if none has one.
void WriteTrace(Profile& profile, const std::string& path, const ProgressSink& progress = nullptr);

}  // namespace tailrace::profiles
