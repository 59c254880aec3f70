#include "capi/step_stats.h"

#include "capi/device.h"
#include "tensor/tensor_proto.h"
#include "wire/writer.h"

namespace tailrace::capi {
namespace {

// As in TensorFlow, so that a long loop cannot fill the memory.
constexpr int kMostSteps = 1 << 20;

// "name = Op(others)", which is the form that TensorFlow's timeline parses.
std::string Label(std::string_view name, const OpEvent& event) {
  std::vector<std::string> others;
  for (size_t i = 0; i + 1 < event.sources.size(); ++i) others.push_back(event.sources[i].name);
  return Format("{} = {}({})", name, event.op, Join(others));
}

void AddTimes(wire::Writer& node, int64_t start, int64_t end) {
  constexpr uint32_t kStartMicros = 2, kOpEndMicros = 4, kEndMicros = 5;
  constexpr uint32_t kStartNanos = 13, kOpEndNanos = 15, kEndNanos = 16;
  node.add_int64(kStartMicros, start / 1000);
  node.add_int64(kStartNanos, start);
  // Ends count from the start.
  for (uint32_t field : {kOpEndMicros, kEndMicros})
    node.add_int64(field, end / 1000 - start / 1000);
  for (uint32_t field : {kOpEndNanos, kEndNanos}) node.add_int64(field, end - start);
}

void AddOutput(wire::Writer& node, int32_t slot, const Tensor& tensor) {
  constexpr uint32_t kOutput = 7, kSlot = 1, kDescription = 3, kDType = 1, kShape = 2;
  wire::Writer output(node, kOutput);
  output.add_int32(kSlot, slot);
  wire::Writer description(output, kDescription);
  description.add_enum(kDType, static_cast<int32_t>(tensor.dtype()));
  wire::AddBytes(description, kShape, EncodeShape(tensor.shape()));
}

}  // namespace

StepStats::StepStats()
    : clock_offset_(std::chrono::system_clock::now().time_since_epoch() -
                    std::chrono::steady_clock::now().time_since_epoch()) {
  constexpr uint32_t kDevice = 1;
  wire::Writer(device_stats_).add_string(kDevice, kCpuDevice);
}

int64_t StepStats::Now() const {
  return (std::chrono::steady_clock::now().time_since_epoch() + clock_offset_).count();
}

void StepStats::Before(const OpEvent&) { starts_.push_back(Now()); }

void StepStats::After(const OpEvent& event) {
  const int64_t end = Now(), start = starts_.back();
  starts_.pop_back();
  if (steps_ == kMostSteps) return;
  ++steps_;

  constexpr uint32_t kNodeStats = 2, kNodeName = 1, kTimelineLabel = 8;
  const std::string_view name = event.sources.empty() ? event.op : event.sources.back().name;
  wire::Writer device(device_stats_);
  wire::Writer node(device, kNodeStats);
  wire::AddBytes(node, kNodeName, name);
  wire::AddBytes(node, kTimelineLabel, Label(name, event));
  AddTimes(node, start, end);
  for (int32_t slot = 0; const Tensor& output : event.outputs) AddOutput(node, slot++, output);
}

std::string StepStats::EncodeRunMetadata() const {
  constexpr uint32_t kStepStats = 1, kDeviceStats = 1;
  std::string metadata;
  {
    wire::Writer writer(metadata);
    wire::Writer step_stats(writer, kStepStats);
    wire::AddBytes(step_stats, kDeviceStats, device_stats_);
  }
  return metadata;
}

}  // namespace tailrace::capi
