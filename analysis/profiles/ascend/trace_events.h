// Streams the events of a file in Chrome's trace format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/text/text_file.h"
#include "base/function_ref.h"

namespace tailrace::profiles::ascend {

struct TraceEvent {
  char phase = '\0';
  std::string name;
  std::string category;
  // As they were written, whether as numbers or as strings.
  std::string pid;
  std::string tid;
  std::string id;
  std::optional<int64_t> start_ns;
  int64_t duration_ns = 0;

  // The arguments that the analysis needs. The first is a metadata event's name or labels.
  std::string label;
  std::string level;
  std::string task_type;
  // All of them as JSON, if that was asked for.
  std::string args;
};

// On damage it throws, having given the whole events before it.
void ReadTraceEvents(const std::string& path, const ByteCounter& counter, bool keeps_args,
                     FunctionRef<void(const TraceEvent&)> sink);

}  // namespace tailrace::profiles::ascend
