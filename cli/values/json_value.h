#pragma once

#include <string_view>

#include "tensor/tensor.h"

namespace tailrace::cli {

// Reads one value, or nested lists of them. A string may be {"b64": "..."}, and a float may be
// "NaN", "Infinity" or "-Infinity".
Tensor ParseJsonTensor(std::string_view json, DType dtype);

}  // namespace tailrace::cli
