// The lines of code that made a model's nodes: the GraphDebugInfo message.
#pragma once

#include <string>
#include <string_view>

#include "base/string_map.h"
#include "op/watched_graph.h"

namespace tailrace {

class SourceLines {
 public:
  // A missing or damaged file gives no lines: they are only an aid.
  explicit SourceLines(const std::string& path);

  // `function` is empty for a node of the main graph.
  Stack Find(std::string_view node, std::string_view function) const;

 private:
  void Decode(std::string_view proto);

  std::vector<StackFrame> frames_;
  std::vector<std::vector<size_t>> traces_;
  // By "node@function".
  StringMap<size_t> trace_of_;
};

}  // namespace tailrace
