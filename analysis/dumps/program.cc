#include "analysis/dumps/program.h"

#include <algorithm>

#include "analysis/dumps/events.h"
#include "wire/reader.h"

namespace tailrace::dumps {
namespace {

// A user's own folder may well be called "tensorflow" or "tailrace", so that alone is not enough.
bool IsFrameworkPath(std::string_view path) {
  constexpr std::string_view kMarks[] = {"-packages/tensorflow/", "/tensorflow/python/",
                                         "-packages/tailrace/", "/python/tailrace/"};
  return std::any_of(std::begin(kMarks), std::end(kMarks),
                     [&](std::string_view mark) { return path.find(mark) != path.npos; });
}

// The place of a key, which is `next` if the key is new.
int32_t PlaceOf(StringMap<int32_t>& places, std::string_view key, size_t next) {
  const auto found = places.find(key);
  if (found != places.end()) return found->second;
  return places[std::string(key)] = static_cast<int32_t>(next);
}

}  // namespace

void Program::AddSourceFile(std::string_view record, uint64_t offset) {
  const std::string_view proto = Envelope(record).payload;
  SourceFile file = {std::string(wire::FindBytes(proto, tfdbg::SourceFile::kHostName)),
                     std::string(wire::FindBytes(proto, tfdbg::SourceFile::kFilePath)), offset};
  const size_t place =
      PlaceOf(source_places_, file.host_name + '\0' + file.path, source_files_.size());
  if (place == source_files_.size()) source_files_.emplace_back();
  source_files_[place] = std::move(file);
}

void Program::AddFrame(std::string_view record) {
  using Field = tfdbg::FileLineCol;
  const std::string_view proto = Envelope(record).payload;
  Frame frame = {.file = 0};
  for (wire::Reader r(wire::FindBytes(proto, tfdbg::StackFrameWithId::kFileLineCol)); r.Next();) {
    if (r.field() == Field::kFileIndex) frame.file = r.Int32();
    if (r.field() == Field::kLine) frame.line = r.Int32();
    if (r.field() == Field::kFunc) frame.function = r.Bytes();
  }
  frames_[std::string(wire::FindBytes(proto, tfdbg::StackFrameWithId::kId))] = std::move(frame);
}

void Program::AddGraphsRecord(std::string_view record) {
  using Field = tfdbg::DebuggedGraph;
  const Envelope envelope(record);
  if (envelope.kind == tfdbg::DebugEvent::kGraphOpCreation) AddOp(envelope.payload);
  if (envelope.kind != tfdbg::DebugEvent::kDebuggedGraph) return;
  const std::string_view outer_id = wire::FindBytes(envelope.payload, Field::kOuterContextId);
  const int32_t outer = outer_id.empty() ? -1 : MentionGraph(outer_id);
  Graph& graph = graphs_[MentionGraph(wire::FindBytes(envelope.payload, Field::kGraphId))];
  graph.name = wire::FindBytes(envelope.payload, Field::kGraphName);
  graph.outer = outer;
}

void Program::AddOp(std::string_view proto) {
  using Field = tfdbg::GraphOpCreation;
  GraphOp op;
  std::string_view graph_id;
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == Field::kOpType) op.type = r.Bytes();
    if (r.field() == Field::kOpName) op.name = r.Bytes();
    if (r.field() == Field::kGraphId) graph_id = r.Bytes();
    if (r.field() == Field::kInputNames) op.inputs.emplace_back(r.Bytes());
    if (r.field() == Field::kNumOutputs) op.num_outputs = r.Int32();
    if (r.field() == Field::kCodeLocation) op.code_location = r.Bytes();
  }
  // Decoding it now keeps a malformed one from failing later.
  const CodeLocation location(op.code_location);
  op.graph = MentionGraph(graph_id);
  const int32_t place = Mention(graph_id, op.name);
  ops_[place] = std::move(op);
}

int32_t Program::MentionGraph(std::string_view id) {
  const int32_t place = PlaceOf(graph_places_, id, graphs_.size());
  if (place == graphs_.size()) graphs_.push_back({std::string(id)});
  return place;
}

int32_t Program::Mention(std::string_view graph_id, std::string_view op_name) {
  const int32_t graph = MentionGraph(graph_id);
  const int32_t place = PlaceOf(graphs_[graph].ops, op_name, ops_.size());
  if (place == ops_.size()) ops_.push_back({graph, std::string(op_name)});
  return place;
}

std::vector<Frame> Program::Stack(std::string_view code_location) const {
  std::vector<Frame> stack;
  for (const std::string_view id : CodeLocation(code_location).frame_ids) {
    const auto found = frames_.find(id);
    if (found == frames_.end()) continue;
    Frame frame = found->second;
    if (frame.file < 0 || frame.file >= source_files_.size()) continue;
    frame.is_framework = IsFrameworkPath(source_files_[frame.file].path);
    stack.push_back(std::move(frame));
  }
  return stack;
}

std::vector<int32_t> Program::Nesting(int32_t graph) const {
  std::vector<int32_t> nesting;
  // The bound ends a circle of graphs that each claim to be inside the next.
  for (; graph >= 0 && nesting.size() < graphs_.size(); graph = graphs_[graph].outer) {
    nesting.push_back(graph);
  }
  std::reverse(nesting.begin(), nesting.end());
  return nesting;
}

}  // namespace tailrace::dumps
