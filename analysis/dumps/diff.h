// Finds the first tensor at which two runs part.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/dumps/findings.h"

namespace tailrace::dumps {

struct Parting {
  std::string reason;
  // One is absent when only the other run has the tensor.
  std::optional<Value> here, there;
};

struct Diff {
  // The events that agreed before the parting.
  int64_t agreed = 0;
  std::optional<Parting> parting;
};

// Executions are paired in order. Traces are paired by graph, op and how often the op has run, as
// the order of independent ops may vary. Runs in different modes are compared in what both know.
// A pair that differs counts before an event that only one run has.
Diff Compare(Run& here, Run& there);

}  // namespace tailrace::dumps
