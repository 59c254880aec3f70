#include "debug/dump.h"

#include <unistd.h>

#include <chrono>
#include <cmath>

#include "base/version.h"
#include "debug/host_stack.h"
#include "tensor/tensor_proto.h"

namespace tailrace::debug {
namespace {

using tfdbg::DebugEvent;
using tfdbg::Mode;
using wire::AddBytes;
using wire::Writer;

constexpr std::string_view kDeviceName = "/job:localhost/replica:0/task:0/device:CPU:0";
constexpr int kDeviceId = 1;
constexpr double kSecondsBetweenFlushes = 1;
constexpr size_t kRememberedEagerTensors = 1 << 15;

std::string RandomHexDigits() {
  uint32_t random = 0;
  if (getentropy(&random, sizeof(random)) != 0)
    random = std::chrono::steady_clock::now().time_since_epoch().count() ^ getpid();
  return Format("{:08x}", random);
}

// Protobuf's parsers refuse a string that is not UTF-8.
void AddText(Writer& writer, uint32_t field, std::string_view text) {
  const auto is_plain = [](unsigned char c) { return c < 0x80; };
  if (std::all_of(text.begin(), text.end(), is_plain)) return AddBytes(writer, field, text);
  std::string valid;
  for (auto at = text.begin(); at != text.end();) {
    const auto plain_end = std::find_if_not(at, text.end(), is_plain);
    valid.append(at, plain_end);
    at = std::find_if(plain_end, text.end(), is_plain);
    valid += EscapeForTerminal({plain_end, at});
  }
  AddBytes(writer, field, valid);
}

std::string EncodeMetadata(double wall_time, std::string_view run_id) {
  std::string bytes;
  Writer event(bytes);
  event.add_double(DebugEvent::kWallTime, wall_time);
  Writer metadata(event, DebugEvent::kDebugMetadata);
  AddText(metadata, tfdbg::DebugMetadata::kTensorflowVersion, Version());
  AddText(metadata, tfdbg::DebugMetadata::kFileVersion, tfdbg::kFileVersion);
  AddText(metadata, tfdbg::DebugMetadata::kTfdbgRunId, run_id);
  metadata.commit();
  return bytes;
}

bool Covers(Mode mode, DType dtype) {
  if (mode == Mode::kNoTensor || mode == Mode::kFullTensor) return true;
  return (mode == Mode::kShape ? kRealTypes | DType::kBool : kFloatTypes).contains(dtype);
}

SmallVector<double, 11> Summarise(Mode mode, const Tensor& tensor, const TensorHealth& health,
                                  int64_t id) {
  SmallVector<double, 11> summary;
  const auto add = [&](std::initializer_list<int64_t> numbers) {
    for (int64_t number : numbers) summary.push_back(static_cast<double>(number));
  };
  const int64_t dtype = static_cast<int>(tensor.dtype()), size = tensor.size();
  const int64_t finite =
      size - health.negative_infinities - health.positive_infinities - health.nans;
  switch (mode) {
    case Mode::kCurtHealth:
      add({id, !health.is_finite()});
      break;
    case Mode::kConciseHealth:
      add({id, size, health.negative_infinities, health.positive_infinities, health.nans});
      break;
    case Mode::kFullHealth:
      add({id, -1, dtype, tensor.rank(), size, health.negative_infinities,
           health.positive_infinities, health.nans, health.negatives,
           finite - health.negatives - health.positives, health.positives});
      break;
    case Mode::kShape: {
      constexpr int kDims = 6;
      add({id, dtype, tensor.rank(), size});
      const int first = std::max(tensor.rank() - kDims, 0);
      for (int axis = first; axis < first + kDims; ++axis)
        add({axis < tensor.rank() ? tensor.dim(axis) : 0});
      break;
    }
    default:
      break;
  }
  return summary;
}

// TensorBoard takes an execution for a function's by this prefix.
std::string ExecutionName(const WatchedPlace& place, std::string_view op) {
  return !place.graph || !op.empty() ? std::string(op)
                                     : Format("__inference_session_run_{}", place.graph->serial);
}

}  // namespace

Dump::Dump(DumpOptions options)
    : options_(std::move(options)),
      op_pattern_(options_.op_regex, "op_regex"),
      id_prefix_(RandomHexDigits()),
      files_(options_.root,
             EncodeMetadata(NextWallTime(), options_.run_id.empty() ? id_prefix_ : options_.run_id),
             std::max<int64_t>(options_.ring_size, 0), options_.max_bytes),
      last_flush_time_(wall_time_) {
  Emit(tfdbg::kGraphs, DebugEvent::kDebuggedDevice, [](Writer& device) {
    AddBytes(device, tfdbg::DebuggedDevice::kDeviceName, kDeviceName);
    device.add_int32(tfdbg::DebuggedDevice::kDeviceId, kDeviceId);
  });
}

// Always later than the one before, as readers order executions and traces by it.
double Dump::NextWallTime() {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return wall_time_ = now.count() > wall_time_ ? now.count() : std::nextafter(wall_time_, INFINITY);
}

template <class Fill>
void Dump::Emit(tfdbg::File file, uint32_t payload, const Fill& fill) {
  event_.clear();
  Writer event(event_);
  event.add_double(DebugEvent::kWallTime, NextWallTime());
  Writer message(event, payload);
  fill(message);
  message.commit();
  files_.Append(file, event_);
}

int Dump::FileIndex(const std::string& path, bool is_named_by_model) {
  const auto [entry, is_new] = file_indices_.try_emplace(path, file_indices_.size());
  if (is_new) {
    Emit(tfdbg::kSourceFiles, DebugEvent::kSourceFile, [&](Writer& file) {
      AddText(file, tfdbg::SourceFile::kFilePath, path);
      AddText(file, tfdbg::SourceFile::kHostName, host_name_);
      for (const std::string& line : ReadSourceLines(path, is_named_by_model))
        AddText(file, tfdbg::SourceFile::kLines, line);
    });
  }
  return entry->second;
}

const std::string& Dump::FrameId(const StackFrame& frame, bool is_named_by_model) {
  frame_key_.assign(reinterpret_cast<const char*>(&frame.line), sizeof(frame.line));
  frame_key_.append(frame.file).append(1, '\0').append(frame.function);
  if (const auto found = frame_ids_.find(frame_key_); found != frame_ids_.end())
    return found->second;

  const int file_index = FileIndex(frame.file, is_named_by_model);
  const std::string id = Format("{}-f{}", id_prefix_, frame_ids_.size());
  Emit(tfdbg::kStackFrames, DebugEvent::kStackFrameWithId, [&](Writer& with_id) {
    AddBytes(with_id, tfdbg::StackFrameWithId::kId, id);
    Writer place(with_id, tfdbg::StackFrameWithId::kFileLineCol);
    place.add_int32(tfdbg::FileLineCol::kFileIndex, file_index);
    place.add_int32(tfdbg::FileLineCol::kLine, frame.line);
    AddText(place, tfdbg::FileLineCol::kFunc, frame.function);
  });
  return frame_ids_.emplace(frame_key_, id).first->second;
}

std::string Dump::EncodeLocation(const Stack& stack, bool is_named_by_model) {
  std::string bytes;
  Writer location(bytes);
  AddBytes(location, tfdbg::CodeLocation::kHostName, host_name_);
  for (const StackFrame& frame : stack)
    AddBytes(location, tfdbg::CodeLocation::kStackFrameIds, FrameId(frame, is_named_by_model));
  return bytes;
}

void Dump::AddGraph(const WatchedPlace& place, const Stack& stack) {
  if (!files_.is_full() && !files_.has_failed()) FindOrAddGraph(place, stack);
}

const Dump::Graph& Dump::FindOrAddGraph(const WatchedPlace& place, const Stack& stack) {
  const WatchedGraph& graph = *place.graph;
  if (const auto found = graphs_.find(graph.serial); found != graphs_.end()) return found->second;
  const Graph* outer = place.caller ? &FindOrAddGraph(*place.caller, stack) : nullptr;
  // A recursive function is its own caller.
  const auto [at, is_new] = graphs_.try_emplace(
      graph.serial, Graph{Format("{}-g{}", id_prefix_, graphs_.size()), next_symbolic_id_});
  const Graph& entry = at->second;
  if (!is_new) return entry;
  next_symbolic_id_ += graph.num_tensors;
  Emit(tfdbg::kGraphs, DebugEvent::kDebuggedGraph, [&](Writer& message) {
    AddBytes(message, tfdbg::DebuggedGraph::kGraphId, entry.id);
    AddText(message, tfdbg::DebuggedGraph::kGraphName, ExecutionName(place, graph.name));
    if (outer) AddBytes(message, tfdbg::DebuggedGraph::kOuterContextId, outer->id);
  });
  const std::string host_location = EncodeLocation(stack, false);
  for (const WatchedNode& node : graph.nodes) AddNode(node, graph, entry, host_location);
  return entry;
}

void Dump::AddNode(const WatchedNode& node, const WatchedGraph& graph, const Graph& entry,
                   std::string_view host_location) {
  using Creation = tfdbg::GraphOpCreation;
  const std::string own_location = node.stack.empty() ? "" : EncodeLocation(node.stack, true);
  std::vector<int32_t> ids;
  for (int slot = 0; slot < node.num_outputs; ++slot)
    ids.push_back(entry.first_tensor_id + node.first_tensor + slot);
  Emit(tfdbg::kGraphs, DebugEvent::kGraphOpCreation, [&](Writer& op) {
    AddText(op, Creation::kOpType, node.op);
    AddText(op, Creation::kOpName, node.name);
    AddText(op, Creation::kGraphName, graph.name);
    AddBytes(op, Creation::kGraphId, entry.id);
    for (const std::string& input : node.inputs) AddText(op, Creation::kInputNames, input);
    op.add_int32(Creation::kNumOutputs, node.num_outputs);
    AddBytes(op, Creation::kCodeLocation, node.stack.empty() ? host_location : own_location);
    op.add_packed_int32(Creation::kOutputTensorIds, ids.begin(), ids.end());
  });
}

bool Dump::PassesFilters(std::string_view op, DType dtype) {
  if (kObjectTypes.contains(dtype) || (options_.dtypes && !options_.dtypes->contains(dtype)))
    return false;
  if (op_pattern_.empty()) return true;
  auto found = op_matches_.find(op);
  if (found == op_matches_.end())
    found = op_matches_.emplace(op, op_pattern_.MatchesStartOf(op)).first;
  return found->second;
}

bool Dump::IsFirstBad(const TensorHealth& health) {
  const bool is_first_infinity = health.has_infinity() && !std::exchange(has_seen_infinity_, true);
  const bool is_first_nan = health.nans > 0 && !std::exchange(has_seen_nan_, true);
  return is_first_infinity || is_first_nan;
}

void Dump::AddTensor(Writer& parent, uint32_t field, const WatchedTensor& watched,
                     int64_t id) const {
  if (options_.mode == Mode::kFullTensor)
    return AddBytes(parent, field, EncodeTensor(*watched.tensor));
  enum TensorProto { kDType = 1, kShape = 2, kContent = 4, kShapeDim = 2, kDimSize = 1 };
  const SmallVector<double, 11> summary =
      Summarise(options_.mode, *watched.tensor, *watched.health, id);
  Writer tensor(parent, field);
  tensor.add_int32(kDType, static_cast<int>(summary.empty() ? DType::kFloat32 : DType::kFloat64));
  {
    Writer shape(tensor, kShape);
    Writer(shape, kShapeDim).add_int64(kDimSize, summary.size());
  }
  if (!summary.empty())
    tensor.add_bytes(kContent, reinterpret_cast<const char*>(summary.data()),
                     summary.size() * sizeof(double));
}

void Dump::Record(const ValueEvent& event, const Stack& stack) {
  // The run began before this dump did, and kept less than it needs.
  const bool is_lacking = (options_.mode == Mode::kFullHealth && !event.has_signs) ||
                          (options_.mode == Mode::kFullTensor && !event.has_elements);
  if (is_lacking || files_.has_failed()) return;
  if (event.place.node) {
    RecordTraces(event);
  } else {
    RecordExecution(event, stack);
  }
  // A service may be idle for long after a run, so the end of one is as good as a second passing.
  const bool is_due = wall_time_ - last_flush_time_ >= kSecondsBetweenFlushes ||
                      (!event.place.node && (event.place.graph || options_.flushes_each_execution));
  if (is_due) Flush(!files_.has_rings());
}

void Dump::RecordTraces(const ValueEvent& event) {
  using Trace = tfdbg::GraphExecutionTrace;
  const WatchedNode& node = *event.place.node;
  if (OnlyRoutesValues(event.op) && !node.is_fed) return;
  for (int slot = 0; slot < event.outputs.size(); ++slot) {
    const WatchedTensor& output = event.outputs[slot];
    if (!Covers(options_.mode, output.tensor->dtype()) ||
        !PassesFilters(event.op, output.tensor->dtype()))
      continue;
    const bool is_first_bad = IsFirstBad(*output.health);
    if (files_.is_full() && !is_first_bad) continue;
    const Graph& graph = FindOrAddGraph(event.place, {});
    Emit(tfdbg::kTraces, DebugEvent::kGraphExecutionTrace, [&](Writer& trace) {
      AddBytes(trace, Trace::kTfdbgContextId, graph.id);
      AddText(trace, Trace::kOpName, node.name);
      trace.add_int32(Trace::kOutputSlot, slot);
      trace.add_enum(Trace::kTensorDebugMode, static_cast<int>(options_.mode));
      AddTensor(trace, Trace::kTensorProto, output,
                graph.first_tensor_id + node.first_tensor + slot);
      AddBytes(trace, Trace::kDeviceName, kDeviceName);
    });
    if (is_first_bad) files_.Flush(true);
  }
}

// Tensors have no identity of their own, so one is known by its address, shape and first bytes.
int64_t Dump::EagerTensorId(const Tensor& tensor, bool is_new) {
  const auto bytes_of = [](const void* data, size_t size) {
    return std::string_view(static_cast<const char*>(data), size);
  };
  const void* address = tensor.bytes();
  uint32_t checksum =
      Crc32c(bytes_of(&address, sizeof(address)), static_cast<uint32_t>(tensor.dtype()));
  checksum =
      Crc32c(bytes_of(tensor.shape().dims().data(), tensor.rank() * sizeof(int64_t)), checksum);
  if (address && IsPlain(tensor.dtype()))
    checksum = Crc32c(bytes_of(address, std::min<size_t>(tensor.byte_size(), 256)), checksum);
  const uint64_t fingerprint = reinterpret_cast<uint64_t>(address) << 28 ^ checksum;

  eager_tensors_.resize(kRememberedEagerTensors);
  EagerTensor& entry = eager_tensors_[checksum % kRememberedEagerTensors];
  if (is_new || entry.id == 0 || entry.fingerprint != fingerprint)
    entry = {fingerprint, next_eager_id_++};
  return entry.id;
}

void Dump::RecordExecution(const ValueEvent& event, const Stack& stack) {
  using Execution = tfdbg::Execution;
  const std::string name = ExecutionName(event.place, event.op);
  const auto is_recorded = [&](const WatchedTensor& output) {
    return options_.mode != Mode::kNoTensor && PassesFilters(name, output.tensor->dtype());
  };
  bool is_first_bad = false;
  for (const WatchedTensor& output : event.outputs) {
    if (PassesFilters(name, output.tensor->dtype())) is_first_bad |= IsFirstBad(*output.health);
  }
  if (files_.is_full() && !is_first_bad) return;

  const Graph* graph = event.place.graph ? &FindOrAddGraph(event.place, stack) : nullptr;
  const std::string location = EncodeLocation(stack, false);
  SmallVector<int64_t, 8> input_ids, output_ids, device_ids;
  for (const WatchedTensor& input : event.inputs)
    input_ids.push_back(EagerTensorId(*input.tensor, false));
  for (const WatchedTensor& output : event.outputs) {
    output_ids.push_back(EagerTensorId(*output.tensor, true));
    device_ids.push_back(kDeviceId);
  }
  Emit(tfdbg::kExecution, DebugEvent::kExecution, [&](Writer& execution) {
    AddText(execution, Execution::kOpType, name);
    execution.add_int32(Execution::kNumOutputs, event.outputs.size());
    if (graph) AddBytes(execution, Execution::kGraphId, graph->id);
    execution.add_packed_int64(Execution::kInputTensorIds, input_ids.begin(), input_ids.end());
    execution.add_packed_int64(Execution::kOutputTensorIds, output_ids.begin(), output_ids.end());
    execution.add_enum(Execution::kTensorDebugMode, static_cast<int>(options_.mode));
    // An empty tensor stands for one that is left out, unless none comes after it.
    size_t count = event.outputs.size();
    while (count > 0 && !is_recorded(event.outputs[count - 1])) --count;
    for (const WatchedTensor& output : event.outputs.first(count)) {
      if (is_recorded(output) && Covers(options_.mode, output.tensor->dtype())) {
        AddTensor(execution, Execution::kTensorProtos, output, -1);
      } else {
        AddBytes(execution, Execution::kTensorProtos, "");
      }
    }
    AddBytes(execution, Execution::kCodeLocation, location);
    execution.add_packed_int64(Execution::kOutputTensorDeviceIds, device_ids.begin(),
                               device_ids.end());
  });
  if (is_first_bad) files_.Flush(true);
}

void Dump::Flush(bool include_executions) {
  files_.Flush(include_executions);
  last_flush_time_ = wall_time_;
}

}  // namespace tailrace::debug
