// A timeline is a stream of events, because a trace may be larger than memory.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/function_ref.h"

namespace tailrace::profiles {

// The views last only for the call that is given the event.
struct Event {
  // The letters are those of Chrome's trace format.
  enum Phase : char {
    kSpan = 'X',
    kInstant = 'i',
    kCounter = 'C',
    kFlowStart = 's',
    kFlowStep = 't',
    kFlowEnd = 'f',
  };

  Phase phase = kSpan;
  // The names of the track's group and of the track, within one rank.
  std::string_view process;
  std::string_view thread;
  std::string_view name;
  std::string_view category;
  // Unix time where the profile tells it.
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
  // The same for both ends of a flow, within one category of one rank.
  std::string_view flow;
  // A valid JSON object in UTF-8, or empty.
  std::string_view args;
  // Whether the track is a device's queue, whose spans do not nest.
  bool is_queued = false;
};

using EventSink = FunctionRef<void(const Event&)>;

}  // namespace tailrace::profiles
