// Rectangular parts of a tensor, as partitioned variables are saved and restored.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tailrace {

struct Extent {
  static constexpr int64_t kWholeAxis = -1;

  int64_t start = 0;
  int64_t length = kWholeAxis;
};

// One extent for each axis.
using TensorSlice = std::vector<Extent>;

struct SliceSpec {
  Shape full_shape;
  TensorSlice slice;
};

// "4 6 0,2:-" is rows 0 and 1 of a [4,6] tensor.
SliceSpec ParseSliceSpec(std::string_view text);

// Fails unless the slice lies inside `full_shape`, with INTERNAL as TensorFlow does.
Shape SliceShape(const TensorSlice& slice, const Shape& full_shape);

// The index key under which that slice of the tensor `name` is stored.
std::string SliceKey(std::string_view name, const TensorSlice& slice);

// The part that two slices inside `full_shape` share. Its lengths are explicit, and may be zero.
TensorSlice Overlap(const TensorSlice& a, const TensorSlice& b, const Shape& full_shape);

// Copies `part`, an overlap, between tensors that each hold one slice of the same tensor.
void CopyOverlap(const TensorSlice& part, const Tensor& from, const TensorSlice& from_slice,
                 Tensor& to, const TensorSlice& to_slice);

}  // namespace tailrace
