#include "simd/tiny_products.h"

#include <algorithm>

#include "base/parallel.h"

namespace tailrace::simd {

bool IsBatchOfTinyItems(const GemmShape& shape, const GemmOperands& operands) {
  constexpr double kMostProducts = 32;
  const Epilogue& epilogue = operands.epilogue;
  return !shape.batch.empty() && 1.0 * shape.m * shape.n * shape.k <= kMostProducts &&
         !operands.packed_b && !operands.patches && !epilogue.scale && !epilogue.bias &&
         !epilogue.residual && epilogue.activation.kind == ActivationKind::kNone;
}

void MultiplyTinyItems(const GemmShape& shape, const GemmOperands& operands) {
  const BatchAxis inner = shape.batch.back();
  ParallelFor(shape.batch_size(), 10.0 + 2 * shape.m * shape.n * shape.k,
              [&](int64_t begin, int64_t end) {
                while (begin < end) {
                  const BatchAxis at = shape.Offsets(begin);
                  const int64_t count =
                      std::min({end - begin, inner.size - begin % inner.size, int64_t{256}});
                  for (int64_t i = 0; i < shape.m; ++i) {
                    for (int64_t j = 0; j < shape.n; ++j) {
                      const float* a = operands.a + at.a + i * shape.a_row_stride;
                      const float* b = operands.b + at.b + j * shape.b_column_stride;
                      float* c = operands.c + at.c + i * shape.c_row_stride + j;
                      for (int64_t item = 0; item < count;
                           ++item, a += inner.a, b += inner.b, c += inner.c) {
                        float sum = 0;
                        for (int64_t k = 0; k < shape.k; ++k)
                          sum += a[k * shape.a_column_stride] * b[k * shape.b_row_stride];
                        *c = sum;
                      }
                    }
                  }
                  begin += count;
                }
              });
}

}  // namespace tailrace::simd
