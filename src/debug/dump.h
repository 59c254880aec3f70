// Turns what runs into the events of a tfdbg v2 dump.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/process.h"
#include "base/string_map.h"
#include "debug/dump_options.h"
#include "debug/event_files.h"
#include "debug/watching.h"
#include "wire/writer.h"

namespace tailrace::debug {

// One run. Not safe for concurrent use.
class Dump {
 public:
  explicit Dump(DumpOptions options);

  bool Knows(const WatchedGraph& graph) const { return graphs_.contains(graph.serial); }
  // `stack` is the program's. It stands in for nodes whose own lines are not known.
  void AddGraph(const WatchedPlace& place, const Stack& stack);
  // Every output must have its health. `stack` is needed unless the event is a node's.
  void Record(const ValueEvent& event, const Stack& stack);
  void Flush(bool include_executions);

 private:
  struct Graph {
    std::string id;
    int64_t first_tensor_id;
  };
  struct EagerTensor {
    uint64_t fingerprint = 0;
    int64_t id = 0;
  };

  const Graph& FindOrAddGraph(const WatchedPlace& place, const Stack& stack);
  void AddNode(const WatchedNode& node, const WatchedGraph& graph, const Graph& entry,
               std::string_view host_location);
  std::string EncodeLocation(const Stack& stack, bool is_named_by_model);
  const std::string& FrameId(const StackFrame& frame, bool is_named_by_model);
  int FileIndex(const std::string& path, bool is_named_by_model);

  void RecordTraces(const ValueEvent& event);
  void RecordExecution(const ValueEvent& event, const Stack& stack);
  int64_t EagerTensorId(const Tensor& tensor, bool is_new);
  bool PassesFilters(std::string_view op, DType dtype);
  // Notes the kinds of bad value in it, and returns whether one of them is the run's first.
  bool IsFirstBad(const TensorHealth& health);
  void AddTensor(wire::Writer& parent, uint32_t field, const WatchedTensor& watched,
                 int64_t id) const;

  // Appends a DebugEvent whose payload is what `fill` writes.
  template <class Fill>
  void Emit(tfdbg::File file, uint32_t payload, const Fill& fill);
  double NextWallTime();

  const DumpOptions options_;
  const Pattern op_pattern_;
  const std::string host_name_ = HostName();
  // Makes ids differ between runs.
  const std::string id_prefix_;
  double wall_time_ = 0;
  EventFiles files_;
  double last_flush_time_;

  std::unordered_map<uint64_t, Graph> graphs_;
  StringMap<int> file_indices_;
  StringMap<std::string> frame_ids_;
  StringMap<bool> op_matches_;
  // Recent eager results, so that later inputs get the ids that they had as outputs.
  std::vector<EagerTensor> eager_tensors_;
  int64_t next_symbolic_id_ = 1;
  int64_t next_eager_id_ = 1;
  bool has_seen_infinity_ = false;
  bool has_seen_nan_ = false;
  // Reused between events.
  std::string event_;
  std::string frame_key_;
};

}  // namespace tailrace::debug
