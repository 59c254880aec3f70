// Regularly spaced parts of tensors, as the planner reasons about them.
#pragma once

#include <optional>

#include "plan/flow.h"

namespace tailrace {

// `count` positions along an axis. The step is positive, and 1 if there is only one.
struct Span {
  static Span Of(int64_t begin, int64_t count, int64_t step = 1) {
    return {begin, count, count > 1 ? step : 1};
  }
  bool operator==(const Span&) const = default;

  int64_t begin;
  int64_t count;
  int64_t step;
};

// One span for each axis.
using Window = SmallVector<Span, 4>;

Window WholeWindow(const Shape& shape);
Shape ShapeOf(const Window& window);

// An output that is just a window of one input, in order but perhaps under another shape.
struct Cut {
  int input;
  Window window;
};
// For the slicing and splitting ops, if their shapes are known and not empty.
std::optional<Cut> CutOf(const Flow& flow, const Instruction& instruction, ValueId output);

// The same elements after a reshape, if they still make a window.
std::optional<Window> Reshaped(const Window& window, const Shape& from, const Shape& to);

}  // namespace tailrace
