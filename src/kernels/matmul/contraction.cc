#include "kernels/matmul/contraction.h"

#include <algorithm>

#include "kernels/array/region.h"
#include "kernels/kernel_support.h"
#include "kernels/matmul/product.h"

namespace tailrace {
namespace {

using Axis = ContractionAxis;
using Stride = int64_t Axis::*;

// In the order that a dense product has them.
enum Role { kBatch, kRow, kDepth, kColumn, kSummedAlone };

Role RoleOf(const Axis& axis) {
  if (axis.a != 0 && axis.b != 0) return axis.c != 0 ? kBatch : kDepth;
  return axis.c == 0 ? kSummedAlone : axis.a != 0 ? kRow : kColumn;
}

// Orders the axes as C has them, then as A does, and joins those that act as one.
void Simplify(ContractionAxes& axes) {
  std::sort(axes.begin(), axes.end(),
            [](const Axis& x, const Axis& y) { return x.c != y.c ? x.c > y.c : x.a > y.a; });
  for (size_t i = axes.size(); i-- > 1;) {
    const Axis outer = axes[i - 1];
    Axis& inner = axes[i];
    if (outer.a == inner.a * inner.size && outer.b == inner.b * inner.size &&
        outer.c == inner.c * inner.size) {
      inner.size *= outer.size;
      axes.erase_at(i - 1);
    }
  }
}

// Gives the axes that have this stride dense ones instead, in their order. Returns the size.
int64_t MakeDense(ContractionAxes& axes, Stride stride) {
  int64_t size = 1;
  for (size_t i = axes.size(); i-- > 0;) {
    if (axes[i].*stride != 0) axes[i].*stride = std::exchange(size, size * axes[i].size);
  }
  return size;
}

Region StridedRegion(const Tensor& tensor, const ContractionAxes& axes, Stride stride) {
  Region region(tensor, Dims(axes.size(), 1));
  for (int i = 0; i < axes.size(); ++i) region.Narrow(i, 0, axes[i].size, axes[i].*stride);
  return region;
}

Tensor Ones(DType dtype, int64_t count) {
  Tensor ones(dtype, {count});
  Dispatch<kProductTypes - kHalfTypes>(
      dtype, [&]<class T>() { std::fill_n(ones.data<T>(), count, T(1)); });
  return ones;
}

// The axes of moving a tensor from one layout to another, as a contraction's A and C.
ContractionAxes Relayout(const ContractionAxes& from, const ContractionAxes& to, Stride stride) {
  ContractionAxes axes;
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i].*stride != 0) axes.push_back({from[i].size, from[i].*stride, 0, to[i].*stride});
  }
  return axes;
}

bool IsIdentity(const ContractionAxes& axes) {
  return std::all_of(axes.begin(), axes.end(), [](const Axis& axis) { return axis.a == axis.c; });
}

Tensor InLayout(const Tensor& tensor, const ContractionAxes& moves, int64_t size) {
  if (IsIdentity(moves)) return tensor;
  Tensor result(tensor.dtype(), {size});
  Contract(moves, tensor, result);
  return result;
}

}  // namespace

std::optional<DirectProduct> AsDirectProduct(ContractionAxes axes) {
  Simplify(axes);
  // The product's columns are C's innermost axis.
  bool swaps_operands = false;
  for (const Axis& axis : axes) swaps_operands |= axis.c == 1 && RoleOf(axis) == kRow;
  if (swaps_operands) {
    for (Axis& axis : axes) std::swap(axis.a, axis.b);
  }

  const Axis unit = {1, 1, 1, 1};
  const Axis *row = &unit, *depth = &unit, *column = &unit;
  for (const Axis& axis : axes) {
    const Role role = RoleOf(axis);
    if (role == kSummedAlone || (role == kDepth && depth != &unit)) return std::nullopt;
    if (role == kDepth) depth = &axis;
    if (role == kRow && axis.size >= row->size) row = &axis;
    if (role == kColumn && axis.c == 1) column = &axis;
  }

  simd::GemmShape shape = {row->size, column->size, depth->size, row->a,
                           depth->a,  depth->b,     column->b,   row->c};
  // Further rows and columns go in the batch, unless that leaves each product too small.
  constexpr int64_t kEnough = 16;
  for (const Axis& axis : axes) {
    if (&axis == row || &axis == depth || &axis == column) continue;
    const Role role = RoleOf(axis);
    if ((role == kRow && shape.m < kEnough) || (role == kColumn && shape.n < kEnough)) {
      return std::nullopt;
    }
    AppendBatchAxis(shape, {axis.size, axis.a, axis.b, axis.c});
  }
  return DirectProduct{shape, swaps_operands};
}

void Contract(const ContractionAxes& axes, const Tensor& a, const Tensor& b, Tensor& c) {
  if (const std::optional<DirectProduct> product = AsDirectProduct(axes)) {
    const bool swaps = product->swaps_operands;
    return Multiply(product->shape, swaps ? b : a, swaps ? a : b, c);
  }

  // Through dense [batch, rows, depth], [batch, depth, columns] and [batch, rows, columns].
  ContractionAxes given;
  for (Role role : {kBatch, kRow, kDepth, kColumn, kSummedAlone}) {
    for (const Axis& axis : axes) {
      if (RoleOf(axis) == role) given.push_back(axis);
    }
  }
  ContractionAxes dense = given;
  int64_t sizes[] = {1, 1, 1, 1, 1};
  for (Axis& axis : dense) {
    sizes[RoleOf(axis)] *= axis.size;
    if (RoleOf(axis) == kSummedAlone) axis.a = axis.b = 0;
  }
  const int64_t a_size = MakeDense(dense, &Axis::a), b_size = MakeDense(dense, &Axis::b);
  const int64_t c_size = MakeDense(dense, &Axis::c);
  const int64_t m = sizes[kRow], k = sizes[kDepth], n = sizes[kColumn];
  const simd::GemmShape shape = {m, n, k, k, 1, n, 1, n, {{sizes[kBatch], m * k, k * n, m * n}}};

  const ContractionAxes to_c = Relayout(dense, given, &Axis::c);
  Tensor result = IsIdentity(to_c) ? c : Tensor(c.dtype(), {c_size});
  Multiply(shape, InLayout(a, Relayout(given, dense, &Axis::a), a_size),
           InLayout(b, Relayout(given, dense, &Axis::b), b_size), result);
  if (!IsIdentity(to_c)) Contract(to_c, result, c);
}

void Contract(const ContractionAxes& axes, const Tensor& a, Tensor& c) {
  // A sum is a product with ones, which are laid out as A is.
  ContractionAxes ordered = axes;
  std::sort(ordered.begin(), ordered.end(), [](const Axis& x, const Axis& y) { return x.a > y.a; });
  for (Axis& axis : ordered) axis.b = axis.c == 0 ? 1 : 0;
  const int64_t terms = MakeDense(ordered, &Axis::b);
  if (terms > 1) return Contract(ordered, a, Ones(a.dtype(), terms), c);
  Simplify(ordered);
  StridedRegion(a, ordered, &Axis::a).CopyTo(StridedRegion(c, ordered, &Axis::c));
}

}  // namespace tailrace
