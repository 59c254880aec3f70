#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "debug/tfdbg_format.h"
#include "tensor/dtype.h"

namespace tailrace::debug {

struct DumpOptions {
  std::string root;
  tfdbg::Mode mode = tfdbg::Mode::kFullHealth;
  // 0 or less keeps every record.
  int64_t ring_size = 0;
  // If not empty, it must match the start of an op's type for its tensors to be recorded.
  std::string op_regex;
  std::optional<DTypeSet> dtypes;
  // Empty for a random one.
  std::string run_id;
  // 0 or less means no cap.
  int64_t max_bytes = 0;
  // For a process that may end without running exit handlers, as forked workers do.
  bool flushes_each_execution = false;
};

}  // namespace tailrace::debug
