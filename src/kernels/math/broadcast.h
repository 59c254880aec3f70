// The walker behind every elementwise op. It knows nothing of the elements but their size.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "base/function_ref.h"
#include "tensor/tensor.h"

namespace tailrace {

inline constexpr int kMaxBroadcastInputs = 4;

// Consecutive elements of the output, with those of each input that correspond to them.
struct ElementRun {
  template <class T>
  const T* input(int i) const {
    return static_cast<const T*>(inputs[i]);
  }
  template <class T>
  T* out() const {
    return static_cast<T*>(output);
  }

  const void* inputs[kMaxBroadcastInputs];
  void* output;
  int64_t count;
  // The input, if any, of which only one element is given, to be repeated.
  int scalar_input = -1;
};

struct BroadcastOptions {
  double cycles_per_element = 1;
  // Whether runs hold floats in place of float16 and bfloat16 elements.
  bool widen_halves = true;
  // Whether `scalar_input` may be used. Otherwise the walker writes the repetitions out.
  bool accepts_scalar = false;
};

// Covers `output`, to whose shape the inputs must broadcast, with runs, on several threads if that
// pays. The output may be the memory of an input of the same shape.
void Broadcast(std::initializer_list<const Tensor*> inputs, Tensor& output,
               const BroadcastOptions& options, FunctionRef<void(const ElementRun&)> body);

}  // namespace tailrace
