// How many of a tensor's elements are Inf or NaN, and what the others are like.
#pragma once

#include <cstdint>
#include <limits>

#include "tensor/tensor.h"

namespace tailrace {

// A complex element counts as two. Other dtypes that are not floating have nothing to count.
struct TensorHealth {
  bool has_infinity() const { return negative_infinities + positive_infinities > 0; }
  bool is_finite() const { return nans == 0 && !has_infinity(); }
  bool has_range() const { return min <= max; }

  void Add(const TensorHealth& other);
  void AddFloats(const float* values, int64_t count, bool count_signs);

  int64_t negative_infinities = 0;
  int64_t positive_infinities = 0;
  int64_t nans = 0;
  // These are of the finite elements. The two counts mean nothing unless they were asked for.
  int64_t negatives = 0;
  int64_t positives = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
};

TensorHealth MeasureHealth(const Tensor& tensor, bool count_signs = true);

}  // namespace tailrace
