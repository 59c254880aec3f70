// Small integer inputs and outputs: axes, sizes and shapes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "op/kernel.h"
#include "op/shape_rules.h"

namespace tailrace {

// The input's only element, if it is known yet. Its shape is the caller's to check.
inline std::optional<int64_t> KnownInteger(ShapeContext& c, int input) {
  const Tensor* value = c.value(input);
  return value ? std::optional(value->AsInteger()) : std::nullopt;
}

inline std::optional<int64_t> KnownScalar(ShapeContext& c, int input, std::string_view what) {
  RequireScalar(c.shape(input), what);
  return KnownInteger(c, input);
}

// A scalar that must not be negative, as a dimension.
inline int64_t SizeArgument(ShapeContext& c, int input, std::string_view what) {
  const std::optional<int64_t> size = KnownScalar(c, input, what);
  TR_REQUIRE(size.value_or(0) >= 0, "{} must not be negative, but is {}", what, size.value_or(0));
  return size.value_or(kUnknownDim);
}

// Old graphs give some scalars as vectors of one element.
inline void RequireScalarOrSingleton(const Shape& shape, std::string_view what) {
  TR_REQUIRE(shape.rank() <= 0 || (shape.rank() == 1 && (shape[0] == 1 || shape[0] < 0)),
             "{} must be a scalar, but has shape {}", what, shape);
}

// Old graphs also give shapes of rank 1 as scalars.
inline Shape LenientShapeValue(ShapeContext& c, int input) {
  if (c.shape(input).rank() != 0) return c.ShapeValue(input);
  return {SizeArgument(c, input, "a dimension")};
}

// Fills an int32 or int64 tensor. Fails if a value does not fit.
inline void StoreIntegers(std::span<const int64_t> values, Tensor& output) {
  if (output.dtype() == DType::kInt64) {
    std::copy(values.begin(), values.end(), output.data<int64_t>());
    return;
  }
  int32_t* narrow = output.data<int32_t>();
  for (int64_t value : values) {
    TR_REQUIRE(value == static_cast<int32_t>(value), "{} does not fit in int32", value);
    *narrow++ = static_cast<int32_t>(value);
  }
}

}  // namespace tailrace
