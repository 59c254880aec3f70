// Helpers for testing tuned loops against naive ones.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/parallel.h"
#include "simd/isa.h"
#include "support/ops.h"

namespace tailrace::test {

// Runs a test once for each instruction set that the machine has.
class OnEachIsa : public testing::TestWithParam<simd::Isa> {
 protected:
  OnEachIsa() { simd::LimitIsa(GetParam()); }
  ~OnEachIsa() override { simd::LimitIsa(saved_); }

  int64_t Between(int64_t low, int64_t high) { return low + random_() % (high - low + 1); }

  // Uniform in [-scale, scale). With `has_specials`, a few elements are NaN or infinite.
  Tensor Floats(const Shape& shape, float scale = 1, bool has_specials = false) {
    Tensor tensor = RandomTensor(shape, random_);
    for (float& value : tensor.span<float>()) value *= scale;
    for (float special : {NAN, INFINITY, -INFINITY}) {
      if (has_specials && tensor.size() > 0 && Between(0, 1)) {
        tensor.data<float>()[Between(0, tensor.size() - 1)] = special;
      }
    }
    return tensor;
  }

  std::mt19937 random_{7};

 private:
  simd::Isa saved_ = simd::ActiveIsa();
};

#define TR_TEST_ON_EACH_ISA(Suite)                           \
  INSTANTIATE_TEST_SUITE_P(                                  \
      Isas, Suite, testing::ValuesIn(simd::SupportedIsas()), \
      [](const auto& info) { return std::string(simd::ToString(info.param)); })

// The offset in `input` of the element that broadcasts to element `flat` of `output`.
inline int64_t BroadcastOffset(const Shape& input, const Shape& output, int64_t flat) {
  int64_t offset = 0, stride = 1;
  for (int back = 1; back <= input.rank(); ++back) {
    if (input[-back] != 1) offset += flat % output[-back] * stride;
    stride *= input[-back];
    flat /= output[-back];
  }
  return offset;
}

}  // namespace tailrace::test
