// The program that a dump describes: its source files, stack frames and graphs.
// Records may come in any order, and those that others refer to may be lost.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_map.h"

namespace tailrace::dumps {

struct SourceFile {
  std::string host_name;
  std::string path;
  // Of its record, which holds the lines.
  uint64_t offset = 0;
};

struct Frame {
  // Whether it is in TensorFlow's Python package or Tailrace's.
  bool is_framework = false;
  int32_t file = -1;
  int32_t line = 0;
  std::string function;
};

struct Graph {
  std::string id;
  std::string name;
  int32_t outer = -1;
  StringMap<int32_t> ops;
};

struct GraphOp {
  int32_t graph = 0;
  std::string name;
  // The rest is empty until the op's record is read.
  std::string type;
  // "name:slot".
  std::vector<std::string> inputs;
  int32_t num_outputs = 0;
  std::string code_location;
};

class Program {
 public:
  void AddSourceFile(std::string_view record, uint64_t offset);
  void AddFrame(std::string_view record);
  void AddGraphsRecord(std::string_view record);

  // The op's place in ops(). One that has had no record yet is given a place.
  int32_t Mention(std::string_view graph_id, std::string_view op_name);

  const std::vector<SourceFile>& source_files() const { return source_files_; }
  const std::vector<Graph>& graphs() const { return graphs_; }
  const std::vector<GraphOp>& ops() const { return ops_; }

  // Outermost first. Frames whose records are lost are left out.
  std::vector<Frame> Stack(std::string_view code_location) const;
  // A graph and those around it, outermost first.
  std::vector<int32_t> Nesting(int32_t graph) const;

 private:
  int32_t MentionGraph(std::string_view id);
  void AddOp(std::string_view proto);

  std::vector<SourceFile> source_files_;
  StringMap<int32_t> source_places_;
  StringMap<Frame> frames_;
  std::vector<Graph> graphs_;
  StringMap<int32_t> graph_places_;
  std::vector<GraphOp> ops_;
};

}  // namespace tailrace::dumps
