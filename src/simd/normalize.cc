#include "simd/normalize.h"

#include <cmath>

#include "simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/normalize.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::floats {
namespace {

// Each pass over a row waits for the one before. Taking short rows through a pass together gives
// the processor independent work.
constexpr int64_t kMaxBatch = 16;
HWY_INLINE int64_t BatchSize(int64_t columns) { return HWY_MIN(kMaxBatch, 1 + 1024 / columns); }

// Combines term(x) over a row, lane by lane.
template <class Term, class Combine>
HWY_INLINE Floats Fold(const float* x, int64_t count, float identity, const Term& term,
                       const Combine& combine) {
  Floats total = Splat(identity);
  const auto at = [&](int64_t i) TR_SIMD_LAMBDA { return term(Whole().Load(x + i)); };
  int64_t done = 0;
  for (; done + 4 * kLanes <= count; done += 4 * kLanes) {
    total = combine(total, combine(combine(at(done), at(done + kLanes)),
                                   combine(at(done + 2 * kLanes), at(done + 3 * kLanes))));
  }
  ForEachVector(done, count, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
    total = combine(total, lanes.Or(term(lanes.Load(x + i)), identity));
  });
  return total;
}

template <class Term>
HWY_INLINE float Average(const float* x, int64_t count, const Term& term) {
  const auto add = [](Floats a, Floats b) TR_SIMD_LAMBDA { return a + b; };
  return SumOf(Fold(x, count, 0, term, add)) / static_cast<float>(count);
}

// Unspecified if the row has a NaN, which spoils the sum of exponentials anyway.
HWY_INLINE float Largest(const float* x, int64_t count) {
  const auto same = [](Floats a) TR_SIMD_LAMBDA { return a; };
  const auto larger = [](Floats a, Floats b) TR_SIMD_LAMBDA { return hn::Max(a, b); };
  return hn::GetLane(hn::MaxOfLanes(kFloats, Fold(x, count, -kInfinity, same, larger)));
}

// The sum of exp(x - shift). Unless kLog, the terms are stored too.
template <bool kLog>
HWY_INLINE float SumExponentials(const float* x, float shift, float* out, int64_t count) {
  // Summing by blocks keeps a vocabulary-sized row accurate.
  constexpr int64_t kBlock = 1024;
  Floats total = Splat(0);
  for (int64_t begin = 0; begin < count; begin += kBlock) {
    Floats sum = Splat(0);
    ForEachVector(begin, HWY_MIN(count, begin + kBlock), [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
      const Floats term = ExpBelowOverflow(lanes.Load(x + i) - Splat(shift));
      if (!kLog) lanes.Store(term, out + i);
      sum = sum + lanes.Or(term, 0);
    });
    total = total + sum;
  }
  return SumOf(total);
}

template <bool kLog>
void SoftmaxRows(const float* in, float* out, int64_t rows, int64_t columns) {
  const int64_t batch = BatchSize(columns);
  for (int64_t top = 0; top < rows; top += batch) {
    const int64_t count = HWY_MIN(batch, rows - top);
    const float* x = in + top * columns;
    float* y = out + top * columns;
    float shifts[kMaxBatch];
    float sums[kMaxBatch];
    for (int64_t r = 0; r < count; ++r) shifts[r] = Largest(x + r * columns, columns);
    for (int64_t r = 0; r < count; ++r) {
      sums[r] = SumExponentials<kLog>(x + r * columns, shifts[r], y + r * columns, columns);
    }
    for (int64_t r = 0; r < count; ++r, x += columns, y += columns) {
      const Floats shift = Splat(shifts[r]);
      const Floats norm = Splat(kLog ? logf(sums[r]) : 1 / sums[r]);
      ForEachVector(0, columns, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
        lanes.Store(kLog ? lanes.Load(x + i) - shift - norm : lanes.Load(y + i) * norm, y + i);
      });
    }
  }
}

void LayerNormRows(const float* in, const float* gamma, const float* beta, float epsilon,
                   float* out, int64_t rows, int64_t columns) {
  const int64_t batch = BatchSize(columns);
  for (int64_t top = 0; top < rows; top += batch) {
    const int64_t count = HWY_MIN(batch, rows - top);
    const float* x = in + top * columns;
    float* y = out + top * columns;
    float means[kMaxBatch];
    float scales[kMaxBatch];
    for (int64_t r = 0; r < count; ++r) {
      means[r] = Average(x + r * columns, columns, [](Floats a) TR_SIMD_LAMBDA { return a; });
    }
    for (int64_t r = 0; r < count; ++r) {
      const Floats mean = Splat(means[r]);
      const auto deviation = [&](Floats a) TR_SIMD_LAMBDA { return (a - mean) * (a - mean); };
      scales[r] = 1 / sqrtf(Average(x + r * columns, columns, deviation) + epsilon);
    }
    for (int64_t r = 0; r < count; ++r, x += columns, y += columns) {
      const Floats mean = Splat(means[r]), scale = Splat(scales[r]);
      ForEachVector(0, columns, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
        const Floats normal = (lanes.Load(x + i) - mean) * scale;
        lanes.Store(hn::MulAdd(normal, lanes.Load(gamma + i), lanes.Load(beta + i)), y + i);
      });
    }
  }
}

void StandardizeRun(const float* in, const float* mean, const float* scale, const float* offset,
                    float* out, int64_t count) {
  ForEachVector(0, count, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
    const Floats centered = lanes.Load(in + i) - lanes.Load(mean + i);
    lanes.Store(hn::MulAdd(centered, lanes.Load(scale + i), lanes.Load(offset + i)), out + i);
  });
}

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::floats
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {

void Softmax(const float* in, float* out, int64_t rows, int64_t columns) {
  TR_SIMD(floats::SoftmaxRows<false>)(in, out, rows, columns);
}

void LogSoftmax(const float* in, float* out, int64_t rows, int64_t columns) {
  TR_SIMD(floats::SoftmaxRows<true>)(in, out, rows, columns);
}

void LayerNorm(const float* in, const float* gamma, const float* beta, float epsilon, float* out,
               int64_t rows, int64_t columns) {
  TR_SIMD(floats::LayerNormRows)(in, gamma, beta, epsilon, out, rows, columns);
}

void Standardize(const float* in, const float* mean, const float* scale, const float* offset,
                 float* out, int64_t count) {
  TR_SIMD(floats::StandardizeRun)(in, mean, scale, offset, out, count);
}

}  // namespace tailrace::simd
#endif
