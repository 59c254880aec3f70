#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace tailrace {

// A list in a variant tensor. It is a value: change one only while nothing else can see it.
struct TensorList final : Object {
  static constexpr std::string_view kKind = "tensor list";
  static constexpr int64_t kNoLimit = -1;

  TensorList(DType dtype, Shape element_shape)
      : dtype(dtype), element_shape(std::move(element_shape)) {}

  std::string_view kind() const override { return kKind; }
  int64_t size() const { return static_cast<int64_t>(items.size()); }

  DType dtype;
  // May be partly unknown, and then the items may differ.
  Shape element_shape;
  int64_t max_size = kNoLimit;
  // An item that was never set is unallocated.
  std::vector<Tensor> items;
};

}  // namespace tailrace
