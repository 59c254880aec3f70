#include "simd/winograd_lines.h"

#include <algorithm>
#include <atomic>

#include "base/parallel.h"
#include "simd/targets.h"

#ifndef TR_SIMD_WINOGRAD_LINES_ONCE
#define TR_SIMD_WINOGRAD_LINES_ONCE
namespace tailrace::simd {
namespace {

constexpr int kTile = LineTiling::kTile, kPoints = LineTiling::kPoints;

struct Matrices {
  float filter[kPoints][kTile] = {};
  float input[kPoints][kPoints] = {};
  float output[kTile][kPoints] = {};
};

// Toom and Cook's construction. The last point is infinity, and the others were found by a search
// for the least rounding error.
constexpr Matrices kMatrices = [] {
  constexpr int kLast = kPoints - 1;
  constexpr double kAt[kLast] = {0, 0.5, -0.75, 1, -1.25, 2};
  Matrices m;
  for (int point = 0; point < kPoints; ++point) {
    // The polynomial whose roots are the other points, and its value at this one.
    float(&polynomial)[kPoints] = m.input[point];
    double value = 1;
    polynomial[0] = 1;
    for (int other = 0; other < kLast; ++other) {
      if (other == point) continue;
      for (int i = kLast; i >= 0; --i) {
        polynomial[i] = (i > 0 ? polynomial[i - 1] : 0) - kAt[other] * polynomial[i];
      }
      if (point < kLast) value *= kAt[point] - kAt[other];
    }
    double power = 1;
    for (int i = 0; i < kTile && point < kLast; ++i, power *= kAt[point]) {
      m.filter[point][i] = power / value;
      m.output[i][point] = power;
    }
  }
  m.filter[kLast][kTile - 1] = m.output[kTile - 1][kLast] = 1;
  return m;
}();

}  // namespace
}  // namespace tailrace::simd
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/winograd_lines.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::tile {
namespace {

HWY_INLINE Vector Combine(const float (&weights)[kPoints], const Vector (&values)[kPoints]) {
  Vector sum = hn::Zero(kTag);
  TR_UNROLLED for (int i = 0; i < kPoints; ++i) {
    if (weights[i] != 0) sum = hn::MulAdd(hn::Set(kTag, weights[i]), values[i], sum);
  }
  return sum;
}

// A tile's points, each a run of channels, lie `point_stride` floats apart.
void PixelsToPoints(const float* const* pixels, int64_t channels, float* points,
                    int64_t point_stride) {
  floats::ForEachVector(0, channels, [&](int64_t c, auto lanes) TR_SIMD_LAMBDA {
    Vector values[kPoints];
    TR_UNROLLED for (int i = 0; i < kPoints; ++i) values[i] = lanes.Load(pixels[i] + c);
    TR_UNROLLED for (int i = 0; i < kPoints; ++i) {
      lanes.Store(Combine(kMatrices.input[i], values), points + i * point_stride + c);
    }
  });
}

// Writes the first `count` pixels. Returns whether they were finite before the activation.
bool PointsToPixels(const float* points, int64_t point_stride, int64_t channels, int count,
                    const Epilogue& epilogue, float* output) {
  Vector flaws = hn::Zero(kTag);
  floats::ForEachVector(0, channels, [&](int64_t c, auto lanes) TR_SIMD_LAMBDA {
    Vector values[kPoints], pixels[kTile];
    TR_UNROLLED for (int i = 0; i < kPoints; ++i) {
      values[i] = lanes.Load(points + i * point_stride + c);
    }
    const Vector bias = epilogue.bias ? lanes.Load(epilogue.bias + c) : hn::Zero(kTag);
    TR_UNROLLED for (int x = 0; x < kTile; ++x) {
      pixels[x] = Combine(kMatrices.output[x], values);
      flaws = hn::Or(flaws, pixels[x] - pixels[x]);
      pixels[x] += bias;
      if (epilogue.residual && x < count) {
        pixels[x] += lanes.Load(epilogue.residual + x * channels + c);
      }
    }
    Clamp(epilogue.activation.kind, pixels);
    TR_UNROLLED for (int x = 0; x < kTile; ++x) {
      if (x < count) lanes.Store(pixels[x], output + x * channels + c);
    }
  });
  return !floats::HasNan(flaws);
}

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {
namespace {

// Treats the tiles of all lines as one sequence. For each point, a row of the product is the
// channels of as many neighbouring tiles as the filter has pieces.
class LineConvolution {
 public:
  LineConvolution(const ConvShape& shape, const ConvOperands& operands)
      : shape_(shape), operands_(operands), tiling_(shape), zeros_(shape.channels * sizeof(float)) {
    std::fill_n(zeros_.data<float>(), shape.channels, 0.0f);
  }

  bool Run() {
    // A block should stay in the cache, yet be tall enough to pay for a pass over the weights.
    constexpr int64_t kBlockFloats = 64 << 10, kFewestTiles = 72, kUnit = 24;
    const int64_t tiles = tiling_.tiles - (tiling_.pieces - 1);
    const int64_t limit = std::max({kFewestTiles, 4 * tiling_.pieces,
                                    kBlockFloats / (kPoints * (shape_.channels + shape_.filters))});
    const int64_t size = RoundUp(CeilDiv(tiles, CeilDiv(tiles, limit)), kUnit);
    const int64_t blocks = CeilDiv(tiles, size);
    const auto run_block = [&](int64_t i) { RunBlock(i * size, std::min(size, tiles - i * size)); };
    // Threads take whole blocks while there are enough, and share the products of the others.
    const int64_t whole = blocks - blocks % ThreadCount();
    ParallelTasks(whole, run_block);
    for (int64_t i = whole; i < blocks; ++i) run_block(i);
    return is_finite_;
  }

 private:
  void RunBlock(int64_t first, int64_t count) {
    if (!is_finite_) return;
    constexpr int64_t kLineFloats = kAlignment / sizeof(float);
    const int64_t channels = shape_.channels, filters = shape_.filters;
    const int64_t inputs = count + tiling_.pieces - 1;
    // An odd number of cache lines between points spreads them over the cache's sets.
    const int64_t a_point = RoundUp(inputs * channels, kLineFloats) | kLineFloats;
    const int64_t c_point = RoundUp(count * filters, kLineFloats) | kLineFloats;
    const Scratch scratch(kPoints * (a_point + c_point) * sizeof(float));
    float* a = scratch.data<float>();
    float* c = a + kPoints * a_point;

    for (int64_t i = 0; i < inputs; ++i) ReadTile(first + i, a + i * channels, a_point);
    Gemm({.m = count,
          .n = filters,
          .k = tiling_.pieces * channels,
          .a_row_stride = channels,
          .c_row_stride = filters,
          .batch = {{.size = kPoints, .a = a_point, .c = c_point}}},
         {.a = a, .c = c, .packed_b = &operands_.packed->matrices});
    for (int64_t i = 0; i < count; ++i) WriteTile(first + i, c + i * filters, c_point);
  }

  void ReadTile(int64_t tile, float* points, int64_t point_stride) const {
    const ConvAxis& x = shape_.x();
    const int64_t line = tile / tiling_.tiles_per_line;
    const int64_t left = tile % tiling_.tiles_per_line * kTile - x.pad;
    const float* pixels[kPoints];
    for (int i = 0; i < kPoints; ++i) {
      pixels[i] = InRange(left + i, x.input)
                      ? operands_.input + (line * x.input + left + i) * shape_.channels
                      : zeros_.data<float>();
    }
    TR_SIMD(tile::PixelsToPoints)(pixels, shape_.channels, points, point_stride);
  }

  void WriteTile(int64_t tile, const float* points, int64_t point_stride) {
    const int64_t width = shape_.x().output, filters = shape_.filters;
    const int64_t left = tile % tiling_.tiles_per_line * kTile;
    if (left >= width) return;
    const int count = std::min<int64_t>(kTile, width - left);
    const int64_t offset = (tile / tiling_.tiles_per_line * width + left) * filters;
    float* output = operands_.output + offset;
    if (!TR_SIMD(tile::PointsToPixels)(points, point_stride, filters, count,
                                       operands_.epilogue.At(0, offset), output)) {
      is_finite_ = false;
    }
    FinishActivation(operands_.epilogue.activation, output, filters, count, filters);
  }

  const ConvShape& shape_;
  const ConvOperands& operands_;
  LineTiling tiling_;
  Scratch zeros_;
  std::atomic<bool> is_finite_ = true;
};

}  // namespace

PackedMatrices PackWinogradLines(const ConvShape& shape, const float* filter, const float* scale) {
  const int64_t pieces = LineTiling(shape).pieces, tap_size = shape.channels * shape.filters;
  const AlignedBytes points(CheckedMul(kPoints * pieces * sizeof(float), tap_size));
  ParallelFor(kPoints * pieces, 2.0 * tap_size, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      float* to = points.data<float>() + i * tap_size;
      std::fill_n(to, tap_size, 0.0f);
      const int64_t first = i % pieces * kTile;
      for (int64_t tap = first; tap < std::min(first + kTile, shape.x().size); ++tap) {
        const float weight = kMatrices.filter[i / pieces][tap - first];
        for (int64_t j = 0; j < tap_size; ++j) to[j] += weight * filter[tap * tap_size + j];
      }
    }
  });
  return {{.n = shape.filters,
           .k = pieces * shape.channels,
           .b_row_stride = shape.filters,
           .batch = {{.size = kPoints, .b = pieces * tap_size}}},
          points.data<float>(),
          scale};
}

bool ConvolveWinogradLines(const ConvShape& shape, const ConvOperands& operands) {
  return LineConvolution(shape, operands).Run();
}

}  // namespace tailrace::simd
#endif
