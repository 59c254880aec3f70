// One row of A at a time is multiplied by up to six panels. Each product then needs a load from B,
// so the depth is cut into slices for which those panels fit in the first-level cache.

#include "simd/zero_skipping.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/zero_skipping.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::tile {
namespace {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

// A panel's slice then takes one way of the cache, wherever it starts.
constexpr int64_t kMaxSliceDepth = 1024 / kPanelWidth;
constexpr int64_t kLineFloats = kAlignment / sizeof(float);

// A part of one run of each row.
struct Slice {
  int64_t a_offset;
  int64_t b_offset;
  int64_t depth;
  // For each row, a bit for each nonzero.
  uint64_t* masks;
};

HWY_INLINE uint64_t NonzeroLanes(Vector v) {
#if HWY_TARGET == HWY_AVX2
  return _mm256_movemask_ps(_mm256_cmp_ps(v.raw, _mm256_setzero_ps(), _CMP_NEQ_UQ));
#else
  return _mm512_cmp_ps_mask(v.raw, _mm512_setzero_ps(), _CMP_NEQ_UQ);
#endif
}

HWY_INLINE uint64_t FindNonzeros(const float* a, int64_t depth) {
  uint64_t mask = 0;
  if (depth == kMaxSliceDepth) {
    TR_UNROLLED for (int k = 0; k < kMaxSliceDepth; k += kLanes) {
      mask |= NonzeroLanes(hn::LoadU(kTag, a + k)) << k;
    }
    return mask;
  }
  floats::ForEachVector(0, depth, [&](int64_t k, auto lanes) TR_SIMD_LAMBDA {
    mask |= NonzeroLanes(lanes.Load(a + k)) << k;
  });
  return mask;
}

// One slice of the depth, for one group of panels.
struct Pass {
  const Slice* slice;
  int64_t column;
  const float* b;
  bool is_first;
  bool is_last;
  // The sums that one slice leaves to the next.
  float* carried;
  // The start of the next pass's B.
  const float* upcoming;
};

template <int kPanels>
void MultiplyRows(const Tile& tile, int64_t rows, const Pass& pass) {
  constexpr int kVectors = 2 * kPanels;
  const Slice& slice = *pass.slice;
  const int64_t panel_stride = tile.panel_stride;
  const int64_t lines_per_row = CeilDiv(kMaxSliceDepth * kPanelWidth / kLineFloats, rows);
  const float* upcoming = pass.upcoming;
  const float* const upcoming_end = upcoming + kMaxSliceDepth * kPanelWidth;
  float* carried = pass.carried;
  for (int64_t i = 0; i < rows; ++i, carried += kVectors * kLanes) {
    Vector sums[kVectors];
    if (pass.is_first && !tile.bias) {
      TR_UNROLLED for (Vector& sum : sums) sum = hn::Zero(kTag);
    } else {
      const float* start = pass.is_first ? tile.bias + pass.column : carried;
      TR_UNROLLED for (int j = 0; j < kVectors; ++j) sums[j] = hn::LoadU(kTag, start + j * kLanes);
    }

    const int64_t corner = i * tile.c_stride + pass.column;
    const float* next_a = tile.a.starts[HWY_MIN(i + 1, rows - 1)] + slice.a_offset;
    TR_UNROLLED for (int k = 0; k < kMaxSliceDepth; k += kLineFloats)
        __builtin_prefetch(next_a + k);
    if (pass.is_last) {
      TR_UNROLLED for (int j = 0; j < kVectors * kLanes; j += kLineFloats) {
        __builtin_prefetch(tile.c + corner + j);
        if (tile.addend) __builtin_prefetch(tile.addend + corner + j);
      }
    }
    for (int64_t line = 0; line < lines_per_row && upcoming < upcoming_end; ++line) {
      TR_UNROLLED for (int p = 0; p < kPanels; ++p) {
        __builtin_prefetch(upcoming + p * panel_stride, 0, 2);
      }
      upcoming += kLineFloats;
    }

    const float* a = tile.a.starts[i] + slice.a_offset;
    for (uint64_t mask = slice.masks[i]; mask != 0; mask &= mask - 1) {
      const uint64_t k = hwy::Num0BitsBelowLS1Bit_Nonzero64(mask);
      const Vector factor = hn::Set(kTag, a[k]);
      const float* b = pass.b + k * kPanelWidth;
      TR_UNROLLED for (int j = 0; j < kVectors; ++j) {
        AccumulateFrom(sums[j], factor, b + j / 2 * panel_stride + j % 2 * kLanes);
      }
    }

    if (pass.is_last && tile.addend) {
      TR_UNROLLED for (int j = 0; j < kVectors; ++j) {
        sums[j] += hn::LoadU(kTag, tile.addend + corner + j * kLanes);
      }
    }
    if (pass.is_last) Clamp(tile.clamp, sums);
    float* to = pass.is_last ? tile.c + corner : carried;
    TR_UNROLLED for (int j = 0; j < kVectors; ++j) hn::StoreU(sums[j], kTag, to + j * kLanes);
  }
}

// Marks the nonzeros. Gives up as soon as they are plainly too many.
bool IsSparse(const Rows& a, int64_t rows, std::span<const Slice> slices, double limit) {
  constexpr double kMostAboveLimit = 1.25;
  const double allowed_per_row = limit * a.run_count * a.run_length;
  int64_t nonzeros = 0;
  for (int64_t i = 0; i < rows; ++i) {
    for (const Slice& slice : slices) {
      slice.masks[i] = FindNonzeros(a.starts[i] + slice.a_offset, slice.depth);
      nonzeros += hwy::PopCount(slice.masks[i]);
    }
    if (nonzeros > kMostAboveLimit * allowed_per_row * (i + 1)) return false;
  }
  return nonzeros <= allowed_per_row * rows;
}

int64_t SkipZeros(const Tile& tile, int64_t rows, double density_limit, const float* next_b) {
  const int64_t panels = tile.columns / kPanelWidth, length = tile.a.run_length;
  if (panels < kFewestSparsePanels) return 0;

  const int64_t slices_per_run = CeilDiv(length, kMaxSliceDepth);
  const int64_t depth = RoundUp(CeilDiv(length, slices_per_run), kLanes);
  const size_t carried_bytes = rows * kMostSparsePanels * kPanelWidth * sizeof(float);
  const int64_t most_slices = tile.a.run_count * slices_per_run;
  const Scratch scratch(carried_bytes + most_slices * (sizeof(Slice) + rows * sizeof(uint64_t)));
  auto* slices = reinterpret_cast<Slice*>(scratch.data<std::byte>() + carried_bytes);
  auto* masks = reinterpret_cast<uint64_t*>(slices + most_slices);
  size_t count = 0;
  for (int64_t run = 0; run < tile.a.run_count; ++run) {
    for (int64_t k = 0; k < length; k += depth, masks += rows) {
      slices[count++] = {tile.a.run_offsets[run] + k, (run * length + k) * kPanelWidth,
                         HWY_MIN(depth, length - k), masks};
    }
  }
  if (!IsSparse(tile.a, rows, {slices, count}, density_limit)) return 0;

  static constexpr decltype(&MultiplyRows<2>) kByPanels[] = {
      MultiplyRows<2>, MultiplyRows<3>, MultiplyRows<4>, MultiplyRows<5>, MultiplyRows<6>};
  for (int64_t first = 0, groups = CeilDiv(panels, kMostSparsePanels); groups > 0; --groups) {
    const int64_t size = CeilDiv(panels - first, groups);
    const float* b = tile.b + first * tile.panel_stride;
    const float* after = groups > 1 ? b + size * tile.panel_stride : next_b ? next_b : b;
    for (size_t s = 0; s < count; ++s) {
      const bool is_last = s + 1 == count;
      kByPanels[size - kFewestSparsePanels](
          tile, rows,
          {&slices[s], first * kPanelWidth, b + slices[s].b_offset, s == 0, is_last,
           scratch.data<float>(), is_last ? after : b + slices[s + 1].b_offset});
    }
    first += size;
  }
  return panels * kPanelWidth;
}

#else

// Without a multiply-add that loads its own operand, the plain tiles are as fast.
int64_t SkipZeros(const Tile&, int64_t, double, const float*) { return 0; }

#endif

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
int64_t tailrace::simd::MultiplySkippingZeros(Isa isa, const Tile& tile, int64_t rows,
                                              double density_limit, const float* next_b) {
  return TR_SIMD_FOR(isa, tile::SkipZeros)(tile, rows, density_limit, next_b);
}
#endif
