#include "simd/reduce.h"

#include <cstring>

#include "simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/reduce.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::floats {
namespace {

struct Sum {
  static constexpr float kIdentity = 0;
  static HWY_INLINE Floats Combine(Floats a, Floats b) { return a + b; }
  static HWY_INLINE float OfLanes(Floats x) { return SumOf(x); }
};

struct Product {
  static constexpr float kIdentity = 1;
  static HWY_INLINE Floats Combine(Floats a, Floats b) { return a * b; }
  static HWY_INLINE float OfLanes(Floats x) {
    float lanes[kLanes];
    Whole().Store(x, lanes);
    float product = 1;
    for (float lane : lanes) product *= lane;
    return product;
  }
};

struct Max {
  static constexpr float kIdentity = -kInfinity;
  static HWY_INLINE Floats Combine(Floats a, Floats b) { return Maximum(a, b); }
  static HWY_INLINE float OfLanes(Floats x) { return MaximumOf(x); }
};

struct Min {
  static constexpr float kIdentity = kInfinity;
  static HWY_INLINE Floats Combine(Floats a, Floats b) { return Minimum(a, b); }
  static HWY_INLINE float OfLanes(Floats x) { return MinimumOf(x); }
};

// Max pooling passes over NaN, and starts from the lowest finite value.
struct PoolingMax {
  static constexpr float kIdentity = -__FLT_MAX__;
  static HWY_INLINE Floats Combine(Floats total, Floats x) { return AtLeast(total, x); }
};

// A tree, so that the running total waits for one operation in four.
template <class Op, class Lanes>
HWY_INLINE Floats CombineFour(Lanes lanes, const float* x, int64_t stride) {
  return Op::Combine(Op::Combine(lanes.Load(x), lanes.Load(x + stride)),
                     Op::Combine(lanes.Load(x + 2 * stride), lanes.Load(x + 3 * stride)));
}

// Rows shorter than a vector take one lane each.
template <class Op>
void EachShortRow(const float* x, float* out, int64_t rows, int64_t columns) {
  constexpr int64_t kBand = 128;
  float column[kBand];
  for (; rows > 0; rows -= kBand, x += kBand * columns, out += kBand) {
    const int64_t height = HWY_MIN(kBand, rows);
    for (int64_t row = 0; row < height; ++row) out[row] = x[row * columns];
    for (int64_t j = 1; j < columns; ++j) {
      for (int64_t row = 0; row < height; ++row) column[row] = x[row * columns + j];
      ForEachVector(0, height, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
        lanes.Store(Op::Combine(lanes.Load(out + i), lanes.Load(column + i)), out + i);
      });
    }
  }
}

template <class Op>
void EachRow(const void* in, void* out, int64_t rows, int64_t columns) {
  const auto* x = static_cast<const float*>(in);
  if (columns > 0 && columns < 8)
    return EachShortRow<Op>(x, static_cast<float*>(out), rows, columns);
  for (int64_t row = 0; row < rows; ++row, x += columns) {
    Floats total = Splat(Op::kIdentity);
    int64_t done = 0;
    for (; done + 4 * kLanes <= columns; done += 4 * kLanes) {
      total = Op::Combine(total, CombineFour<Op>(Whole(), x + done, kLanes));
    }
    ForEachVector(done, columns, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
      total = Op::Combine(total, lanes.Or(lanes.Load(x + i), Op::kIdentity));
    });
    static_cast<float*>(out)[row] = Op::OfLanes(total);
  }
}

template <class Op>
void EachColumn(const void* in, void* out, int64_t rows, int64_t columns, int64_t stride) {
  auto* totals = static_cast<float*>(out);
  if (columns < kLanes && stride == columns && rows >= 4 * kLanes) {
    // Several narrow rows are read as one that fills whole vectors.
    float partial[2 * kLanes * kLanes];
    const int64_t width = kLanes * columns, rest = rows % kLanes;
    const float* last_rows = static_cast<const float*>(in) + (rows - rest) * columns;
    EachColumn<Op>(in, partial, rows / kLanes, width, width);
    std::memcpy(partial + width, last_rows, rest * columns * sizeof(float));
    return EachColumn<Op>(partial, out, kLanes + rest, columns, columns);
  }
  // Wide rows are read a few at a time, which the prefetcher can follow.
  const int64_t band = stride <= 64 ? 64 : 8;
  for (int64_t top = 0; top < rows; top += band) {
    const int64_t height = HWY_MIN(band, rows - top);
    ForEachVector(0, columns, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
      const float* x = static_cast<const float*>(in) + top * stride + i;
      Floats total = top == 0 ? Splat(Op::kIdentity) : lanes.Load(totals + i);
      int64_t row = 0;
      for (; row + 4 <= height; row += 4) {
        total = Op::Combine(total, CombineFour<Op>(lanes, x + row * stride, stride));
      }
      for (; row < height; ++row) total = Op::Combine(total, lanes.Load(x + row * stride));
      lanes.Store(total, totals + i);
    });
  }
}

