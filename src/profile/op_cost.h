// How much arithmetic and memory traffic an op stands for.
#pragma once

#include <span>
#include <string_view>

#include "op/attrs.h"

namespace tailrace::profile {

// A tensor without its elements.
struct Operand {
  explicit Operand(const Tensor& tensor) : dtype(tensor.dtype()), shape(tensor.shape()) {}

  DType dtype;
  Shape shape;
};

// One op that has run, so its shapes are valid.
struct OpCall {
  std::string_view op;
  const Attrs& attrs;
  std::span<const Operand> inputs;
  std::span<const Operand> outputs;
};

// By the op's definition, whatever shortcuts its kernel takes: a multiply-add is 2 flops, and each
// operand is moved once. 0 flops means that the op only moves data, or that there is no rule.
struct Cost {
  double flops = 0;
  double bytes = 0;
};

Cost CostOf(const OpCall& call);

// Whether the op is a matrix product or a convolution, and so dwarfs what is fused with it.
bool IsProduct(std::string_view op);

}  // namespace tailrace::profile
