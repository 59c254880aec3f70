#pragma once

#include "op/variable.h"

namespace tailrace {

// TensorFlow makes a resource variable when it is first assigned, so before that most ops do not
// find it.
inline void RequireValue(const Variable& variable, Code code = Code::kNotFound) {
  if (variable.Peek().is_allocated()) return;
  Fail(code, "the variable {} has no value: it was never initialised or restored, or was destroyed",
       Quote(variable.name()));
}

// The variable behind a handle. Fails unless it holds a value of `dtype`.
inline Variable& VariableOf(const Tensor& handle, DType dtype) {
  Variable& variable = ObjectAs<Variable>(handle);
  RequireValue(variable);
  TR_REQUIRE(variable.dtype() == dtype, "the variable {} holds {}, not {}", Quote(variable.name()),
             variable.dtype(), dtype);
  return variable;
}

}  // namespace tailrace