ReduceLoops LoopsFor(ReduceOp op) {
  switch (op) {
    case ReduceOp::kSum:
      return {EachRow<Sum>, EachColumn<Sum>};
    case ReduceOp::kProduct:
      return {EachRow<Product>, EachColumn<Product>};
    case ReduceOp::kMax:
      return {EachRow<Max>, EachColumn<Max>};
    case ReduceOp::kMin:
      return {EachRow<Min>, EachColumn<Min>};
  }
  return {};
}

template <bool kMax>
int64_t IndexOfExtreme(const float* x, int64_t count) {
  constexpr float kWorst = kMax ? -__FLT_MAX__ : __FLT_MAX__;
  Floats best = Splat(kWorst);
  ForEachVector(0, count, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
    const Floats values = lanes.Or(lanes.Load(x + i), kWorst);
    best = kMax ? AtLeast(best, values) : AtMost(best, values);
  });
  const float extreme = kMax ? MaximumOf(best) : MinimumOf(best);
  if (extreme == kWorst) return 0;
  int64_t i = 0;
  while (i + kLanes <= count && hn::AllFalse(kFloats, Whole().Load(x + i) == Splat(extreme)))
    i += kLanes;
  while (i + 1 < count && x[i] != extreme) ++i;
  return i;
}

// kVectors of one pixel's channels, from the offsets [begin, end) of each input row.
template <class Op, int kVectors, class Lanes>
HWY_INLINE void PoolChannels(const PoolRow& row, int64_t begin, int64_t end, Floats scale,
                             Lanes lanes, float* out) {
  Floats totals[kVectors];
  for (Floats& total : totals) total = Splat(Op::kIdentity);
  for (int64_t input = 0; input < row.input_count; ++input) {
    const auto* x = static_cast<const float*>(row.inputs[input]);
    for (int64_t at = begin; at < end; at += row.channels) {
      for (int v = 0; v < kVectors; ++v) {
        totals[v] = Op::Combine(totals[v], lanes.Load(x + at + v * kLanes));
      }
    }
  }
  for (int v = 0; v < kVectors; ++v) {
    lanes.Store(hwy::IsSame<Op, Sum>() ? totals[v] * scale : totals[v], out + v * kLanes);
  }
}

template <class Op>
void Pool(const PoolRow& shared_row) {
  const PoolRow row = shared_row;  // Stores cannot change a copy, so it stays in registers.
  auto* out = static_cast<float*>(row.output);
  for (int64_t x = 0; x < row.output_width; ++x, out += row.channels) {
    const int64_t start = x * row.stride - row.pad_before;
    const int64_t left = HWY_MAX(start, 0);
    const int64_t right = HWY_MIN(start + row.window, row.input_width);
    const Floats scale = Splat(1.0f / static_cast<float>((right - left) * row.input_count));
    const int64_t begin = left * row.channels, end = right * row.channels;
    int64_t done = 0;
    for (; done + 4 * kLanes <= row.channels; done += 4 * kLanes) {
      PoolChannels<Op, 4>(row, begin + done, end, scale, Whole(), out + done);
    }
    ForEachVector(done, row.channels, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
      PoolChannels<Op, 1>(row, begin + i, end, scale, lanes, out + i);
    });
  }
}

void PoolMax(const PoolRow& row) { Pool<PoolingMax>(row); }
void PoolAverage(const PoolRow& row) { Pool<Sum>(row); }

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::floats
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {

ReduceLoops FindReduceLoops(ReduceOp op) { return TR_SIMD(floats::LoopsFor)(op); }
int64_t ArgMax(const float* x, int64_t count) {
  return TR_SIMD(floats::IndexOfExtreme<true>)(x, count);
}
int64_t ArgMin(const float* x, int64_t count) {
  return TR_SIMD(floats::IndexOfExtreme<false>)(x, count);
}
void MaxPoolRow(const PoolRow& row) { TR_SIMD(floats::PoolMax)(row); }
void AveragePoolRow(const PoolRow& row) { TR_SIMD(floats::PoolAverage)(row); }

}  // namespace tailrace::simd
#endif
