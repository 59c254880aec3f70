#include "graph/source_lines.h"

#include <bit>
#include <unordered_map>

#include "base/arithmetic.h"
#include "base/file.h"
#include "base/function_ref.h"
#include "wire/reader.h"

namespace tailrace {
namespace {

// Older models have kTraces, with frames in place. Newer ones share frames and traces by id.
enum DebugInfoField { kFiles = 1, kTraces = 2, kFramesById = 4, kTraceIds = 5, kTracesById = 6 };

StackFrame DecodeFrame(std::string_view proto, std::span<const std::string_view> files) {
  StackFrame frame;
  int64_t file = 0;
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == 1) file = r.Int();
    if (r.field() == 2) frame.line = r.Int32();
    if (r.field() == 4) frame.function = r.Bytes();
  }
  if (InRange(file, files.size())) frame.file = files[file];
  return frame;
}

uint64_t FindId(std::string_view entry, uint32_t field) {
  for (wire::Reader r(entry); r.Next();) {
    if (r.field() == field) return r.Fixed64();
  }
  return 0;
}

}  // namespace

SourceLines::SourceLines(const std::string& path) {
  if (path.empty() || !PathExists(path)) return;
  try {
    Decode(MapFile(path).view());
  } catch (const Error& error) {
    trace_of_.clear();
    Warn(Format("ignoring the source lines in {}: {}", Quote(path), error.message()));
  }
}

void SourceLines::Decode(std::string_view proto) {
  const auto for_each = [&](DebugInfoField field, FunctionRef<void(std::string_view)> visit) {
    for (wire::Reader r(proto); r.Next();) {
      if (r.field() == field) visit(r.Bytes());
    }
  };
  std::vector<std::string_view> files;
  std::unordered_map<uint64_t, size_t> frame_with_id, trace_with_id;
  const auto add_frame = [&](std::string_view frame) {
    frames_.push_back(DecodeFrame(frame, files));
    return frames_.size() - 1;
  };
  const auto add_trace = [&](std::string_view trace) {
    std::vector<size_t>& frames = traces_.emplace_back();
    for (wire::Reader r(trace); r.Next();) {
      if (r.field() == 1) frames.push_back(add_frame(r.Bytes()));
      if (r.field() != 2) continue;
      // The ids are fixed64, which are stored as doubles are.
      r.ForEachReal<double>([&](double id) {
        const auto found = frame_with_id.find(std::bit_cast<uint64_t>(id));
        if (found != frame_with_id.end()) frames.push_back(found->second);
      });
    }
    return traces_.size() - 1;
  };

  for_each(kFiles, [&](std::string_view file) { files.push_back(file); });
  for_each(kFramesById, [&](std::string_view entry) {
    frame_with_id[FindId(entry, 1)] = add_frame(wire::FindBytes(entry, 2));
  });
  for_each(kTracesById, [&](std::string_view entry) {
    trace_with_id[FindId(entry, 1)] = add_trace(wire::FindBytes(entry, 2));
  });
  for_each(kTraces, [&](std::string_view entry) {
    trace_of_[std::string(wire::FindBytes(entry, 1))] = add_trace(wire::FindBytes(entry, 2));
  });
  for_each(kTraceIds, [&](std::string_view entry) {
    const auto found = trace_with_id.find(FindId(entry, 2));
    if (found != trace_with_id.end())
      trace_of_[std::string(wire::FindBytes(entry, 1))] = found->second;
  });
}

Stack SourceLines::Find(std::string_view node, std::string_view function) const {
  Stack stack;
  if (trace_of_.empty()) return stack;
  const auto found = trace_of_.find(Format("{}@{}", node, function));
  if (found == trace_of_.end()) return stack;
  for (size_t frame : traces_[found->second]) stack.push_back(frames_[frame]);
  return stack;
}

}  // namespace tailrace
