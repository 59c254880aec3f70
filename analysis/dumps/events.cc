#include "analysis/dumps/events.h"

#include <cmath>

#include "base/error.h"
#include "wire/reader.h"

namespace tailrace::dumps {

std::string_view ModeName(Mode mode) {
  const auto index = static_cast<size_t>(mode);
  return tfdbg::kModeNames[index < std::size(tfdbg::kModeNames) ? index : 0];
}

Envelope::Envelope(std::string_view record) {
  for (wire::Reader r(record); r.Next();) {
    if (r.field() == tfdbg::DebugEvent::kWallTime) {
      wall_time = r.Double();
    } else if (r.field() <= tfdbg::DebugEvent::kDebuggedDevice && r.is_bytes()) {
      kind = r.field();
      payload = r.Bytes();
    }
  }
  TR_REQUIRE(std::isfinite(wall_time), "an event's time is {}", wall_time);
}

void Execution::Decode(const Bytes& record) {
  using Field = tfdbg::Execution;
  const Envelope envelope(record.view);
  TR_REQUIRE(envelope.kind == tfdbg::DebugEvent::kExecution, "a record is not an execution");
  wall_time = envelope.wall_time;
  mode = Mode::kUnspecified;
  op_type = graph_id = code_location = {};
  input_ids.clear();
  output_ids.clear();
  device_ids.clear();
  tensors.clear();
  for (wire::Reader r(envelope.payload); r.Next();) {
    const auto append_to = [&](std::vector<int64_t>& ids) {
      r.ForEachInt([&](int64_t id) { ids.push_back(id); });
    };
    if (r.field() == Field::kOpType) op_type = r.Bytes();
    if (r.field() == Field::kGraphId) graph_id = r.Bytes();
    if (r.field() == Field::kInputTensorIds) append_to(input_ids);
    if (r.field() == Field::kOutputTensorIds) append_to(output_ids);
    if (r.field() == Field::kOutputTensorDeviceIds) append_to(device_ids);
    if (r.field() == Field::kTensorDebugMode) mode = static_cast<Mode>(r.Int32());
    if (r.field() == Field::kTensorProtos) tensors.push_back(record.Part(r.Bytes()));
    if (r.field() == Field::kCodeLocation) code_location = r.Bytes();
  }
}

Trace::Trace(const Bytes& record) {
  using Field = tfdbg::GraphExecutionTrace;
  const Envelope envelope(record.view);
  TR_REQUIRE(envelope.kind == tfdbg::DebugEvent::kGraphExecutionTrace, "a record is not a trace");
  wall_time = envelope.wall_time;
  for (wire::Reader r(envelope.payload); r.Next();) {
    if (r.field() == Field::kTfdbgContextId) graph_id = r.Bytes();
    if (r.field() == Field::kOpName) op_name = r.Bytes();
    if (r.field() == Field::kOutputSlot) slot = r.Int32();
    if (r.field() == Field::kTensorDebugMode) mode = static_cast<Mode>(r.Int32());
    if (r.field() == Field::kTensorProto) tensor = record.Part(r.Bytes());
    if (r.field() == Field::kDeviceName) device_name = r.Bytes();
  }
}

CodeLocation::CodeLocation(std::string_view proto) {
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == tfdbg::CodeLocation::kHostName) host_name = r.Bytes();
    if (r.field() == tfdbg::CodeLocation::kStackFrameIds) frame_ids.push_back(r.Bytes());
  }
}

}  // namespace tailrace::dumps
