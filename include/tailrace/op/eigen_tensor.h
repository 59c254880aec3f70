// The names from Eigen's tensor module that ordinary ops use. It has no tensor expressions.
#pragma once

#include <array>
#include <cstddef>

#if __has_include(<Eigen/Core>)
#include <Eigen/Core>
#else
#include "tailrace/op/eigen_scalars.h"
#endif

namespace Eigen {

// They only choose among a functor's specialisations.
struct ThreadPoolDevice {};
struct GpuDevice;

template <class Size, int kRank>
struct DSizes : std::array<Size, kRank> {
  template <class... Sizes>
  explicit DSizes(Sizes... sizes) : std::array<Size, kRank>{static_cast<Size>(sizes)...} {}

  Size TotalSize() const {
    Size total = 1;
    for (Size size : *this) total *= size;
    return total;
  }
};

// In cycles.
struct TensorOpCost {
  template <class T>
  static int AddCost() {
    return 1;
  }
  template <class T>
  static int MulCost() {
    return 1;
  }
  template <class T>
  static int DivCost() {
    return 8;
  }
  template <class T>
  static int ModCost() {
    return 8;
  }
};

}  // namespace Eigen
