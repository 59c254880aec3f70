// The error that a numerics check raises. Its headline and last line are TensorFlow's.
#pragma once

#include <string>

#include "debug/numerics.h"
#include "op/variable.h"

namespace tailrace::debug {

struct Culprit {
  enum Cause {
    kOp,
    // An input held it, and no op that was watched made that input.
    kInput,
    kFeed,
    kConstant,
    kStoredValue,
    kUpdate,
  };

  Cause cause;
  const Tensor& tensor;
  TensorHealth health;
  int output = 0;
  // For kStoredValue and kUpdate.
  const Variable* variable = nullptr;
};

// Null unless it is a handle to one.
const Variable* VariableIn(const Tensor& tensor);

std::string DescribeCulprit(const Culprit& culprit, const ValueEvent& event,
                            const CheckOptions& options);

}  // namespace tailrace::debug
