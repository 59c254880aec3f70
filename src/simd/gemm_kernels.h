// The inner loops of the GEMM, compiled for each instruction set. gemm.cc does the blocking.
#pragma once

#include <cstdint>

#include "simd/epilogue.h"
#include "simd/isa.h"

namespace tailrace::simd {

inline constexpr int kMaxTileRows = 8;
// A tile's loop takes this many steps of the depth at a time.
inline constexpr int kTileUnroll = 4;

// Row i is `run_count` runs of `run_length` floats, at starts[i] + run_offsets[r].
struct Rows {
  const float* const* starts;
  const int64_t* run_offsets;
  int64_t run_count;
  int64_t run_length;
};

// A few rows of A times some columns of B: c = clamp(a * b + bias + addend).
struct Tile {
  Rows a;

  // B is cut into panels of columns. Within one, its rows are `b_stride` apart.
  const float* b;
  int64_t b_stride;
  int64_t panel_stride;
  int64_t columns;
  // Whether the last panel may be read to its full width.
  bool b_is_padded;

  float* c;
  int64_t c_stride;
  const float* bias;
  // Laid out as C, which it may be.
  const float* addend;
  ActivationKind clamp;

  // An address that is prefetched as the loop runs, twice in every kTileUnroll steps, moving on by
  // `prefetch_step` bytes each time. The tile leaves it where it stopped.
  uintptr_t prefetch;
  uintptr_t prefetch_step;
};

struct GemmKernels {
  int tile_rows;
  int panel_width;
  // A tile takes its last columns in one pass if they are no more than this.
  int widest_edge;
  // Entry i takes i + 1 rows.
  void (*multiply[kMaxTileRows])(Tile& tile);

  // Copies a [depth, columns] matrix into panels, scaling each column if `scale` is given, and
  // filling up the last panel with zeros. Returns whether the copies are all finite.
  bool (*pack)(const float* from, int64_t row_stride, int64_t column_stride, int64_t depth,
               int64_t columns, const float* scale, float* to, int64_t panel_stride);
  // to[i * to_stride + j] = from[i * row_stride + j * column_stride].
  void (*copy)(const float* from, int64_t row_stride, int64_t column_stride, int64_t rows,
               int64_t columns, float* to, int64_t to_stride);
  // to[i * to_stride] is the dot product of row i and the adjacent floats at `x`.
  void (*dots)(const Rows& rows, int64_t count, const float* x, float* to, int64_t to_stride);
};

const GemmKernels& GemmKernelsFor(Isa isa);

}  // namespace tailrace::simd
