// The two kinds of record that hold tensors, decoded in place.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/dumps/record_file.h"
#include "debug/tfdbg_format.h"

namespace tailrace::dumps {

using tfdbg::Mode;
std::string_view ModeName(Mode mode);

// A DebugEvent.
struct Envelope {
  explicit Envelope(std::string_view record);

  double wall_time = 0;
  // The payload's field number.
  uint32_t kind = 0;
  std::string_view payload;
};

// An eager op, or a call of a function.
struct Execution {
  // Keeps the vectors' memory.
  void Decode(const Bytes& record);

  double wall_time = 0;
  Mode mode = Mode::kUnspecified;
  std::string_view op_type;
  std::string_view graph_id;
  std::string_view code_location;
  std::vector<int64_t> input_ids;
  std::vector<int64_t> output_ids;
  std::vector<int64_t> device_ids;
  std::vector<Bytes> tensors;
};

// A tensor that was computed inside a graph.
struct Trace {
  explicit Trace(const Bytes& record);

  double wall_time = 0;
  Mode mode = Mode::kUnspecified;
  std::string_view graph_id;
  std::string_view op_name;
  int32_t slot = 0;
  std::string_view device_name;
  Bytes tensor;
};

struct CodeLocation {
  explicit CodeLocation(std::string_view proto);

  std::string_view host_name;
  // Outermost first.
  std::vector<std::string_view> frame_ids;
};

}  // namespace tailrace::dumps
