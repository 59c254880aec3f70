#pragma once

#include <initializer_list>
#include <vector>

#include "tensorflow/core/framework/types.h"

namespace tensorflow {

// A shape whose rank or dimensions may be unknown, which is -1.
class PartialTensorShape {
 public:
  static constexpr int kMaxRank = 16;

  PartialTensorShape() = default;
  PartialTensorShape(std::initializer_list<int64_t> sizes)
      : PartialTensorShape(sizes.begin(), sizes.size()) {}
  explicit PartialTensorShape(const std::vector<int64_t>& sizes)
      : PartialTensorShape(sizes.data(), sizes.size()) {}
  __attribute__((noinline)) PartialTensorShape(const int64_t* sizes, size_t count) : rank_(0) {
    for (size_t i = 0; i < count; ++i) AddDim(sizes[i]);
  }

  int dims() const { return rank_; }
  bool unknown_rank() const { return rank_ < 0; }
  int64_t dim_size(int axis) const { return sizes_[Axis(axis)]; }
  std::vector<int64_t> dim_sizes() const { return {begin(), end()}; }
  // -1 if it is unknown.
  __attribute__((noinline)) int64_t num_elements() const {
    int64_t count = unknown_rank() ? -1 : 1;
    for (int64_t size : *this) {
      if (size < 0) return -1;
      if (__builtin_mul_overflow(count, size, &count)) Fail(" has too many elements");
    }
    return count;
  }
  bool IsFullyDefined() const { return num_elements() >= 0; }
  const int64_t* begin() const { return sizes_; }
  const int64_t* end() const { return sizes_ + (unknown_rank() ? 0 : rank_); }

  __attribute__((noinline)) void AddDim(int64_t size) {
    if (rank_ == kMaxRank) Fail(" has as many dimensions as a custom op can use");
    if (!unknown_rank()) sizes_[rank_++] = size;
  }
  Status AddDimWithStatus(int64_t size) {
    if (size < 0) return errors::InvalidArgument("a dimension cannot be ", size);
    AddDim(size);
    return {};
  }
  void AppendShape(PartialTensorShape tail) {
    for (int64_t size : tail) AddDim(size);
    if (tail.unknown_rank()) rank_ = -1;
  }
  void InsertDim(int axis, int64_t size) {
    AddDim(size);
    for (int i = rank_ - 1, first = Axis(axis); i > first; --i) std::swap(sizes_[i], sizes_[i - 1]);
  }
  void set_dim(int axis, int64_t size) { sizes_[Axis(axis)] = size; }
  void RemoveDim(int axis) {
    for (int i = Axis(axis) + 1; i < rank_; ++i) sizes_[i - 1] = sizes_[i];
    --rank_;
  }
  void RemoveLastDims(int count) {
    for (; count > 0; --count) RemoveDim(rank_ - 1);
  }

  bool IsIdenticalTo(const PartialTensorShape& other) const {
    bool same = rank_ == other.rank_;
    for (int i = 0; same && i < rank_; ++i) same = sizes_[i] == other.sizes_[i];
    return same;
  }
  bool IsCompatibleWith(const PartialTensorShape& other) const {
    bool fits = rank_ == other.rank_;
    for (int i = 0; fits && i < rank_; ++i)
      fits = sizes_[i] == other.sizes_[i] || sizes_[i] < 0 || other.sizes_[i] < 0;
    return fits || unknown_rank() || other.unknown_rank();
  }

  TR_OP_COLD std::string DebugString() const {
    tailrace_op::Text text;
    text << (unknown_rank() ? "<unknown>" : "[");
    for (int i = 0; i < rank_; ++i) {
      if (i > 0) text << ",";
      sizes_[i] == -1 ? text << "?" : text << sizes_[i];
    }
    return (text << (unknown_rank() ? "" : "]")).str();
  }
  template <class Char>
  friend std::basic_ostream<Char>& operator<<(std::basic_ostream<Char>& out,
                                              const PartialTensorShape& shape) {
    return out << shape.DebugString();
  }

 private:
  friend class TensorShape;

  int Axis(int axis) const {
    return static_cast<int>(tailrace_op::CheckedIndex("dimension", axis, rank_));
  }
  [[noreturn]] TR_OP_COLD void Fail(const char* why) const {
    tailrace_op::Throw(errors::InvalidArgument("the shape ", DebugString(), why));
  }

  int rank_ = -1;
  int64_t sizes_[kMaxRank] = {};
};

class TensorShape : public PartialTensorShape {
 public:
  TensorShape() { rank_ = 0; }
  TensorShape(std::initializer_list<int64_t> sizes) : PartialTensorShape(sizes) {}
  explicit TensorShape(const std::vector<int64_t>& sizes) : PartialTensorShape(sizes) {}

  void Clear() { *this = TensorShape(); }
  bool IsSameSize(const TensorShape& other) const { return IsIdenticalTo(other); }
  bool operator==(const TensorShape& other) const { return IsIdenticalTo(other); }
  bool operator!=(const TensorShape& other) const { return !IsIdenticalTo(other); }
};

struct TensorShapeUtils {
  static bool IsScalar(const TensorShape& shape) { return shape.dims() == 0; }
  static bool IsVector(const TensorShape& shape) { return shape.dims() == 1; }
  static bool IsVectorOrHigher(const TensorShape& shape) { return shape.dims() >= 1; }
  static bool IsMatrix(const TensorShape& shape) { return shape.dims() == 2; }
  static bool IsMatrixOrHigher(const TensorShape& shape) { return shape.dims() >= 2; }
  static bool IsSquareMatrix(const TensorShape& shape) {
    return IsMatrix(shape) && shape.dim_size(0) == shape.dim_size(1);
  }
  static bool StartsWith(TensorShape shape, const TensorShape& prefix) {
    shape.RemoveLastDims(shape.dims() - prefix.dims());
    return shape == prefix;
  }

  template <class Size>
  static Status MakeShape(const Size* sizes, int64_t count, TensorShape* shape) {
    shape->Clear();
    for (int64_t i = 0; i < count; ++i) TF_RETURN_IF_ERROR(shape->AddDimWithStatus(sizes[i]));
    return {};
  }
  template <class Sizes>
  static Status MakeShape(const Sizes& sizes, TensorShape* shape) {
    return MakeShape(sizes.data(), sizes.size(), shape);
  }
};

}  // namespace tensorflow
