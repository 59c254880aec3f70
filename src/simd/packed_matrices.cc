#include <algorithm>
#include <atomic>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "simd/gemm.h"
#include "simd/gemm_kernels.h"

namespace tailrace::simd {

PackedMatrices::PackedMatrices(int64_t count, int64_t depth, int64_t columns)
    : isa_(ActiveIsa()),
      count_(count),
      panel_width_(GemmKernelsFor(isa_).panel_width),
      // The extra line keeps the same place in each matrix from falling in the same cache set.
      matrix_stride_(CheckedMul(depth, RoundUp(columns, panel_width_)) +
                     kAlignment / sizeof(float)),
      bytes_(CheckedMul(count * sizeof(float), matrix_stride_)) {}

PackedMatrices::PackedMatrices(const GemmShape& shape, const float* b, const float* scale)
    : PackedMatrices(shape.batch_size(), shape.k, shape.n) {
  const GemmKernels& kernels = GemmKernelsFor(isa_);
  const int64_t strip = 8 * panel_width_, strips = CeilDiv(shape.n, strip);
  std::atomic<bool> is_finite = true;
  ParallelFor(count_ * strips, 1.0 * shape.k * strip, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t item = begin / strips, stop = std::min(end, (item + 1) * strips);
      const int64_t left = (begin - item * strips) * strip;
      const int64_t right = std::min(shape.n, (stop - item * strips) * strip);
      const BatchAxis at = shape.Offsets(item);
      if (!kernels.pack(b + at.b + left * shape.b_column_stride, shape.b_row_stride,
                        shape.b_column_stride, shape.k, right - left,
                        scale ? scale + at.channel + left : nullptr,
                        data() + item * matrix_stride_ + left * shape.k, shape.k * panel_width_)) {
        is_finite = false;
      }
      begin = stop;
    }
  });
  is_finite_ = is_finite;
}

}  // namespace tailrace::simd
