#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "base/small_vector.h"

namespace tailrace {

using Dims = SmallVector<int64_t, 6>;

inline constexpr int64_t kUnknownDim = -1;
inline constexpr int kMaxRank = 254;

// A tensor's dimensions. Before a graph runs, a dimension or the rank may be unknown. Editing a
// shape of unknown rank does nothing, so most shape functions need no special case for one.
class Shape {
 public:
  Shape() = default;  // A scalar.
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(std::span<const int64_t> dims) : dims_(dims) {}

  static Shape Unknown();
  // A known rank whose dimensions are all unknown. A negative rank gives Unknown().
  static Shape OfRank(int64_t rank);

  bool has_rank() const { return has_rank_; }
  // -1 when unknown.
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : -1; }
  bool is_known() const {
    int64_t signs = 0;
    for (int64_t dim : dims_) signs |= dim;
    return has_rank_ && signs >= 0;
  }

  // A negative axis counts from the end. The axis must exist, unless the rank is unknown.
  int64_t operator[](int64_t axis) const {
    return has_rank_ ? dims_[axis < 0 ? axis + dims_.size() : axis] : kUnknownDim;
  }
  std::span<const int64_t> dims() const { return dims_; }

  // The product of dimensions [begin, end), or -1 if one is unknown. Fails on overflow.
  int64_t Product(int begin, int end) const;
  int64_t num_elements() const { return Product(0, rank()); }

  // Dimensions [begin, end).
  Shape Slice(int begin, int end) const;
  Shape Slice(int begin) const { return Slice(begin, rank()); }
  // Row-major strides, in elements.
  Dims Strides() const;

  Shape& Set(int64_t axis, int64_t dim);
  Shape& Append(int64_t dim);
  Shape& Append(const Shape& tail);
  Shape& Insert(int axis, int64_t dim);
  Shape& Erase(int axis);

  // Whether one tensor could have both shapes.
  bool IsCompatibleWith(const Shape& other) const;
  bool operator==(const Shape&) const = default;

 private:
  Dims dims_;
  bool has_rank_ = true;
};

// "[2,?,3]", or "<unknown>".
std::string ToString(const Shape& shape);

}  // namespace tailrace
