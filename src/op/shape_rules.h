// Building blocks of shape functions. All of them accept unknown dimensions and ranks, and fail
// with INVALID_ARGUMENT. `what` names the argument in the message.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/arithmetic.h"
#include "op/kernel.h"

namespace tailrace {

// The shape, given that rank if its own was unknown.
Shape WithRank(const Shape& shape, int rank, std::string_view what);
void RequireRankAtLeast(const Shape& shape, int rank, std::string_view what);
void RequireRankAtMost(const Shape& shape, int rank, std::string_view what);
inline void RequireScalar(const Shape& shape, std::string_view what) { WithRank(shape, 0, what); }

// Two that must be equal; returns all that is known about them.
int64_t MergeDims(int64_t a, int64_t b, std::string_view what);
Shape MergeShapes(const Shape& a, const Shape& b, std::string_view what);
// What holds for both.
Shape CommonShape(const Shape& a, const Shape& b);

Shape BroadcastShapes(const Shape& a, const Shape& b);

// Maps an axis in [-rank, rank) to [0, rank).
int NormalizeAxis(int64_t axis, int rank, std::string_view what = "axis");

// Unknown if either side is; fails on overflow.
inline int64_t AddDims(int64_t a, int64_t b) {
  return a < 0 || b < 0 ? kUnknownDim : CheckedAdd(a, b);
}
inline int64_t MulDims(int64_t a, int64_t b) {
  return a < 0 || b < 0 ? kUnknownDim : CheckedMul(a, b);
}

// Whole shape functions.
void SameShapeAsInput(ShapeContext& c);  // Output 0 is shaped as input 0.
void ScalarOutputs(ShapeContext& c);
void UnknownShapes(ShapeContext& c);

}  // namespace tailrace
