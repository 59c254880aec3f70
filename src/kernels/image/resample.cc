#include "kernels/image/resample.h"

#include <cmath>
#include <limits>

#include "base/memory.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// Channels are handled four at a time, whatever their number. The surplus lanes read past a pixel
// and write where the next one will, so every buffer has this many floats to spare.
constexpr int64_t kLanes = 4;
using Floats = float __attribute__((vector_size(16)));

Floats LoadLanes(const float* from) {
  Floats lanes;
  std::memcpy(&lanes, from, sizeof(lanes));
  return lanes;
}

Floats LoadLanes(const uint8_t* from) {
  using Ints = int32_t __attribute__((vector_size(16)));
  using Bytes = uint8_t __attribute__((vector_size(16)));
  int32_t word = 0;
  std::memcpy(&word, from, sizeof(word));
  const Bytes spread = __builtin_shufflevector(std::bit_cast<Bytes>(Ints{word}), Bytes{}, 0, 16, 17,
                                               18, 1, 19, 20, 21, 2, 22, 23, 24, 3, 25, 26, 27);
  return __builtin_convertvector(std::bit_cast<Ints>(spread), Floats);
}

void StoreLanes(Floats lanes, float* to) { std::memcpy(to, &lanes, sizeof(lanes)); }

// Calls read(pointer) with one row of the images, after which kLanes more elements may be read.
// Floats and bytes are read in place; the rest go through `buffer`.
template <class Read>
void ReadRow(const Tensor& images, int64_t row, float* buffer, const Read& read) {
  const int64_t count = images.dim(2) * images.dim(3), first = row * count;
  const bool has_slack = first + count + kLanes <= images.size();
  if (has_slack && images.dtype() == DType::kUInt8) return read(images.data<uint8_t>() + first);
  const float* values = buffer;
  if (has_slack && images.dtype() == DType::kFloat32) {
    values = images.data<float>() + first;
  } else {
    Dispatch<kRealTypes>(images.dtype(),
                         [&]<class T>() { std::copy_n(images.data<T>() + first, count, buffer); });
    StoreLanes(Floats{}, buffer + count);
  }
  read(values);
}

}  // namespace

size_t BilinearRows::ScratchFloats(const Tensor& images, int64_t columns) {
  return (2 * columns + images.dim(2)) * images.dim(3) + 3 * kLanes;
}

BilinearRows::BilinearRows(const Tensor& images, std::span<const Between> columns, float* scratch)
    : images_(images), columns_(columns) {
  const int64_t line = columns.size() * images.dim(3) + kLanes;
  top_.values = scratch;
  bottom_.values = scratch + line;
  converted_ = scratch + 2 * line;
}

void BilinearRows::Load(int64_t row, Line& line) const {
  if (line.row == row) return;
  line.row = row;
  ReadRow(images_, row, converted_, [&](const auto* pixels) {
    const int64_t channels = images_.dim(3);
    float* out = line.values;
    for (const Between column : columns_) {
      const auto* low = pixels + column.low * channels;
      const auto* high = pixels + column.high * channels;
      int64_t i = 0;
      do {
        const Floats left = LoadLanes(low + i);
        StoreLanes(left + (LoadLanes(high + i) - left) * column.fraction, out + i);
      } while ((i += kLanes) < channels);
      out += channels;
    }
  });
}

void BilinearRows::Sample(int64_t image, const Between& row, float* out) {
  const int64_t first_row = image * images_.dim(1);
  if (bottom_.row == first_row + row.low) std::swap(top_, bottom_);
  Load(first_row + row.low, top_);
  if (row.high != row.low) Load(first_row + row.high, bottom_);
  const float* top = top_.values;
  const float* bottom = row.high != row.low ? bottom_.values : top;
  const float fraction = row.fraction;
  const int64_t count = columns_.size() * images_.dim(3);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Floats above = LoadLanes(top + i);
    StoreLanes(above + (LoadLanes(bottom + i) - above) * fraction, out + i);
  }
  for (; i < count; ++i) out[i] = top[i] + (bottom[i] - top[i]) * fraction;
}

void AxisFilter::Normalize() {
  const std::span<Tap> taps = std::span(taps_).subspan(starts_.back());
  float total = 0;
  for (const Tap& tap : taps) total += tap.weight;
  const bool cancels = std::abs(total) < 1000 * std::numeric_limits<float>::min();
  const float factor = cancels ? 0 : 1 / total;
  for (Tap& tap : taps) tap.weight *= factor;
}

void ApplyFilters(const Tensor& images, const AxisFilter& rows, const AxisFilter& columns,
                  Tensor& output) {
  const int64_t height = output.dim(1), width = output.dim(2), channels = output.dim(3);
  const int64_t in_count = images.dim(2) * channels, out_count = width * channels;
  const double cycles = 0.5 * in_count * rows.tap_count() / height +
                        2.0 * columns.tap_count() * CeilDiv(channels, kLanes);
  ParallelFor(output.dim(0) * height, cycles, [&](int64_t begin, int64_t end) {
    const Scratch scratch((2 * in_count + out_count + 3 * kLanes) * sizeof(float));
    float* blended = scratch.data<float>();
    float* converted = blended + in_count + kLanes;
    float* line = converted + in_count + kLanes;
    for (int64_t y = begin; y < end; ++y) {
      std::fill_n(blended, in_count + kLanes, 0.0f);
      for (const AxisFilter::Tap tap : rows[y % height]) {
        ReadRow(images, y / height * images.dim(1) + tap.index, converted,
                [sums = blended, count = in_count, weight = tap.weight](const auto* pixels) {
                  for (int64_t i = 0; i < count; i += kLanes) {
                    StoreLanes(LoadLanes(sums + i) + LoadLanes(pixels + i) * weight, sums + i);
                  }
                });
      }
      for (int64_t x = 0; x < width; ++x) {
        const auto taps = columns[x];
        for (int64_t i = 0; i < channels; i += kLanes) {
          Floats sum = {};
          for (const AxisFilter::Tap tap : taps) {
            sum += LoadLanes(blended + tap.index * channels + i) * tap.weight;
          }
          StoreLanes(sum, line + x * channels + i);
        }
      }
      std::copy_n(line, out_count, output.data<float>() + y * out_count);
    }
  });
}

}  // namespace tailrace
