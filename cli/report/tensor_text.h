// Tensors as text.
#pragma once

#include <string>

#include "tensor/tensor.h"

namespace tailrace::cli {

// Every value, in nested lists. A complex number is a pair, and a string that is not UTF-8 is
// {"b64": "..."}.
std::string TensorJson(const Tensor& tensor);

// A few indented lines. A picture is drawn.
std::string SummariseInput(const Tensor& tensor);
// Likewise. Scores get their top classes.
std::string SummariseOutput(const Tensor& tensor);

}  // namespace tailrace::cli
