#include "simd/winograd.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "simd/targets.h"

#ifndef TR_SIMD_WINOGRAD_ONCE
#define TR_SIMD_WINOGRAD_ONCE
namespace tailrace::simd {
namespace {

// The transforms of one tile. Its points, each a run of channels, lie `point_stride` floats apart.
struct Transforms {
  // One vector of a panel's row, from the taps at filter + i * tap_stride.
  void (*filter)(const float* filter, int64_t tap_stride, const float* scale, int64_t count,
                 float* points, int64_t point_stride);
  void (*input)(const float* const* pixels, int64_t channels, float* points, int64_t point_stride);
  // Only the first `rows` by `columns` pixels are inside the output.
  void (*output)(const float* points, int64_t point_stride, int64_t channels, int rows, int columns,
                 const Epilogue& epilogue, float* output, int64_t line_stride);
};

}  // namespace
}  // namespace tailrace::simd
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/winograd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::tile {
namespace {

// F(4, 3) interpolates at 0, +-kP, +-kQ and infinity. These points round far less than 1 and 2.
constexpr float kP = 0.625f, kQ = 1.5f;
constexpr float kP2 = kP * kP, kQ2 = kQ * kQ;

HWY_INLINE Vector Times(float factor, Vector x) { return hn::Set(kTag, factor) * x; }
HWY_INLINE Vector TimesPlus(float factor, Vector x, Vector y) {
  return hn::MulAdd(hn::Set(kTag, factor), x, y);
}

// The one-dimensional transforms, for F(2, 3) and then for F(4, 3).
HWY_INLINE void FilterToPoints(const Vector (&g)[3], Vector (&p)[4]) {
  p[0] = g[0];
  p[1] = Times(0.5f, g[0] + g[2] + g[1]);
  p[2] = Times(0.5f, g[0] + g[2] - g[1]);
  p[3] = g[2];
}

HWY_INLINE void InputToPoints(const Vector (&d)[4], Vector (&p)[4]) {
  p[0] = d[0] - d[2];
  p[1] = d[1] + d[2];
  p[2] = d[2] - d[1];
  p[3] = d[3] - d[1];
}

HWY_INLINE void PointsToOutput(const Vector (&p)[4], Vector (&y)[2]) {
  y[0] = p[0] + p[1] + p[2];
  y[1] = p[1] - p[2] + p[3];
}

HWY_INLINE void FilterToPoints(const Vector (&g)[3], Vector (&p)[6]) {
  constexpr float kAtP = 1 / (2.0 * kP2 * (kP2 - kQ2)), kAtQ = 1 / (2.0 * kQ2 * (kQ2 - kP2));
  const Vector even_p = TimesPlus(kP2, g[2], g[0]), even_q = TimesPlus(kQ2, g[2], g[0]);
  p[0] = Times(1 / (kP2 * kQ2), g[0]);
  p[1] = Times(kAtP, TimesPlus(kP, g[1], even_p));
  p[2] = Times(kAtP, TimesPlus(-kP, g[1], even_p));
  p[3] = Times(kAtQ, TimesPlus(kQ, g[1], even_q));
  p[4] = Times(kAtQ, TimesPlus(-kQ, g[1], even_q));
  p[5] = g[2];
}

HWY_INLINE void InputToPoints(const Vector (&d)[6], Vector (&p)[6]) {
  const Vector even_p = TimesPlus(-kQ2, d[2], d[4]), odd_p = TimesPlus(-kQ2, d[1], d[3]);
  const Vector even_q = TimesPlus(-kP2, d[2], d[4]), odd_q = TimesPlus(-kP2, d[1], d[3]);
  p[0] = TimesPlus(kP2 * kQ2, d[0], TimesPlus(-kP2 - kQ2, d[2], d[4]));
  p[1] = TimesPlus(kP, odd_p, even_p);
  p[2] = TimesPlus(-kP, odd_p, even_p);
  p[3] = TimesPlus(kQ, odd_q, even_q);
  p[4] = TimesPlus(-kQ, odd_q, even_q);
  p[5] = TimesPlus(kP2 * kQ2, d[1], TimesPlus(-kP2 - kQ2, d[3], d[5]));
}

HWY_INLINE void PointsToOutput(const Vector (&p)[6], Vector (&y)[4]) {
  const Vector even_p = p[1] + p[2], odd_p = p[1] - p[2];
  const Vector even_q = p[3] + p[4], odd_q = p[3] - p[4];
  y[0] = p[0] + even_p + even_q;
  y[1] = TimesPlus(kP, odd_p, Times(kQ, odd_q));
  y[2] = TimesPlus(kP2, even_p, Times(kQ2, even_q));
  y[3] = TimesPlus(kP2 * kP, odd_p, TimesPlus(kQ2 * kQ, odd_q, p[5]));
}

template <int kTile>
void TransformFilter(const float* filter, int64_t tap_stride, const float* scale, int64_t count,
                     float* points, int64_t point_stride) {
  constexpr int kSide = kTile + 2;
  for (int64_t left = 0; left < 2 * kLanes; left += kLanes) {
    const int64_t lanes = HWY_MIN(kLanes, count - left);
    Vector columns[3][kSide];
    TR_UNROLLED for (int x = 0; x < 3; ++x) {
      Vector taps[3];
      TR_UNROLLED for (int y = 0; y < 3; ++y) {
        taps[y] = hn::Zero(kTag);
        if (lanes > 0) taps[y] = LoadFirst(filter + (3 * y + x) * tap_stride + left, lanes);
        if (lanes > 0 && scale) taps[y] *= LoadFirst(scale + left, lanes);
      }
      FilterToPoints(taps, columns[x]);
    }
    float* to = points + left;
    for (int y = 0; y < kSide; ++y) {
      Vector row[kSide];
      FilterToPoints({columns[0][y], columns[1][y], columns[2][y]}, row);
      TR_UNROLLED for (int x = 0; x < kSide; ++x, to += point_stride) hn::Store(row[x], kTag, to);
    }
  }
}

// The runs of points are padded to whole vectors, so only the images need partial ones.
template <int kTile, bool kPartial>
HWY_INLINE void TransformInputVector(const float* const* pixels, int64_t channel, int64_t lanes,
                                     float* to, int64_t point_stride) {
  constexpr int kSide = kTile + 2;
  Vector columns[kSide][kSide];
  _Pragma("GCC unroll 1") for (int x = 0; x < kSide; ++x) {
    Vector column[kSide];
    TR_UNROLLED for (int y = 0; y < kSide; ++y) {
      column[y] = Read<kPartial>(pixels[y * kSide + x] + channel, lanes);
    }
    InputToPoints(column, columns[x]);
  }
  _Pragma("GCC unroll 1") for (int y = 0; y < kSide; ++y) {
    Vector row[kSide], result[kSide];
    TR_UNROLLED for (int x = 0; x < kSide; ++x) row[x] = columns[x][y];
    InputToPoints(row, result);
    TR_UNROLLED for (int x = 0; x < kSide; ++x, to += point_stride) hn::Store(result[x], kTag, to);
  }
}

template <int kTile>
void TransformInput(const float* const* pixels, int64_t channels, float* points,
                    int64_t point_stride) {
  int64_t c = 0;
  for (; c + kLanes <= channels; c += kLanes) {
    TransformInputVector<kTile, false>(pixels, c, kLanes, points + c, point_stride);
  }
  if (c < channels) {
    TransformInputVector<kTile, true>(pixels, c, channels - c, points + c, point_stride);
  }
}

template <int kTile, bool kPartial>
HWY_INLINE void TransformOutputVector(const float* points, int64_t point_stride, int64_t channels,
                                      int rows, int columns, const Epilogue& epilogue,
                                      float* output, int64_t line_stride, int64_t channel) {
  constexpr int kSide = kTile + 2;
  const int64_t lanes = channels - channel;
  Vector halves[kSide][kTile];
  _Pragma("GCC unroll 1") for (int x = 0; x < kSide; ++x) {
    Vector column[kSide];
    TR_UNROLLED for (int y = 0; y < kSide; ++y) {
      column[y] = Read<kPartial>(points + (y * kSide + x) * point_stride + channel, lanes);
    }
    PointsToOutput(column, halves[x]);
  }
  const Vector bias =
      epilogue.bias ? Read<kPartial>(epilogue.bias + channel, lanes) : hn::Zero(kTag);
  _Pragma("GCC unroll 1") for (int y = 0; y < rows; ++y) {
    Vector row[kSide], result[kTile];
    TR_UNROLLED for (int x = 0; x < kSide; ++x) row[x] = halves[x][y];
    PointsToOutput(row, result);
    const int64_t offset = y * line_stride + channel;
    TR_UNROLLED for (int x = 0; x < kTile; ++x) {
      result[x] += bias;
      if (epilogue.residual && x < columns) {
        result[x] += Read<kPartial>(epilogue.residual + offset + x * channels, lanes);
      }
    }
    Clamp(epilogue.activation.kind, result);
    TR_UNROLLED for (int x = 0; x < kTile; ++x) {
      if (x < columns) Write<kPartial>(result[x], output + offset + x * channels, lanes);
    }
  }
}

template <int kTile>
void TransformOutput(const float* points, int64_t point_stride, int64_t channels, int rows,
                     int columns, const Epilogue& epilogue, float* output, int64_t line_stride) {
  int64_t c = 0;
  for (; c + kLanes <= channels; c += kLanes) {
    TransformOutputVector<kTile, false>(points, point_stride, channels, rows, columns, epilogue,
                                        output, line_stride, c);
  }
  if (c < channels) {
    TransformOutputVector<kTile, true>(points, point_stride, channels, rows, columns, epilogue,
                                       output, line_stride, c);
  }
}

constexpr Transforms kSmallTransforms = {TransformFilter<2>, TransformInput<2>, TransformOutput<2>};
constexpr Transforms kLargeTransforms = {TransformFilter<4>, TransformInput<4>, TransformOutput<4>};

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {
namespace {

constexpr int64_t kLineFloats = kAlignment / sizeof(float);
constexpr int kMaxPoints = 36;

const Transforms& TransformsFor(Isa isa, int tile_size) {
  return *(tile_size == 2 ? TR_SIMD_FOR(isa, tile::kSmallTransforms)
                          : TR_SIMD_FOR(isa, tile::kLargeTransforms));
}

// Transforms a block of tiles, multiplies each point's [tiles, channels] matrix by that point's
// weights, and transforms the products back.
class TiledConvolution {
 public:
  TiledConvolution(const ConvShape& shape, int tile_size, const ConvOperands& operands)
      : shape_(shape),
        operands_(operands),
        transforms_(TransformsFor(operands.packed->matrices.isa(), tile_size)),
        tile_size_(tile_size),
        points_((tile_size + 2) * (tile_size + 2)),
        tiles_down_(CeilDiv(shape.y().output, tile_size)),
        tiles_across_(CeilDiv(shape.x().output, tile_size)),
        zeros_(shape.channels * sizeof(float)) {
    std::fill_n(zeros_.data<float>(), shape.channels, 0.0f);
  }

  void Run() const {
    // A block should stay in the cache, yet be tall enough to pay for a pass over the weights.
    constexpr int64_t kBlockFloats = 64 << 10, kUnit = 6;
    const int64_t tiles = shape_.batch * tiles_down_ * tiles_across_;
    const int64_t least = shape_.channels * shape_.filters > 64 * 64 ? 60 : 18;
    const int64_t limit =
        std::max(least, kBlockFloats / (points_ * (shape_.channels + shape_.filters)));
    const int64_t size = RoundUp(CeilDiv(tiles, CeilDiv(tiles, limit)), kUnit);
    const int64_t blocks = CeilDiv(tiles, size);
    const auto run_block = [&](int64_t i) { RunBlock(i * size, std::min(size, tiles - i * size)); };
    // Threads take whole blocks while there are enough, and share the steps of the others.
    const int64_t whole = blocks - blocks % ThreadCount();
    ParallelTasks(whole, run_block);
    for (int64_t i = whole; i < blocks; ++i) run_block(i);
  }

 private:
  // The first output pixel of a tile.
  struct Corner {
    int64_t image;
    int64_t y;
    int64_t x;
  };

  Corner CornerOf(int64_t tile) const {
    const int64_t line = tile / tiles_across_;
    return {line / tiles_down_, line % tiles_down_ * tile_size_, tile % tiles_across_ * tile_size_};
  }

  void RunBlock(int64_t first, int64_t count) const {
    const int64_t a_row = RoundUp(shape_.channels, kLineFloats);
    const int64_t c_row = RoundUp(shape_.filters, kLineFloats);
    // An odd number of lines between points spreads them over the cache's sets.
    const int64_t a_point = count * a_row | kLineFloats, c_point = count * c_row | kLineFloats;
    const Scratch scratch(points_ * (a_point + c_point) * sizeof(float));
    float* a = scratch.data<float>();
    float* c = a + points_ * a_point;

    ParallelFor(count, points_ * a_row / 2.0, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) ReadTile(CornerOf(first + i), a + i * a_row, a_point);
    });
    Gemm({.m = count,
          .n = shape_.filters,
          .k = shape_.channels,
          .a_row_stride = a_row,
          .c_row_stride = c_row,
          .batch = {{.size = points_, .a = a_point, .c = c_point}}},
         {.a = a, .c = c, .packed_b = &operands_.packed->matrices});
    ParallelFor(count, points_ * c_row / 2.0, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) WriteTile(CornerOf(first + i), c + i * c_row, c_point);
    });
  }

  void ReadTile(Corner corner, float* points, int64_t point_stride) const {
    const ConvAxis &y = shape_.y(), &x = shape_.x();
    const float* pixels[kMaxPoints];
    const float** pixel = pixels;
    for (int64_t i = corner.y - y.pad; i < corner.y - y.pad + tile_size_ + 2; ++i) {
      const int64_t line = (corner.image * y.input + i) * x.input;
      for (int64_t j = corner.x - x.pad; j < corner.x - x.pad + tile_size_ + 2; ++j) {
        *pixel++ = InRange(i, y.input) && InRange(j, x.input)
                       ? operands_.input + (line + j) * shape_.channels
                       : zeros_.data<float>();
      }
    }
    transforms_.input(pixels, shape_.channels, points, point_stride);
  }

  void WriteTile(Corner corner, const float* points, int64_t point_stride) const {
    const int64_t height = shape_.y().output, width = shape_.x().output, filters = shape_.filters;
    const int rows = std::min(tile_size_, height - corner.y);
    const int columns = std::min(tile_size_, width - corner.x);
    const int64_t offset = ((corner.image * height + corner.y) * width + corner.x) * filters;
    float* output = operands_.output + offset;
    transforms_.output(points, point_stride, filters, rows, columns,
                       operands_.epilogue.At(0, offset), output, width * filters);
    FinishActivation(operands_.epilogue.activation, output, columns * filters, rows,
                     width * filters);
  }

  const ConvShape& shape_;
  const ConvOperands& operands_;
  const Transforms& transforms_;
  int64_t tile_size_;
  int64_t points_;
  int64_t tiles_down_;
  int64_t tiles_across_;
  Scratch zeros_;
};

}  // namespace

