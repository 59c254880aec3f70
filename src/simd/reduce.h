// Reductions of float matrices and windows, on the calling thread.
#pragma once

#include <cstdint>

namespace tailrace::simd {

// NaN spreads to the result.
enum class ReduceOp { kSum, kProduct, kMax, kMin };

// The pointers are untyped so that loops for every dtype share a signature.
struct ReduceLoops {
  // One result for each row of a contiguous matrix.
  void (*each_row)(const void* in, void* out, int64_t rows, int64_t columns);
  // One result for each column. There is at least one row, and rows start `stride` elements apart.
  void (*each_column)(const void* in, void* out, int64_t rows, int64_t columns, int64_t stride);
};

// The float loops for the active instruction set.
ReduceLoops FindReduceLoops(ReduceOp op);

// The first of equal values wins. NaN never does: the answer is 0 if nothing beats the worst finite
// value.
int64_t ArgMax(const float* x, int64_t count);
int64_t ArgMin(const float* x, int64_t count);

// One row of a pooling op's output. All rows are [width, channels].
struct PoolRow {
  // The input rows that the window covers.
  const void* const* inputs;
  int64_t input_count;
  void* output;
  int64_t input_width;
  int64_t output_width;
  int64_t channels;
  int64_t window;
  int64_t stride;
  int64_t pad_before;
};

// Padding takes no part in either. As in TensorFlow, the maximum ignores NaN and is never -Inf.
void MaxPoolRow(const PoolRow& row);
void AveragePoolRow(const PoolRow& row);

}  // namespace tailrace::simd
