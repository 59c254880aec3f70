// XPlane, the format of TensorFlow's profiler: its field numbers, and the statistics that Tailrace
// stores in it. Stored profiles depend on these names.
#pragma once

#include <cstdint>
#include <string_view>

namespace tailrace::xplane {

inline constexpr std::string_view kFileSuffix = ".xplane.pb";
inline constexpr std::string_view kHostPlane = "/host:CPU";
inline constexpr std::string_view kEnvironmentPlane = "Task Environment";

struct XSpace {
  enum : uint32_t { kPlanes = 1, kErrors = 2, kWarnings = 3, kHostNames = 4 };
};
struct XPlane {
  enum : uint32_t { kId = 1, kName, kLines, kEventMetadata, kStatMetadata, kStats };
};
struct MapEntry {
  enum : uint32_t { kKey = 1, kValue };
};
struct XLine {
  enum : uint32_t { kId = 1, kName, kTimestampNs, kEvents, kDisplayName = 11 };
};
struct XEvent {
  enum : uint32_t { kMetadataId = 1, kOffsetPs, kDurationPs, kStats };
};
struct XStat {
  enum : uint32_t { kMetadataId = 1, kDouble, kUnsigned, kSigned, kString, kBytes, kReference };
};
struct XEventMetadata {
  enum : uint32_t { kId = 1, kName, kDisplayName = 4, kStats };
};
struct XStatMetadata {
  enum : uint32_t { kId = 1, kName };
};

// Indices of kStatNames.
enum Stat {
  // TensorFlow's. The two times are Unix nanoseconds, and events count from the first.
  kStartTime,
  kStopTime,
  kStepNumber,
  kIsEager,
  kIsRoot,
  // Of the environment's plane.
  kProducer,
  kPeakBytes,
  kDroppedEvents,
  kStepCount,
  // Of an event's metadata. Only an op has a kernel, and only a call has kIsCall.
  kKernel,
  kIsCall,
  kShapes,
  kFusedNodes,
  // The same, for the whole run, including what the timeline has dropped. Times are self times.
  kTotalCalls,
  kTotalNs,
  kShortestNs,
  kLongestNs,
  kTotalFlops,
  kTotalBytes,
  kMostThreads,
  // Of an op's event.
  kThreads,
  kFlopRate,
  kByteRate,
  kHeldBytes,
  kStatCount,
};

inline constexpr std::string_view kStatNames[kStatCount] = {
    "profile_start_time",
    "profile_stop_time",
    "step_num",
    "is_eager",
    "_r",
    "producer",
    "peak_memory_bytes",
    "dropped_events",
    "step_count",
    "kernel",
    "is_call",
    "shapes",
    "fused_nodes",
    "total_calls",
    "total_self_ns",
    "shortest_self_ns",
    "longest_self_ns",
    "total_flops",
    "total_bytes",
    "most_threads",
    "threads",
    "GFLOP/s",
    "GB/s",
    "memory_bytes",
};

// Between the items of kFusedNodes, each of which is "name:Type". No node's name has a space.
inline constexpr char kNodeSeparator = ' ';

}  // namespace tailrace::xplane
