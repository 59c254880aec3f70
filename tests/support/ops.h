// Helpers for tests that run ops.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "op/attr_value.h"

namespace tailrace::test {

// Runs an op eagerly, in a context that the tests share:
//   RunOp("MatMul", {a, b}, {{"transpose_a", true}})[0]
std::vector<Tensor> RunOp(std::string_view name, const std::vector<Tensor>& inputs,
                          const std::vector<Attr>& attrs = {});

Attrs MakeAttrs(const std::vector<Attr>& attrs);

// The error that `action` raises; its code is kOk if there is none.
Error ErrorOf(FunctionRef<void()> action);

// float32, uniform in [-1, 1).
Tensor RandomTensor(const Shape& shape, std::mt19937& random);

// Same dtype and shape. Floats have |got - want| <= tolerance * (1 + |want|), with NaN and Inf in
// the same places; everything else is identical.
testing::AssertionResult IsClose(const Tensor& got, const Tensor& want, double tolerance = 1e-5);

template <class T>
std::vector<T> Values(const Tensor& tensor) {
  return {tensor.data<T>(), tensor.data<T>() + tensor.size()};
}

}  // namespace tailrace::test
