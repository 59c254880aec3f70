#include "simd/gemm_kernels.h"

#include <algorithm>
#include <utility>

#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/gemm_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::tile {
namespace {

// A tile is a panel wide, and as tall as 16 or 32 registers allow.
constexpr int kTileRows = HWY_ARCH_X86 && kLanes < 16 ? 6 : 8;
// One vector alone needs a load for each multiply-add. Given the registers, it joins the last
// panel.
constexpr int kWidestEdge = kLanes == 16 ? 3 : 2;

// Vector j of kVectors, of which only the last can be partial.
template <int kVectors, bool kPartial>
HWY_INLINE Vector ReadVector(int j, const float* from, int64_t count) {
  return j == kVectors - 1 ? Read<kPartial>(from, count) : hn::LoadU(kTag, from);
}

template <int kRows, int kVectors, bool kPartial>
HWY_INLINE void Step(const float* const (&rows)[kRows], int64_t k, const float* b,
                     int64_t panel_stride, int64_t count, Vector (&sums)[kRows * kVectors]) {
  Vector weights[kVectors];
  TR_UNROLLED for (int j = 0; j < kVectors; ++j) {
    weights[j] =
        ReadVector<kVectors, kPartial>(j, b + j / 2 * panel_stride + j % 2 * kLanes, count);
  }
  TR_UNROLLED for (int i = 0; i < kRows; ++i) {
    const Vector a = hn::Set(kTag, rows[i][k]);
    TR_UNROLLED for (int j = 0; j < kVectors; ++j) {
      Accumulate(sums[i * kVectors + j], a, weights[j]);
    }
  }
}

template <int kRows>
HWY_INLINE void PrefetchRows(const float* rows, int64_t stride) {
  TR_UNROLLED for (int i = 0; i < kRows; ++i, rows += stride) {
    TR_UNROLLED for (int j = 0; j < kPanelWidth; j += 16) __builtin_prefetch(rows + j);
  }
}

// The tile's kVectors vectors from `column` on; if kPartial, the last has `count` lanes.
template <int kRows, int kVectors, bool kPartial>
HWY_INLINE void MultiplyVectors(Tile& tile, int64_t column, const float* b, int64_t count) {
  const float* rows[kRows];
  Vector sums[kRows * kVectors];
  TR_UNROLLED for (int i = 0; i < kRows; ++i) rows[i] = tile.a.starts[i];
  TR_UNROLLED for (int j = 0; j < kVectors; ++j) {
    const Vector bias =
        tile.bias ? ReadVector<kVectors, kPartial>(j, tile.bias + column + j * kLanes, count)
                  : hn::Zero(kTag);
    TR_UNROLLED for (int i = 0; i < kRows; ++i) sums[i * kVectors + j] = bias;
  }
  if constexpr (kVectors == 2 && !kPartial) {
    PrefetchRows<kRows>(tile.c + column, tile.c_stride);
    if (tile.addend) PrefetchRows<kRows>(tile.addend + column, tile.c_stride);
  }
  // Masked loads are slow on some processors.
  const int64_t b_count = tile.b_is_padded ? kLanes : count;

  const int64_t b_stride = tile.b_stride, panel_stride = tile.panel_stride;
  uintptr_t prefetch = tile.prefetch;
  for (int64_t run = 0; run < tile.a.run_count; ++run) {
    int64_t k = tile.a.run_offsets[run];
    const int64_t end = k + tile.a.run_length;
    if constexpr (kVectors == 2 && !kPartial) {
      const int64_t unrolled_end = k + (tile.a.run_length & -kTileUnroll);
      for (; k != unrolled_end; k += kTileUnroll) {
        TR_UNROLLED for (int u = 0; u < kTileUnroll; ++u, b += b_stride) {
          if (u % 2 == 0) {
            __builtin_prefetch(reinterpret_cast<const void*>(prefetch), 0, 2);
            prefetch += tile.prefetch_step;
          }
          Step<kRows, kVectors, kPartial>(rows, k + u, b, panel_stride, b_count, sums);
        }
      }
    }
    _Pragma("GCC unroll 1") for (; k != end; ++k, b += b_stride) {
      Step<kRows, kVectors, kPartial>(rows, k, b, panel_stride, b_count, sums);
    }
  }
  tile.prefetch = prefetch;

  const int64_t c_stride = tile.c_stride;
  if (tile.addend) {
    const float* addend = tile.addend + column;
    TR_UNROLLED for (int i = 0; i < kRows; ++i, addend += c_stride) {
      TR_UNROLLED for (int j = 0; j < kVectors; ++j) {
        sums[i * kVectors + j] += ReadVector<kVectors, kPartial>(j, addend + j * kLanes, count);
      }
    }
  }
  Clamp(tile.clamp, sums);
  float* c = tile.c + column;
  TR_UNROLLED for (int i = 0; i < kRows; ++i, c += c_stride) {
    TR_UNROLLED for (int j = 0; j < kVectors; ++j) {
      const Vector sum = sums[i * kVectors + j];
      j == kVectors - 1 ? Write<kPartial>(sum, c + j * kLanes, count)
                        : hn::StoreU(sum, kTag, c + j * kLanes);
    }
  }
}

template <int kRows>
void MultiplyTile(Tile& tile) {
  int64_t column = 0;
  const float* b = tile.b;
  if constexpr (kRows <= 2) {
    // So few rows need several panels to hide the latency of the multiply-add.
    constexpr int kPanels = 4 / kRows;
    for (; column + kPanels * kPanelWidth <= tile.columns; column += kPanels * kPanelWidth) {
      MultiplyVectors<kRows, 2 * kPanels, false>(tile, column, b, kLanes);
      b += kPanels * tile.panel_stride;
    }
  }
  for (; tile.columns - column > kWidestEdge * kLanes || tile.columns - column == kPanelWidth;
       column += kPanelWidth, b += tile.panel_stride) {
    MultiplyVectors<kRows, 2, false>(tile, column, b, kLanes);
  }
  const int64_t edge = tile.columns - column;
  if (edge > kPanelWidth) {
    MultiplyVectors<kRows, kWidestEdge, true>(tile, column, b, edge - kPanelWidth);
  } else if (edge > kLanes) {
    MultiplyVectors<kRows, 2, true>(tile, column, b, edge - kLanes);
  } else if (edge > 0) {
    MultiplyVectors<kRows, 1, true>(tile, column, b, edge);
  }
}

HWY_INLINE void Transpose4x4(const float* from, int64_t from_stride, float* to, int64_t to_stride) {
  const hn::Full128<float> d;
  const auto r0 = hn::LoadU(d, from), r1 = hn::LoadU(d, from + from_stride);
  const auto r2 = hn::LoadU(d, from + 2 * from_stride), r3 = hn::LoadU(d, from + 3 * from_stride);
  const auto low02 = hn::InterleaveLower(d, r0, r2), high02 = hn::InterleaveUpper(d, r0, r2);
  const auto low13 = hn::InterleaveLower(d, r1, r3), high13 = hn::InterleaveUpper(d, r1, r3);
  hn::StoreU(hn::InterleaveLower(d, low02, low13), d, to);
  hn::StoreU(hn::InterleaveUpper(d, low02, low13), d, to + to_stride);
  hn::StoreU(hn::InterleaveLower(d, high02, high13), d, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(d, high02, high13), d, to + 3 * to_stride);
}

HWY_NOINLINE void CopyMatrix(const float* from, int64_t row_stride, int64_t column_stride,
                             int64_t rows, int64_t columns, float* to, int64_t to_stride) {
  const bool is_transposed = row_stride == 1;
  const int64_t block_rows = is_transposed ? rows & -4 : 0, block_columns = columns & -4;
  for (int64_t j = 0; j < block_columns; j += 4) {
    for (int64_t i = 0; i < block_rows; i += 4) {
      Transpose4x4(from + j * column_stride + i, column_stride, to + i * to_stride + j, to_stride);
    }
  }
  for (int64_t i = block_columns == columns ? block_rows : 0; i < rows; ++i) {
    for (int64_t j = i < block_rows ? block_columns : 0; j < columns; ++j) {
      to[i * to_stride + j] = from[i * row_stride + j * column_stride];
    }
  }
}

// The first `count` lanes of a panel's row, with zeros after them.
HWY_INLINE void ReadPanelRow(const float* from, int64_t count, Vector& left, Vector& right) {
  left = count >= kLanes ? hn::LoadU(kTag, from) : LoadFirst(from, count);
  right = count >= kPanelWidth ? hn::LoadU(kTag, from + kLanes)
          : count > kLanes     ? LoadFirst(from + kLanes, count - kLanes)
                               : hn::Zero(kTag);
}

// Returns zeros if the values are all finite.
HWY_INLINE Vector PackRows(const float* from, int64_t row_stride, int64_t rows, int64_t count,
                           const float* scale, float* to) {
  Vector left_scale = hn::Zero(kTag), right_scale = left_scale, flaws = left_scale;
  if (scale) ReadPanelRow(scale, count, left_scale, right_scale);
  for (int64_t k = 0; k < rows; ++k, from += row_stride, to += kPanelWidth) {
    Vector left, right;
    ReadPanelRow(from, count, left, right);
    if (scale) left *= left_scale, right *= right_scale;
    hn::Store(left, kTag, to);
    hn::Store(right, kTag, to + kLanes);
    flaws = hn::Or(flaws, hn::Or(left - left, right - right));
  }
  return flaws;
}

bool Pack(const float* from, int64_t row_stride, int64_t column_stride, int64_t depth,
          int64_t columns, const float* scale, float* to, int64_t panel_stride) {
  // Either way, the source is read as a few sequential streams.
  const bool is_row_major = column_stride == 1;
  const int64_t band = is_row_major ? 16 : depth;
  Vector flaws = hn::Zero(kTag);
  for (int64_t k = 0; k < depth; k += band) {
    const int64_t rows = HWY_MIN(band, depth - k);
    float* panel = to + k * kPanelWidth;
    for (int64_t j = 0; j < columns; j += kPanelWidth, panel += panel_stride) {
      const int64_t count = HWY_MIN(kPanelWidth, columns - j);
      const float* source = from + k * row_stride + j * column_stride;
      if (!is_row_major)
        CopyMatrix(source, row_stride, column_stride, rows, count, panel, kPanelWidth);
      flaws = hn::Or(
          flaws, PackRows(is_row_major ? source : panel, is_row_major ? row_stride : kPanelWidth,
                          rows, count, scale ? scale + j : nullptr, panel));
    }
  }
  return !floats::HasNan(flaws);
}

template <int kRows>
HWY_INLINE void DotRows(const Rows& rows, int64_t first, const float* x, float* to,
                        int64_t to_stride) {
  const int64_t length = rows.run_length;
  Vector sums[kRows][2];
  TR_UNROLLED for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(kTag);
  for (int64_t run = 0; run < rows.run_count; ++run, x += length) {
    const float* runs[kRows];
    TR_UNROLLED for (int i = 0; i < kRows; ++i) runs[i] =
        rows.starts[first + i] + rows.run_offsets[run];
    int64_t k = 0;
    for (; k + 2 * kLanes <= length; k += 2 * kLanes) {
      TR_UNROLLED for (int j = 0; j < 2; ++j) {
        const Vector v = hn::LoadU(kTag, x + k + j * kLanes);
        TR_UNROLLED for (int i = 0; i < kRows; ++i) {
          sums[i][j] = hn::MulAdd(v, hn::LoadU(kTag, runs[i] + k + j * kLanes), sums[i][j]);
        }
      }
    }
    _Pragma("GCC unroll 1") for (; k < length; k += kLanes) {
      const int64_t count = HWY_MIN(kLanes, length - k);
      const Vector v = LoadFirst(x + k, count);
      TR_UNROLLED for (int i = 0; i < kRows; ++i) {
        sums[i][0] = hn::MulAdd(v, LoadFirst(runs[i] + k, count), sums[i][0]);
      }
    }
  }
  TR_UNROLLED for (int i = 0; i < kRows; ++i) {
    to[(first + i) * to_stride] = floats::SumOf(sums[i][0] + sums[i][1]);
  }
}

void Dots(const Rows& rows, int64_t count, const float* x, float* to, int64_t to_stride) {
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) DotRows<4>(rows, i, x, to, to_stride);
  for (; i < count; ++i) DotRows<1>(rows, i, x, to, to_stride);
}

template <int... kIndices>
constexpr GemmKernels MakeKernels(std::integer_sequence<int, kIndices...>) {
  return {kTileRows,  kPanelWidth, kWidestEdge * kLanes, {MultiplyTile<kIndices + 1>...}, Pack,
          CopyMatrix, Dots};
}

constexpr GemmKernels kKernels = MakeKernels(std::make_integer_sequence<int, kTileRows>());

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
const tailrace::simd::GemmKernels& tailrace::simd::GemmKernelsFor(Isa isa) {
  return *TR_SIMD_FOR(isa, tile::kKernels);
}
#endif
