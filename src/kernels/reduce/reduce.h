// Reduction of a tensor along any axes.
#pragma once

#include <bitset>

#include "simd/reduce.h"
#include "tensor/tensor.h"

namespace tailrace {

using simd::ReduceOp;
using AxisSet = std::bitset<kMaxRank + 2>;

// `output` has the input's dtype and one element for each that is kept; its shape is not read.
// On bools, kMin is "all" and kMax is "any". The result does not depend on the thread count.
void Reduce(ReduceOp op, const Tensor& input, const AxisSet& axes, Tensor& output);
void ReduceMean(const Tensor& input, const AxisSet& axes, Tensor& output);

}  // namespace tailrace
