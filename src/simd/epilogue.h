// What a GEMM or a convolution does to its result before it leaves the cache.
#pragma once

#include "simd/activation.h"

namespace tailrace::simd {

// output = activation(result * scale + bias + residual). Any of the pointers may be null.
struct Epilogue {
  // For the part of the output that starts at this channel and at this element.
  Epilogue At(int64_t channel, int64_t element) const {
    return {scale ? scale + channel : nullptr, bias ? bias + channel : nullptr,
            residual ? residual + element : nullptr, activation};
  }

  // One value for each output channel.
  const float* scale = nullptr;
  const float* bias = nullptr;
  // Laid out as the output, which it must not overlap.
  const float* residual = nullptr;
  Activation activation;
};

// Whether kernels apply it in registers. For the others they call FinishActivation.
constexpr bool IsClamp(ActivationKind kind) {
  return kind == ActivationKind::kNone || kind == ActivationKind::kRelu ||
         kind == ActivationKind::kRelu6;
}

// Applies an activation that is not a clamp to `rows` runs of `count` floats, in place.
inline void FinishActivation(Activation activation, float* data, int64_t count, int64_t rows,
                             int64_t stride) {
  if (IsClamp(activation.kind)) return;
  if (count == stride) return Activate(activation, data, data, count * rows);
  Activate(activation, data, data, count, rows, stride);
}

}  // namespace tailrace::simd
