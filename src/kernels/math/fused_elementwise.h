// What the planner needs to know of _Elementwise, its op for a group of float32 elementwise ops.
// These attributes have an item for each step, and the last step makes the output:
//
//   ops                  An op's name, or "_Activation".
//   firsts, seconds      The operands. Inputs are numbered from 0, and the steps' results follow.
//                        A unary step repeats its operand.
//   activations, alphas  Describe an "_Activation".
#pragma once

#include <string_view>

#include "tensor/shape.h"

namespace tailrace {

// Whether a step can be this op, which has no attributes but its dtype.
bool IsElementwiseStep(std::string_view op);

// Whether broadcasting `input` to `output` only repeats the whole of it, as each input must.
bool RepeatsWhole(const Shape& input, const Shape& output);

}  // namespace tailrace