PackedMatrices PackWinograd(const ConvShape& shape, int tile_size, const float* filter,
                            const float* scale) {
  const int64_t channels = shape.channels, filters = shape.filters;
  PackedMatrices packed((tile_size + 2) * (tile_size + 2), channels, filters);
  const Transforms& transforms = TransformsFor(packed.isa(), tile_size);
  const int64_t width = packed.panel_width();
  const double cycles = 2.0 * packed.count() * channels * width;
  ParallelFor(CeilDiv(filters, width), cycles, [&](int64_t begin, int64_t end) {
    // In bands of channels, so that both reads and writes come in runs.
    constexpr int64_t kBand = 16;
    for (int64_t top = 0; top < channels; top += kBand) {
      for (int64_t left = begin * width; left < end * width; left += width) {
        for (int64_t c = top; c < std::min(channels, top + kBand); ++c) {
          transforms.filter(filter + c * filters + left, channels * filters,
                            scale ? scale + left : nullptr, filters - left,
                            packed.data() + left * channels + c * width, packed.matrix_stride());
        }
      }
    }
  });
  return packed;
}

void ConvolveWinograd(const ConvShape& shape, int tile_size, const ConvOperands& operands) {
  TiledConvolution(shape, tile_size, operands).Run();
}

}  // namespace tailrace::simd
#endif
