// Answers from a run: where the first bad value arose, what fed it, and where it went.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/dumps/run.h"

namespace tailrace::dumps {

// One output of one op, at one moment.
struct Value {
  // Null if it was not recorded.
  const Event* event = nullptr;
  // The place in Program::ops(), or -1 outside graphs.
  int32_t op = -1;
  int32_t slot = 0;

  // Empty if unknown.
  std::string op_type;
  // Empty outside graphs.
  std::string op_name;
  // The named graphs around the op, outermost first.
  std::vector<std::string> graphs;
  Health health;
  // Outermost first.
  std::vector<Frame> stack;

  // The innermost frame outside the framework, if any.
  const Frame* user_frame() const;
};

Value Describe(Run& run, const Event& event, int32_t slot);
// The event's first output that is at least as bad as `state`.
Value DescribeBad(Run& run, const Event& event, State state = State::kInf);

// The earliest event that is at least as bad as `state`, or null.
const Event* FirstEvent(const Run& run, State state);

struct Neighbour {
  Value value;
  // Steps from the centre: negative for what fed it, and positive for what it fed.
  int distance = 0;
  // The neighbours that are its inputs.
  std::vector<int> inputs;
};
// The nearest few. The centre is first.
std::vector<Neighbour> Neighbourhood(Run& run, const Value& centre);

struct BadOp {
  const Event* first = nullptr;
  int64_t count = 0;
};
// Each graph op or eager op type that gave a bad value, in time order.
std::vector<BadOp> BadOps(const Run& run);

// Consecutive events.
struct Period {
  const Event* first = nullptr;
  const Event* first_bad = nullptr;
  // By State.
  int64_t counts[static_cast<int>(State::kNan) + 1] = {};
};
std::vector<Period> Timeline(const Run& run, int most_periods);

struct Excerpt {
  int64_t first_line = 0;
  // Empty if the dump lacks the frame's line.
  std::vector<std::string> lines;
};
Excerpt SourceAround(Run& run, const Frame& frame, int margin);

}  // namespace tailrace::dumps
