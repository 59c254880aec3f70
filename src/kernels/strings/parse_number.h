#pragma once

#include <cstdint>
#include <string_view>

#include "tensor/tensor.h"

namespace tailrace {

// Stores `text` at `element`, as a string or a number. Returns false if it is no such number.
// Numbers may have a sign and surrounding space; floats may also be hexadecimal, inf or nan.
using ElementParser = bool (*)(std::string_view text, void* element);

// For strings, float32, float64, and integers of 32 or 64 bits. Fails for other dtypes.
ElementParser FindElementParser(DType dtype);

}  // namespace tailrace
