// Single numbers of any dtype, and conversions that lose nothing but a float's last digits.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tensor/tensor.h"

namespace tailrace::cli {

// Holds every int64, uint64 and double exactly.
using Number = long double;

// A complex dtype's parts, or a quantized one's integers. Any other dtype is its own.
DType PartType(DType dtype);

// An integer, a decimal, "nan" or "inf", with nothing around it.
std::optional<Number> ParseNumber(std::string_view text);
std::string FormatNumber(Number value);

// Element i of a tensor of real numbers or bools.
Number LoadNumber(const Tensor& tensor, int64_t i);
// Floats are rounded. Fails on a value that is out of range, or is not whole for an integer dtype.
void StoreNumber(Number value, Tensor& tensor, int64_t i);
// Likewise, from text. A bool tensor also takes true and false.
void StoreText(std::string_view text, Tensor& tensor, int64_t i);

// Fails where a value would change, except by rounding a float to a narrower one.
Tensor ConvertTensor(const Tensor& tensor, DType dtype);

}  // namespace tailrace::cli
