#pragma once

#include "op/variable.h"

namespace tailrace {

// The variable behind a handle. Fails unless it holds `dtype`.
inline Variable& VariableOf(const Tensor& handle, DType dtype) {
  Variable& variable = ObjectAs<Variable>(handle);
  TR_REQUIRE(variable.dtype() == dtype, "the variable {} holds {}, not {}", Quote(variable.name()),
             variable.dtype(), dtype);
  return variable;
}

}  // namespace tailrace
