#include "simd/depthwise.h"

#include <algorithm>
#include <optional>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "simd/targets.h"

#ifndef TR_SIMD_DEPTHWISE_ONCE
#define TR_SIMD_DEPTHWISE_ONCE
namespace tailrace::simd {
namespace {

// One line of the output.
struct Line {
  ConvAxis x;
  int64_t channels;
  // The floats in an input pixel. It differs from `channels` only in a PixelBundler's lines.
  int64_t input_channels;
  // The filter's rows that fall inside the image, and the input's lines under them.
  int64_t rows;
  const float* filter;
  const float* const* inputs;
  // The input's lines that the next line will add, to be prefetched; or null.
  const float* upcoming;
  float* output;
  Epilogue epilogue;
};

using LineKernel = void (*)(const Line&);

}  // namespace
}  // namespace tailrace::simd
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/depthwise.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::tile {
namespace {

// Finishes one vector of channels for kCount neighbouring pixels from `x` on.
template <bool kPartial, int kCount>
HWY_INLINE void Finish(const Line& line, int64_t x, int64_t channel, int64_t lanes,
                       Vector (&sums)[kCount]) {
  const Epilogue& epilogue = line.epilogue;
  const int64_t stride = line.channels, offset = x * stride + channel;
  if (epilogue.scale) {
    const Vector scale = Read<kPartial>(epilogue.scale + channel, lanes);
    TR_UNROLLED for (Vector& sum : sums) sum *= scale;
  }
  if (epilogue.bias) {
    const Vector bias = Read<kPartial>(epilogue.bias + channel, lanes);
    TR_UNROLLED for (Vector& sum : sums) sum += bias;
  }
  if (epilogue.residual) {
    TR_UNROLLED for (int i = 0; i < kCount; ++i) {
      sums[i] += Read<kPartial>(epilogue.residual + offset + i * stride, lanes);
    }
  }
  Clamp(epilogue.activation.kind, sums);
  float* output = line.output + offset;
  TR_UNROLLED for (int i = 0; i < kCount; ++i, output += stride) {
    Write<kPartial>(sums[i], output, lanes);
  }
}

// kCount pixels at a time, which share their loads. The line has at least that many pixels, at
// least one vector of channels, and no more than kSize / 2 pixels of padding at either end. A last
// block of pixels or channels that would be partial overlaps the one before it instead.
template <int kSize, int kStride, int kCount>
void SlideBlocks(const Line& line) {
  constexpr int kSpan = (kCount - 1) * kStride + kSize;
  const int64_t stride = line.channels;
  auto upcoming = reinterpret_cast<uintptr_t>(line.upcoming);
  for (int64_t next_x = 0; next_x < line.x.output; next_x += kCount) {
    const int64_t x = HWY_MIN(next_x, line.x.output - kCount);
    const int64_t start = x * kStride - line.x.pad, limit = line.x.input - start;
    for (int64_t next_channel = 0; next_channel < line.channels; next_channel += kLanes) {
      const int64_t channel = HWY_MIN(next_channel, line.channels - kLanes);
      Vector sums[kCount];
      TR_UNROLLED for (Vector& sum : sums) sum = hn::Zero(kTag);
      if (upcoming) {
        constexpr int kBytes = kCount * kStride * kStride * kLanes * sizeof(float);
        TR_UNROLLED for (int i = 0; i < kBytes; i += kAlignment)
            __builtin_prefetch(reinterpret_cast<const void*>(upcoming + i), 0, 2);
        upcoming += kBytes;
      }
      const float* filter = line.filter + channel;

      _Pragma("GCC unroll 1") for (int64_t row = 0; row < line.rows; ++row) {
        const float* input = line.inputs[row] + channel;
        Vector weights[kSize];
        TR_UNROLLED for (int t = 0; t < kSize; ++t, filter += stride) {
          weights[t] = hn::LoadU(kTag, filter);
        }
        int64_t offset = start * stride;
        TR_UNROLLED for (int j = 0; j < kSpan; ++j, offset += stride) {
          if ((j < kSize / 2 && start + j < 0) || (j >= kSpan - kSize / 2 && j >= limit)) continue;
          const Vector pixel = hn::LoadU(kTag, input + offset);
          TR_UNROLLED for (int i = 0; i < kCount; ++i) {
            const int t = j - i * kStride;
            if (t >= 0 && t < kSize) Accumulate(sums[i], pixel, weights[t]);
          }
        }
      }
      Finish<false>(line, x, channel, kLanes, sums);
    }
  }
}

// kVectors vectors of one pixel's channels, from the taps [first, last) of each row.
template <int kVectors, bool kPartial>
HWY_INLINE void SumTaps(const Line& line, int64_t x, int64_t first, int64_t last, int64_t channel,
                        int64_t lanes) {
  const int64_t stride = line.channels, step = line.x.dilation * line.input_channels;
  const int64_t start = (x * line.x.stride - line.x.pad) * line.input_channels + channel;
  Vector sums[kVectors][1];
  TR_UNROLLED for (auto& sum : sums) sum[0] = hn::Zero(kTag);
  for (int64_t row = 0; row < line.rows; ++row) {
    for (int64_t t = first; t < last; ++t) {
      const float* input = line.inputs[row] + (start + t * step);
      const float* filter = line.filter + (row * line.x.size + t) * stride + channel;
      TR_UNROLLED for (int j = 0; j < kVectors; ++j) {
        sums[j][0] = hn::MulAdd(Read<kPartial>(input + j * kLanes, lanes),
                                Read<kPartial>(filter + j * kLanes, lanes), sums[j][0]);
      }
    }
  }
  TR_UNROLLED for (int j = 0; j < kVectors; ++j) {
    Finish<kPartial>(line, x, channel + j * kLanes, lanes, sums[j]);
  }
}

void SlidePixels(const Line& line) {
  for (int64_t x = 0; x < line.x.output; ++x) {
    const auto [first, last] = line.x.TapsInside(x);
    int64_t channel = 0;
    for (; channel + 4 * kLanes <= line.channels; channel += 4 * kLanes) {
      SumTaps<4, false>(line, x, first, last, channel, kLanes);
    }
    for (; channel < line.channels; channel += kLanes) {
      SumTaps<1, true>(line, x, first, last, channel, HWY_MIN(kLanes, line.channels - channel));
    }
  }
}

template <int kSize, int kStride>
LineKernel BlockKernel(int64_t width) {
  // Blocks of 7 divide the usual widths, and are faster unless they overlap a lot.
  const bool prefers_long = width >= 7 && RoundUp(width, 7) * 4 <= RoundUp(width, 4) * 5;
  return prefers_long ? SlideBlocks<kSize, kStride, 7> : SlideBlocks<kSize, kStride, 4>;
}

LineKernel ChooseKernel(const ConvAxis& x, int64_t channels) {
  const int64_t padding = HWY_MAX(x.pad, x.reach() - x.pad - x.input);
  if (channels < kLanes || x.output < 4 || x.dilation != 1 || padding > x.size / 2) {
    return SlidePixels;
  }
  if (x.size == 3 && x.stride == 1) return BlockKernel<3, 1>(x.output);
  if (x.size == 3 && x.stride == 2) return BlockKernel<3, 2>(x.output);
  if (x.size == 5 && x.stride == 1) return BlockKernel<5, 1>(x.output);
  if (x.size == 5 && x.stride == 2) return BlockKernel<5, 2>(x.output);
  if (x.size == 7 && x.stride == 1) return SlideBlocks<7, 1, 4>;
  return SlidePixels;
}

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::simd {
namespace {

// Shorter lines come from a cache, or are prefetched well enough by the hardware.
constexpr int64_t kLongLine = 4096;

// A few channels cannot fill a vector. At stride 1, a bundle of neighbouring pixels acts as one
// pixel with that many times the channels, if the weights are repeated to match.
class PixelBundler {
 public:
  static bool Suits(const ConvShape& shape) {
    const ConvAxis& x = shape.x();
    return shape.channels < kPixels && x.stride == 1 && InnerEnd(x) - InnerBegin(x) >= kPixels;
  }

  PixelBundler(const ConvShape& shape, const ConvOperands& operands)
      : width_(kPixels * shape.channels),
        taps_(shape.taps()),
        repeated_((taps_ + 2) * width_ * sizeof(float)) {
    for (int64_t row = 0; row < taps_ + 2; ++row) {
      const float* from = row < taps_    ? operands.filter + row * shape.channels
                          : row == taps_ ? operands.epilogue.scale
                                         : operands.epilogue.bias;
      for (int64_t i = 0; from && i < width_; i += shape.channels)
        std::copy_n(from, shape.channels, Row(row) + i);
    }
  }

  // `first_row` is the filter's first row in the line.
  void Run(LineKernel kernel, const Line& line, int64_t first_row) const {
    const int64_t begin = InnerBegin(line.x), end = InnerEnd(line.x);
    kernel(Part(line, 0, begin));
    kernel(Part(line, end, line.x.output - end));
    for (int64_t x = begin; x < end; x += kPixels) {
      Line bundle = Part(line, std::min(x, end - kPixels), 1);
      bundle.channels = width_;
      bundle.filter = Row(first_row * line.x.size);
      if (line.epilogue.scale) bundle.epilogue.scale = Row(taps_);
      if (line.epilogue.bias) bundle.epilogue.bias = Row(taps_ + 1);
      kernel(bundle);
    }
  }

 private:
  static constexpr int64_t kPixels = 32;

  // The outputs that read no padding.
  static int64_t InnerBegin(const ConvAxis& x) { return std::max<int64_t>(0, x.pad); }
  static int64_t InnerEnd(const ConvAxis& x) {
    return std::min(x.output, x.input + x.pad - (x.size - 1) * x.dilation);
  }

  static Line Part(Line line, int64_t first, int64_t count) {
    line.x.pad -= first;
    line.x.output = count;
    line.output += first * line.channels;
    line.epilogue = line.epilogue.At(0, first * line.channels);
    return line;
  }

  float* Row(int64_t index) const { return repeated_.data<float>() + index * width_; }

  int64_t width_;
  int64_t taps_;
  // The filter's taps, then the scale and the bias.
  Scratch repeated_;
};

// The operands' input is the image's, and their output and residual are the line's.
void ConvolveLine(const ConvShape& shape, const ConvOperands& operands, int64_t row, int64_t ring,
                  LineKernel kernel, const PixelBundler* bundler) {
  const ConvAxis &y = shape.y(), &x = shape.x();
  const int64_t channels = shape.channels;
  const int64_t input_line = x.input * channels, output_line = x.output * channels;
  const auto [first, last] = y.TapsInside(row);
  SmallVector<const float*, 8> inputs;
  for (int64_t tap = first; tap < last; ++tap) {
    const int64_t source = y.Source(row, tap);
    inputs.push_back(operands.input + (source < ring ? source : source % ring) * input_line);
  }
  const bool prefetches = input_line >= kLongLine && y.dilation == 1 && last > first &&
                          ring == y.input && y.Source(row, last) + x.stride <= y.input;
  const Line line = {.x = x,
                     .channels = channels,
                     .input_channels = channels,
                     .rows = last - first,
                     .filter = operands.filter + first * x.size * channels,
                     .inputs = inputs.data(),
                     .upcoming = prefetches ? inputs.back() + input_line : nullptr,
                     .output = operands.output,
                     .epilogue = operands.epilogue};
  bundler ? bundler->Run(kernel, line, first) : kernel(line);
  FinishActivation(line.epilogue.activation, line.output, output_line, 1, output_line);
}

// There are as many filters as channels.
void ConvolveChannels(const ConvShape& shape, const ConvOperands& operands) {
  const ConvAxis& y = shape.y();
  const int64_t output_line = shape.x().output * shape.channels;
  const LineKernel kernel = TR_SIMD(tile::ChooseKernel)(shape.x(), shape.channels);
  std::optional<PixelBundler> bundler;
  if (kernel == TR_SIMD(tile::SlidePixels) && PixelBundler::Suits(shape))
    bundler.emplace(shape, operands);
  const double cycles = output_line * (shape.taps() + 8.0) / 10;
  ParallelFor(shape.batch * y.output, cycles, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      ConvolveLine(
          shape,
          {.input = operands.input + index / y.output * shape.input_pixels() * shape.channels,
           .filter = operands.filter,
           .output = operands.output + index * output_line,
           .epilogue = operands.epilogue.At(0, index * output_line)},
          index % y.output, y.input, kernel, bundler ? &*bundler : nullptr);
    }
  });
}

}  // namespace

void ConvolveDepthwiseLine(const ConvShape& shape, const ConvOperands& operands, int64_t line,
                           int64_t ring) {
  ConvolveLine(shape, operands, line, ring, TR_SIMD(tile::ChooseKernel)(shape.x(), shape.channels),
               nullptr);
}

void ConvolveDepthwise(const ConvShape& shape, const ConvOperands& operands) {
  const int64_t multiplier = shape.filters / shape.channels;
  if (multiplier == 1) return ConvolveChannels(shape, operands);

  // Repeating each channel of an image leaves one filter for each.
  ConvShape repeated = shape;
  repeated.batch = 1;
  repeated.channels = repeated.groups = shape.filters;
  const int64_t size = shape.input_pixels() * shape.channels;
  const Scratch copy(CheckedMul(size * sizeof(float), multiplier));
  for (int64_t image = 0; image < shape.batch; ++image) {
    const float* input = operands.input + image * size;
    ParallelFor(size, multiplier + 2, [&](int64_t begin, int64_t end) {
      float* to = copy.data<float>() + begin * multiplier;
      for (int64_t i = begin; i < end; ++i) to = std::fill_n(to, multiplier, input[i]);
    });
    const int64_t offset = image * shape.output_pixels() * shape.filters;
    ConvolveChannels(repeated, {.input = copy.data<float>(),
                                .filter = operands.filter,
                                .output = operands.output + offset,
                                .epilogue = operands.epilogue.At(0, offset)});
  }
}

}  // namespace tailrace::simd
#endif
