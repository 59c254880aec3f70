// Activation functions that a fused kernel can apply to its result.
#pragma once

#include <cstdint>

namespace tailrace::simd {

// A fused op's attribute 'activation' holds one of these values.
enum class ActivationKind : int32_t {
  kNone,
  kRelu,
  kRelu6,
  kLeakyRelu,
  kSigmoid,
  kTanh,
  kSwish,      // x * sigmoid(x)
  kHardSwish,  // x * relu6(x + 3) / 6
  kGelu,       // x / 2 * erfc(-x / sqrt(2))
  kGeluTanh,   // x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)))
};

struct Activation {
  ActivationKind kind = ActivationKind::kNone;
  float alpha = 0;  // kLeakyRelu's slope.
};

// Applies it to `rows` runs of `count` floats that start `stride` floats apart, on the calling
// thread. `in` may equal `out`. NaN stays NaN.
void Activate(Activation activation, const float* in, float* out, int64_t count, int64_t rows = 1,
              int64_t stride = 0);

}  // namespace tailrace::simd
