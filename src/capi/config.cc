#include "capi/config.h"

#include "wire/reader.h"

namespace tailrace::capi {
namespace {

// A negative setting means the default, as 0 does.
int64_t ReadSetting(std::string_view proto, uint32_t field, std::string_view message_name) try {
  int64_t value = 0;
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == field) value = r.Int();
  }
  return std::clamp<int64_t>(value, 0, INT32_MAX);
} catch (Error& error) {
  error.AddContext(Format("cannot parse the {}", message_name));
  throw;
}

}  // namespace

SessionOptions DecodeConfig(std::string_view proto) {
  constexpr uint32_t kIntraOpThreads = 2, kOperationTimeout = 11;
  return {.threads = static_cast<int>(ReadSetting(proto, kIntraOpThreads, "ConfigProto")),
          .timeout_ms = ReadSetting(proto, kOperationTimeout, "ConfigProto")};
}

RunOptions DecodeRunOptions(std::string_view proto) {
  constexpr uint32_t kTimeout = 2;
  return {.timeout_ms = ReadSetting(proto, kTimeout, "RunOptions")};
}

bool AsksForTrace(std::string_view proto) {
  constexpr uint32_t kTraceLevel = 1;
  return ReadSetting(proto, kTraceLevel, "RunOptions") > 0;
}

}  // namespace tailrace::capi
