// How each op computes a window of its output alone.
#pragma once

#include <optional>
#include <vector>

#include "plan/window.h"

namespace tailrace {

// Whether each output element comes from the same place in the broadcast inputs, and cannot fail.
bool IsElementwise(const Flow& flow, const Instruction& op);

// An op that gives the window when it is given these windows of the original inputs.
struct Narrowed {
  std::shared_ptr<const BoundOp> op;
  std::vector<Window> inputs;
};

// Only ops that no data can make fail have a rule, so that narrowing hides no error. A view becomes
// a Reshape, which lacks its shape input.
std::optional<Narrowed> Narrow(const Flow& flow, const Instruction& instruction,
                               const Window& output);

// For an op that reads only a window of an input although all its output is wanted.
std::optional<Narrowed> NarrowInputs(const Flow& flow, const Instruction& instruction);

}  // namespace tailrace
