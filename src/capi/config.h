// The ConfigProto and RunOptions messages. Fields that mean nothing here are skipped.
#pragma once

#include <string_view>

#include "plan/session.h"

namespace tailrace::capi {

SessionOptions DecodeConfig(std::string_view proto);
RunOptions DecodeRunOptions(std::string_view proto);
// Whether a RunOptions has any trace_level.
bool AsksForTrace(std::string_view proto);

}  // namespace tailrace::capi
