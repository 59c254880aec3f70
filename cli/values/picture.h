#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/signature.h"

namespace tailrace::cli {

// PNG, JPEG or GIF.
bool IsPictureFile(std::string_view bytes);

// Gives the picture the input's dtype, channels and layout, but never resizes it. `pixel_range` is
// empty, or the values of black and white.
Tensor DecodePicture(std::string_view bytes, const TensorSpec& input,
                     std::span<const double> pixel_range, std::vector<std::string>& notes);

}  // namespace tailrace::cli
