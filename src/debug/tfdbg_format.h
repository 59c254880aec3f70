// The files of a tfdbg v2 dump: their names, record framing, field numbers and tensor summaries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/crc32c.h"

namespace tailrace::tfdbg {

// A run is six files, "tfdbg_events.<seconds>.<host>.<suffix>". Records refer only to earlier ones
// in the same file, or to files that come before theirs here.
enum File { kMetadata, kSourceFiles, kStackFrames, kGraphs, kExecution, kTraces, kFileCount };
inline constexpr std::string_view kFilePrefix = "tfdbg_events";
inline constexpr std::string_view kFileSuffixes[kFileCount] = {
    "metadata", "source_files", "stack_frames", "graphs", "execution", "graph_execution_traces"};
inline constexpr std::string_view kFileVersion = "debug.Event:1";

// A record is its data's length in 8 bytes, the checksum of those, the data, and the checksum of
// the data. All are little-endian.
inline constexpr size_t kLengthSize = 8;
inline constexpr size_t kChecksumSize = 4;
inline constexpr size_t kRecordHeaderSize = kLengthSize + kChecksumSize;

inline uint32_t RecordChecksum(std::string_view bytes) { return MaskCrc32c(Crc32c(bytes)); }

// What is kept of a tensor. A summary is a float64 vector that starts with the tensor's id.
enum class Mode : int {
  kUnspecified,
  kNoTensor,
  // id, whether there is any Inf or NaN
  kCurtHealth,
  // id, size, -Inf, +Inf, NaN
  kConciseHealth,
  // id, -1, dtype, rank, size, -Inf, +Inf, NaN, negative, zero, positive
  kFullHealth,
  // id, dtype, rank, size, the last six dimensions
  kShape,
  kFullNumerics,
  kFullTensor,
  kReduceInfNanThreeSlots,
};
// By Mode.
inline constexpr std::string_view kModeNames[] = {
    "UNSPECIFIED",    "NO_TENSOR",   "CURT_HEALTH",
    "CONCISE_HEALTH", "FULL_HEALTH", "SHAPE",
    "FULL_NUMERICS",  "FULL_TENSOR", "REDUCE_INF_NAN_THREE_SLOTS"};

// Field numbers, by message.

struct DebugEvent {
  enum : uint32_t {
    kWallTime = 1,
    kStep = 2,
    kDebugMetadata = 3,
    kSourceFile = 4,
    kStackFrameWithId = 6,
    kGraphOpCreation = 7,
    kDebuggedGraph = 8,
    kExecution = 9,
    kGraphExecutionTrace = 10,
    kDebuggedDevice = 12,
  };
};

struct DebugMetadata {
  enum : uint32_t { kTensorflowVersion = 1, kFileVersion = 2, kTfdbgRunId = 3 };
};

struct SourceFile {
  enum : uint32_t { kFilePath = 1, kHostName = 2, kLines = 3 };
};

struct StackFrameWithId {
  enum : uint32_t { kId = 1, kFileLineCol = 2 };
};

struct FileLineCol {
  enum : uint32_t { kFileIndex = 1, kLine = 2, kCol = 3, kFunc = 4, kCode = 5 };
};

struct CodeLocation {
  enum : uint32_t { kHostName = 1, kStackFrameIds = 2 };
};

struct GraphOpCreation {
  enum : uint32_t {
    kOpType = 1,
    kOpName = 2,
    kGraphName = 3,
    kGraphId = 4,
    kDeviceName = 5,
    kInputNames = 6,
    kNumOutputs = 7,
    kCodeLocation = 8,
    kOutputTensorIds = 9,
  };
};

struct DebuggedGraph {
  enum : uint32_t { kGraphId = 1, kGraphName = 2, kOuterContextId = 6 };
};

struct DebuggedDevice {
  enum : uint32_t { kDeviceName = 1, kDeviceId = 2 };
};

struct Execution {
  enum : uint32_t {
    kOpType = 1,
    kNumOutputs = 2,
    kGraphId = 3,
    kInputTensorIds = 4,
    kOutputTensorIds = 5,
    kTensorDebugMode = 6,
    kTensorProtos = 7,
    kCodeLocation = 8,
    kOutputTensorDeviceIds = 9,
  };
};

struct GraphExecutionTrace {
  enum : uint32_t {
    kTfdbgContextId = 1,
    kOpName = 2,
    kOutputSlot = 3,
    kTensorDebugMode = 4,
    kTensorProto = 5,
    kDeviceName = 6,
  };
};

}  // namespace tailrace::tfdbg
