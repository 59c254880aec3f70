#include "analysis/dumps/run.h"

#include <algorithm>

#include "wire/reader.h"

namespace tailrace::dumps {

Run::Run(RunFiles files) : files_(std::move(files)) {
  for (int kind = tfdbg::kSourceFiles; kind < tfdbg::kTraces; ++kind) {
    readers_.push_back(std::make_unique<RecordFile>(files_.Path(static_cast<tfdbg::File>(kind))));
  }
  for (size_t set = 0; set < files_.prefixes.size(); ++set) {
    readers_.push_back(std::make_unique<RecordFile>(files_.Path(tfdbg::kTraces, set)));
  }
}

RecordFile& Run::file(tfdbg::File kind, size_t set) const {
  TR_CHECK(set < files_.prefixes.size(), kOutOfRange, "the run has no set of files number {}", set);
  return *readers_[kind - tfdbg::kSourceFiles + set];
}

void Run::Update() {
  // Backwards, so that whatever a record refers to was written before its own file was measured.
  for (size_t i = readers_.size(); i-- > 0;) readers_[i]->Refresh();
  const auto read = [](RecordFile& from, FunctionRef<void(Bytes, uint64_t)> visit) {
    while (from.Next(visit)) continue;
  };
  read(file(tfdbg::kSourceFiles),
       [&](Bytes record, uint64_t offset) { program_.AddSourceFile(record.view, offset); });
  read(file(tfdbg::kStackFrames), [&](Bytes record, uint64_t) { program_.AddFrame(record.view); });
  read(file(tfdbg::kGraphs),
       [&](Bytes record, uint64_t) { program_.AddGraphsRecord(record.view); });
  for (int32_t set = 0; set < files_.prefixes.size(); ++set) {
    read(file(tfdbg::kTraces, set),
         [&](Bytes record, uint64_t offset) { AddTrace(record, set, offset); });
  }
  read(file(tfdbg::kExecution),
       [&](Bytes record, uint64_t offset) { AddExecution(record, offset); });
}

void Run::AddTrace(const Bytes& record, int32_t set, uint64_t offset) {
  const Trace trace(record);
  const State state = dumps::ReadHealth(trace.mode, trace.tensor).state;
  const int32_t op = program_.Mention(trace.graph_id, trace.op_name);
  traces_.push_back({trace.wall_time, offset, op, trace.slot, set, true, state});
  if (mode_ == Mode::kUnspecified) mode_ = trace.mode;
}

void Run::AddExecution(const Bytes& record, uint64_t offset) {
  execution_.Decode(record);
  Event event = {execution_.wall_time, offset};
  for (const Bytes& tensor : execution_.tensors) {
    event.state = std::max(event.state, dumps::ReadHealth(execution_.mode, tensor).state);
  }
  auto type = op_type_places_.find(execution_.op_type);
  if (type == op_type_places_.end()) {
    type = op_type_places_.emplace(execution_.op_type, op_types_.size()).first;
    op_types_.push_back(type->first);
  }
  event.op = type->second;
  for (int32_t slot = 0; slot < execution_.output_ids.size(); ++slot) {
    eager_outputs_.push_back({execution_.output_ids[slot], std::ssize(executions_), slot});
  }
  executions_.push_back(event);
  if (mode_ == Mode::kUnspecified) mode_ = execution_.mode;
}

std::vector<Damage> Run::damage() const {
  std::vector<Damage> all;
  for (const std::unique_ptr<RecordFile>& reader : readers_) {
    if (const std::optional<Damage>& damage = reader->damage()) all.push_back(*damage);
  }
  return all;
}

const std::string& Run::OpType(const Event& event) const {
  return event.is_trace ? program_.ops()[event.op].type : op_types_[event.op];
}

std::vector<const Event*> Run::InTimeOrder() const {
  std::vector<const Event*> events;
  events.reserve(traces_.size() + executions_.size());
  for (const Event& event : traces_) events.push_back(&event);
  for (const Event& event : executions_) events.push_back(&event);
  std::stable_sort(events.begin(), events.end(), IsEarlier);
  return events;
}

const Execution& Run::ReadExecution(uint64_t offset) {
  execution_.Decode(file(tfdbg::kExecution).At(offset));
  return execution_;
}

Trace Run::ReadTrace(size_t set, uint64_t offset) {
  return Trace(file(tfdbg::kTraces, set).At(offset));
}

std::vector<std::string_view> Run::ReadSourceLines(const SourceFile& source) {
  std::vector<std::string_view> lines;
  const Envelope envelope(file(tfdbg::kSourceFiles).At(source.offset).view);
  for (wire::Reader r(envelope.payload); r.Next();) {
    if (r.field() == tfdbg::SourceFile::kLines && r.is_bytes()) lines.push_back(r.Bytes());
  }
  return lines;
}

Run::Output Run::ReadOutput(const Event& event, int32_t slot) {
  if (event.is_trace) {
    const Trace trace = ReadTrace(event.set, event.offset);
    return {trace.mode, trace.tensor};
  }
  const Execution& execution = ReadExecution(event.offset);
  const bool is_kept = slot >= 0 && slot < execution.tensors.size();
  return {execution.mode, is_kept ? execution.tensors[slot] : Bytes()};
}

Health Run::ReadHealth(const Event& event, int32_t slot) {
  const Output output = ReadOutput(event, slot);
  return dumps::ReadHealth(output.mode, output.proto);
}

}  // namespace tailrace::dumps
