#include "tensor/shape.h"

#include "base/error.h"

namespace tailrace {

Shape Shape::Unknown() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

Shape Shape::OfRank(int64_t rank) {
  if (rank < 0) return Unknown();
  TR_REQUIRE(rank <= kMaxRank, "rank {} is over the limit of {}", rank, kMaxRank);
  Shape shape;
  shape.dims_.resize(rank, kUnknownDim);
  return shape;
}

int64_t Shape::Product(int begin, int end) const {
  if (!has_rank_) return kUnknownDim;
  int64_t product = 1;
  for (int axis = begin; axis < end; ++axis) {
    if (dims_[axis] < 0) return kUnknownDim;
    TR_REQUIRE(!__builtin_mul_overflow(product, dims_[axis], &product),
               "the shape {} has too many elements", *this);
  }
  return product;
}

Shape Shape::Slice(int begin, int end) const {
  if (!has_rank_) return Unknown();
  return begin < end ? Shape(dims().subspan(begin, end - begin)) : Shape();
}

Dims Shape::Strides() const {
  Dims strides(dims_.size(), 1);
  for (int axis = rank() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * dims_[axis];
  return strides;
}

Shape& Shape::Set(int64_t axis, int64_t dim) {
  if (has_rank_) dims_[axis < 0 ? axis + dims_.size() : axis] = dim;
  return *this;
}

Shape& Shape::Append(int64_t dim) {
  if (has_rank_) dims_.push_back(dim);
  return *this;
}

Shape& Shape::Append(const Shape& tail) {
  if (!has_rank_ || !tail.has_rank_) return *this = Unknown();
  for (int axis = 0, count = tail.rank(); axis < count; ++axis) dims_.push_back(tail[axis]);
  return *this;
}

Shape& Shape::Insert(int axis, int64_t dim) {
  if (has_rank_) dims_.insert_at(axis, dim);
  return *this;
}

Shape& Shape::Erase(int axis) {
  if (has_rank_) dims_.erase_at(axis);
  return *this;
}

bool Shape::IsCompatibleWith(const Shape& other) const {
  if (!has_rank_ || !other.has_rank_) return true;
  if (dims_.size() != other.dims_.size()) return false;
  for (size_t axis = 0; axis < dims_.size(); ++axis) {
    const int64_t mine = dims_[axis], theirs = other.dims_[axis];
    if (mine != theirs && mine >= 0 && theirs >= 0) return false;
  }
  return true;
}

std::string ToString(const Shape& shape) {
  if (!shape.has_rank()) return "<unknown>";
  std::string text = "[";
  for (int64_t dim : shape.dims()) {
    if (text.size() > 1) text += ',';
    text += dim == kUnknownDim ? "?" : std::to_string(dim);
  }
  return text + "]";
}

}  // namespace tailrace
