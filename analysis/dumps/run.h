// An index of one run. Tensors stay on disk, and are read again when they are asked for.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "analysis/dumps/events.h"
#include "analysis/dumps/health.h"
#include "analysis/dumps/program.h"
#include "analysis/dumps/record_file.h"
#include "analysis/dumps/runs.h"

namespace tailrace::dumps {

// An execution or a trace.
struct Event {
  double wall_time = 0;
  uint64_t offset = 0;
  // A trace's place in Program::ops(), or an execution's in Run::op_types().
  int32_t op = 0;
  // These two are a trace's only.
  int32_t slot = 0;
  int32_t set = 0;
  bool is_trace = false;
  // The worst of its tensors.
  State state = State::kUnknown;
};

// An output of an execution.
struct EagerOutput {
  int64_t id = 0;
  int64_t execution = 0;
  int32_t slot = 0;
};

// One thread may use it at a time.
class Run {
 public:
  explicit Run(RunFiles files);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // Reads what has been written since the last call. It moves the events.
  void Update();
  std::vector<Damage> damage() const;

  const RunFiles& files() const { return files_; }
  const Program& program() const { return program_; }
  // That of the first event.
  Mode mode() const { return mode_; }

  const std::vector<Event>& executions() const { return executions_; }
  const std::vector<Event>& traces() const { return traces_; }
  const std::vector<std::string>& op_types() const { return op_types_; }
  const std::vector<EagerOutput>& eager_outputs() const { return eager_outputs_; }
  const std::string& OpType(const Event& event) const;
  std::vector<const Event*> InTimeOrder() const;

  // Each result lasts until the next call for its kind of record.
  const Execution& ReadExecution(uint64_t offset);
  Trace ReadTrace(size_t set, uint64_t offset);
  std::vector<std::string_view> ReadSourceLines(const SourceFile& file);

  // An event's tensor, or that of one of an execution's outputs.
  struct Output {
    Mode mode = Mode::kUnspecified;
    Bytes proto;
  };
  Output ReadOutput(const Event& event, int32_t slot);
  Health ReadHealth(const Event& event, int32_t slot);

 private:
  RecordFile& file(tfdbg::File kind, size_t set = 0) const;
  void AddExecution(const Bytes& record, uint64_t offset);
  void AddTrace(const Bytes& record, int32_t set, uint64_t offset);

  RunFiles files_;
  // From the source files to the first set's traces, then the other sets' traces.
  std::vector<std::unique_ptr<RecordFile>> readers_;
  Program program_;
  Mode mode_ = Mode::kUnspecified;

  std::vector<Event> executions_;
  std::vector<Event> traces_;
  std::vector<EagerOutput> eager_outputs_;
  std::vector<std::string> op_types_;
  StringMap<int32_t> op_type_places_;
  Execution execution_;
};

// Time order. On a tie, a function's traces come before its call, which is recorded on return.
inline bool IsEarlier(const Event* a, const Event* b) {
  if (a->wall_time != b->wall_time) return a->wall_time < b->wall_time;
  return a->is_trace != b->is_trace ? a->is_trace : a < b;
}

}  // namespace tailrace::dumps
