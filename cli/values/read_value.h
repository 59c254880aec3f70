#pragma once

#include <span>
#include <string>

#include "model/signature.h"

namespace tailrace::cli {

// Reads the VALUE of --input KEY=VALUE as the input's dtype. An error names the input and the file.
// A doubtful decision is noted on stderr. `pixel_range` is as for DecodePicture.
Tensor ReadValue(const std::string& value, const TensorSpec& input,
                 std::span<const double> pixel_range);

}  // namespace tailrace::cli
