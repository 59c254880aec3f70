// What flat(), matrix() and their like return: elements to index, in row-major order.
#pragma once

#include <type_traits>

#include "tensorflow/core/platform/types.h"

namespace tailrace_op {

template <class T, int kRank>
class View {
 public:
  using Scalar = std::remove_const_t<T>;
  using Index = Eigen::Index;
  using Dimensions = Eigen::DSizes<Index, kRank>;
  static constexpr int NumDimensions = kRank;

  View(T* data, const Dimensions& dims) : data_(data), dims_(dims) {}
  template <class... Sizes, class = std::enable_if_t<sizeof...(Sizes) == kRank &&
                                                     (std::is_integral_v<Sizes> && ...)>>
  explicit View(T* data, Sizes... sizes) : data_(data), dims_(sizes...) {}
  View(const View&) = default;
  template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
  View(const View<U, kRank>& other) : View(other.data(), other.dimensions()) {}

  // As in Eigen, assignment copies the elements.
  View& operator=(const View& other) { return CopyFrom(other.data()); }
  template <class U>
  View& operator=(const View<U, kRank>& other) {
    return CopyFrom(other.data());
  }

  T* data() const { return data_; }
  Index size() const { return dims_.TotalSize(); }
  Index rank() const { return kRank; }
  Index dimension(Index axis) const { return dims_[axis]; }
  const Dimensions& dimensions() const { return dims_; }

  // One index for each axis, or one that counts through all the elements.
  template <class... Indices>
  T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == kRank || sizeof...(Indices) == 1,
                  "wrong number of indices");
    Index offset = 0;
    if constexpr (sizeof...(Indices) == 1) {
      offset = (static_cast<Index>(indices), ...);
    } else if constexpr (kRank > 0) {
      int axis = 0;
      ((offset = offset * dims_[axis++] + static_cast<Index>(indices)), ...);
    }
    return data_[offset];
  }
  T& operator[](Index index) const { return data_[index]; }

  const View& setConstant(const Scalar& value) const {
    for (Index i = 0, count = size(); i < count; ++i) data_[i] = value;
    return *this;
  }
  const View& setZero() const { return setConstant(Scalar()); }

 private:
  View& CopyFrom(const Scalar* source) {
    for (Index i = 0, count = size(); i < count; ++i) data_[i] = source[i];
    return *this;
  }

  T* data_;
  Dimensions dims_;
};

}  // namespace tailrace_op

namespace tensorflow {

template <class T, int kRank = 1, class Index = Eigen::Index>
struct TTypes {
#define TR_DEFINE_VIEWS(Name, rank)                     \
  using Name = tailrace_op::View<T, rank>;              \
  using Const##Name = tailrace_op::View<const T, rank>; \
  using Unaligned##Name = Name;                         \
  using UnalignedConst##Name = Const##Name;
  TR_DEFINE_VIEWS(Tensor, kRank)
  TR_DEFINE_VIEWS(Scalar, 0)
  TR_DEFINE_VIEWS(Flat, 1)
  TR_DEFINE_VIEWS(Vec, 1)
  TR_DEFINE_VIEWS(Matrix, 2)
#undef TR_DEFINE_VIEWS
};

}  // namespace tensorflow
