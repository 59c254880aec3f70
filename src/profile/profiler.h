// Turns the profiler on and off, for every thread of the process. TAILRACE_PROFILE_DIR is read when
// the library loads.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profile/recording.h"

namespace tailrace::profile {

// Fails with ALREADY_EXISTS while a profile is in progress, unless the environment started that
// one, which then waits until this one ends.
void Start(const std::string& logdir);
// Fails with UNAVAILABLE unless Start has been called. A profile is also saved at exit.
void Stop(bool save);

bool IsRecording();
// Adds a named span of the calling thread, from `start_ns` (NowNs) until now.
void AddTrace(std::string_view name, Metadata metadata, int64_t start_ns);

}  // namespace tailrace::profile
