#pragma once

#include <cstdint>
#include <utility>

#include "tensor/shape.h"

namespace tailrace {

// Steps through `output` in order, giving the place in `input` that broadcasts to each element.
class BroadcastCursor {
 public:
  BroadcastCursor(const Shape& input, const Shape& output) {
    int64_t stride = 1;
    for (int axis = -1; axis >= -output.rank(); --axis) {
      const int64_t dim = -axis <= input.rank() ? input[axis] : 1;
      axes_.push_back({output[axis], dim == 1 ? 0 : stride, 0});
      stride *= dim;
    }
  }

  int64_t Next() {
    const int64_t current = offset_;
    for (Axis& axis : axes_) {
      offset_ += axis.stride;
      if (++axis.index < axis.size) break;
      offset_ -= axis.stride * std::exchange(axis.index, 0);
    }
    return current;
  }

 private:
  struct Axis {
    int64_t size, stride, index;
  };
  SmallVector<Axis, 6> axes_;
  int64_t offset_ = 0;
};

}  // namespace tailrace
