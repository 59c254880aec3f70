#include "op/shape_rules.h"

namespace tailrace {

Shape WithRank(const Shape& shape, int rank, std::string_view what) {
  if (!shape.has_rank()) return Shape::OfRank(rank);
  TR_REQUIRE(shape.rank() == rank, "{} must {}, but has shape {}", what,
             rank == 0 ? "be a scalar" : Format("have rank {}", rank), shape);
  return shape;
}

void RequireRankAtLeast(const Shape& shape, int rank, std::string_view what) {
  TR_REQUIRE(!shape.has_rank() || shape.rank() >= rank,
             "{} must have rank {} or more, but has shape {}", what, rank, shape);
}

void RequireRankAtMost(const Shape& shape, int rank, std::string_view what) {
  TR_REQUIRE(shape.rank() <= rank, "{} must have rank {} or less, but has shape {}", what, rank,
             shape);
}

int64_t MergeDims(int64_t a, int64_t b, std::string_view what) {
  TR_REQUIRE(a == b || a < 0 || b < 0, "{} must be equal, but are {} and {}", what, a, b);
  return std::max(a, b);
}

Shape MergeShapes(const Shape& a, const Shape& b, std::string_view what) {
  TR_REQUIRE(a.IsCompatibleWith(b), "{} must have the same shape, but have {} and {}", what, a, b);
  Shape merged = a.has_rank() ? a : b;
  for (int axis = 0; axis < merged.rank(); ++axis) merged.Set(axis, std::max(a[axis], b[axis]));
  return merged;
}

Shape CommonShape(const Shape& a, const Shape& b) {
  if (a.rank() != b.rank()) return Shape::Unknown();
  Shape common = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis]) common.Set(axis, kUnknownDim);
  }
  return common;
}

Shape BroadcastShapes(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape::Unknown();
  Shape result = a.rank() >= b.rank() ? a : b;
  for (int axis = -std::min(a.rank(), b.rank()); axis < 0; ++axis) {
    const int64_t x = a[axis], y = b[axis];
    TR_REQUIRE(x == y || x == 1 || y == 1 || x < 0 || y < 0,
               "the shapes {} and {} cannot be broadcast together", a, b);
    result.Set(axis, x == 1 ? y : y == 1 ? x : std::max(x, y));
  }
  return result;
}

int NormalizeAxis(int64_t axis, int rank, std::string_view what) {
  TR_REQUIRE(axis >= -rank && axis < rank, "{} is {}, but must be in [{}, {})", what, axis, -rank,
             rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

void SameShapeAsInput(ShapeContext& c) { c.set_shape(0, c.shape(0)); }

void ScalarOutputs(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, {});
}

void UnknownShapes(ShapeContext&) {}

}  // namespace tailrace
