// Float32 matrix multiplication. Results do not depend on the thread count.
#pragma once

#include <cstdint>
#include <span>

#include "base/memory.h"
#include "base/small_vector.h"
#include "simd/epilogue.h"
#include "simd/isa.h"

namespace tailrace::simd {

// How far each operand moves along one axis of a batch, in elements. 0 broadcasts.
struct BatchAxis {
  int64_t size = 1;
  int64_t a = 0;
  int64_t b = 0;
  int64_t c = 0;
  // The epilogue's scale and bias.
  int64_t channel = 0;
};

// C[m, n] = A[m, k] * B[k, n] for each item of a batch. Strides count elements.
struct GemmShape {
  int64_t batch_size() const {
    int64_t size = 1;
    for (const BatchAxis& axis : batch) size *= axis.size;
    return size;
  }
  // Where an item's operands start.
  BatchAxis Offsets(int64_t item) const;

  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t a_row_stride = 0;
  int64_t a_column_stride = 1;
  int64_t b_row_stride = 0;
  int64_t b_column_stride = 1;
  int64_t c_row_stride = 0;
  // The outermost axis comes first.
  SmallVector<BatchAxis, 3> batch;
};

// Matrices of one size, cut into the panels of columns that the active instruction set reads.
class PackedMatrices {
 public:
  // Uninitialised.
  PackedMatrices(int64_t count, int64_t depth, int64_t columns);
  // The B operands of `shape`, one for each item of its batch, with their columns scaled if
  // `scale` is given.
  PackedMatrices(const GemmShape& shape, const float* b, const float* scale);

  Isa isa() const { return isa_; }
  // A panel is a row-major [depth, panel_width] matrix. Columns past the last one hold zeros.
  int64_t panel_width() const { return panel_width_; }
  int64_t matrix_stride() const { return matrix_stride_; }
  float* data() const { return bytes_.data<float>(); }
  int64_t count() const { return count_; }
  // Whether they are known to hold no Inf or NaN, so that a product with zero can be skipped.
  bool is_finite() const { return is_finite_; }

 private:
  Isa isa_;
  bool is_finite_ = false;
  int64_t count_;
  int64_t panel_width_;
  int64_t matrix_stride_;
  AlignedBytes bytes_;
};

// Rows of A that are a convolution's patches, read where they lie.
struct Patches {
  struct Axis {
    int64_t size;
    int64_t stride;
  };
  // Where each row starts: its index runs through these axes, the last one fastest.
  Axis axes[4];
  // A row is one run of k / run_offsets.size() floats at each of these distances from its start.
  std::span<const int64_t> run_offsets;
};

struct GemmOperands {
  const float* a = nullptr;
  const float* b = nullptr;
  float* c = nullptr;
  // Replaces `b` and the epilogue's scale: one matrix for all, or one for each item of the batch.
  const PackedMatrices* packed_b = nullptr;
  // Replaces A's row and column strides.
  const Patches* patches = nullptr;
  Epilogue epilogue;
};

// C must not overlap the other operands.
void Gemm(const GemmShape& shape, const GemmOperands& operands);

// Whether packing a constant B makes Gemm faster. A single column is best left as it is.
inline bool GainsFromPacking(const GemmShape& shape) {
  return shape.k > 0 && (shape.n > 1 || shape.b_row_stride != 1);
}

}  // namespace tailrace::simd
