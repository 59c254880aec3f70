// NumPy's .npy format.
#pragma once

#include <string>
#include <string_view>

#include "tensor/tensor.h"

namespace tailrace::cli {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Takes numbers, bools and fixed-width strings, in either byte order and either axis order.
Tensor DecodeNpy(std::string_view bytes);

// For plain dtypes. NumPy lacks bfloat16, so that becomes float32.
std::string EncodeNpy(const Tensor& tensor);

}  // namespace tailrace::cli
