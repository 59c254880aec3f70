// Ops on the patches of an image: extracting them, and greyscale dilation.

#include <limits>

#include "kernels/kernel_support.h"
#include "kernels/nn/window.h"

namespace tailrace {
namespace {

SlidingWindow RatedWindow(const Attrs& attrs) {
  SlidingWindow window(attrs, 2);
  window.SetDilations(attrs.Ints("rates"), "rates");
  return window;
}

// The i in [0, count) for which start + i * step lies in [0, limit).
struct Inside {
  Inside(int64_t start, int64_t step, int64_t count, int64_t limit)
      : begin(std::clamp<int64_t>(CeilDiv(-start, step), 0, count)),
        end(std::clamp(CeilDiv(limit - start, step), begin, count)) {}

  int64_t begin;
  int64_t end;
};

class ExtractImagePatches final : public Kernel {
 public:
  explicit ExtractImagePatches(const Attrs& attrs)
      : window_(RatedWindow(attrs)), sizes_(window_.Spatial(attrs.Ints("ksizes"), "ksizes")) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape images = WithRank(c.shape(0), 4, "images");
    const int64_t depth = MulDims(MulDims(sizes_[0], sizes_[1]), images[3]);
    c.set_shape(0, window_.OutputShape(images, sizes_, depth));
  }

  void Run(RunContext& c) const override {
    const Tensor& images = c.input(0);
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const WindowAxis rows = window_.Axis(0, images.shape(), sizes_[0]);
    const WindowAxis columns = window_.Axis(1, images.shape(), sizes_[1]);
    const int64_t pixel = images.dim(3) * SizeOf(images.dtype());
    const int64_t line = columns.size * pixel, patch = rows.size * line;

    const double cycles = columns.output * (10.0 * rows.size + patch / 8.0);
    ParallelFor(output.dim(0) * rows.output, cycles, [&](int64_t begin, int64_t end) {
      std::byte* out = output.bytes() + begin * columns.output * patch;
      for (int64_t row = begin; row < end; ++row) {
        const std::byte* image =
            images.bytes() + row / rows.output * rows.input * columns.input * pixel;
        const int64_t top = rows.Start(row % rows.output);
        const Inside down(top, rows.dilation, rows.size, rows.input);
        for (int64_t x = 0; x < columns.output; ++x, out += patch) {
          const int64_t left = columns.Start(x);
          const Inside across(left, columns.dilation, columns.size, columns.input);
          const int64_t taps = across.end - across.begin;
          if (taps < columns.size || down.end - down.begin < rows.size) std::memset(out, 0, patch);
          const int64_t run = columns.dilation == 1 ? taps : 1;
          for (int64_t i = down.begin; i < down.end; ++i) {
            const int64_t first = (top + i * rows.dilation) * columns.input + left;
            for (int64_t j = across.begin; j < across.end; j += run) {
              std::memcpy(out + i * line + j * pixel,
                          image + (first + j * columns.dilation) * pixel, run * pixel);
            }
          }
        }
      }
    });
  }

 private:
  SlidingWindow window_;
  std::array<int64_t, 3> sizes_;
};

template <class T>
T Lowest() {
  if constexpr (kIsHalf<T>) {
    return std::bit_cast<T>(static_cast<uint16_t>(std::is_same_v<T, Half> ? 0xfbff : 0xff7f));
  } else {
    return std::numeric_limits<T>::lowest();
  }
}

// Raises each of `pixels` output pixels to its input pixel plus one tap of the filter.
template <class T>
void DilateRow(const T* __restrict in, int64_t step, const T* __restrict tap, int64_t pixels,
               int64_t channels, T* __restrict out) {
  // Blocks of a fixed size vectorise.
  constexpr int64_t kBlock = 16 / sizeof(T);
  for (int64_t x = 0; x < pixels; ++x) {
    const T* from = in + x * step;
    T* to = out + x * channels;
    int64_t i = 0;
    if constexpr (std::is_floating_point_v<T>) {
      for (; i + kBlock <= channels; i += kBlock) {
        T block[kBlock];
        for (int64_t j = 0; j < kBlock; ++j) {
          const T best = to[i + j], sum = from[i + j] + tap[i + j];
          block[j] = sum > best ? sum : best;
        }
        std::memcpy(to + i, block, sizeof(block));
      }
    }
    for (; i < channels; ++i) {
      const T best = to[i], sum = T(from[i] + tap[i]);
      to[i] = sum > best ? sum : best;
    }
  }
}

class Dilation2D final : public Kernel {
 public:
  explicit Dilation2D(const Attrs& attrs) : window_(RatedWindow(attrs)) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape input = WithRank(c.shape(0), 4, "the input");
    const Shape filter = WithRank(c.shape(1), 3, "the filter");
    const int64_t channels = MergeDims(input[3], filter[2], "the input's and the filter's depths");
    c.set_shape(0, window_.OutputShape(input, filter.dims(), channels));
  }

  void Run(RunContext& c) const override {
    const Tensor& input = c.input(0);
    const Tensor& filter = c.input(1);
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const WindowAxis rows = window_.Axis(0, input.shape(), filter.dim(0));
    const WindowAxis columns = window_.Axis(1, input.shape(), filter.dim(1));
    const int64_t channels = input.dim(3), line = columns.output * channels;

    const double cycles = static_cast<double>(columns.output) * filter.size();
    ParallelFor(output.dim(0) * rows.output, cycles, [&](int64_t begin, int64_t end) {
      Dispatch<kRealTypes>(input.dtype(), [&]<class T>() {
        std::fill(output.data<T>() + begin * line, output.data<T>() + end * line, Lowest<T>());
      });
      for (int64_t row = begin; row < end; ++row) {
        const int64_t top = rows.Start(row % rows.output);
        const Inside down(top, rows.dilation, rows.size, rows.input);
        for (int64_t i = down.begin; i < down.end; ++i) {
          const int64_t y = row / rows.output * rows.input + top + i * rows.dilation;
          for (int64_t j = 0; j < columns.size; ++j) {
            const int64_t left = columns.Start(0) + j * columns.dilation;
            const Inside across(left, columns.stride, columns.output, columns.input);
            if (across.begin == across.end) continue;
            const int64_t first = y * columns.input + left + across.begin * columns.stride;
            Dispatch<kRealTypes>(input.dtype(), [&]<class T>() {
              DilateRow(input.data<T>() + first * channels, columns.stride * channels,
                        filter.data<T>() + (i * columns.size + j) * channels,
                        across.end - across.begin, channels,
                        output.data<T>() + row * line + across.begin * channels);
            });
          }
        }
      }
    });
  }

 private:
  SlidingWindow window_;
};

}  // namespace

OpTable PatchOps() {
  static constexpr OpDef kOps[] = {
      {"Dilation2D", "(input: T, filter: T) -> (output: T)",
       "T: real, strides: list(int) >= 4, rates: list(int) >= 4, padding: {'SAME', 'VALID'}",
       Make<Dilation2D>},
      {"ExtractImagePatches", "(images: T) -> (patches: T)",
       "ksizes: list(int) >= 4, strides: list(int) >= 4, rates: list(int) >= 4, "
       "T: {real, complex, bool}, padding: {'SAME', 'VALID'}",
       Make<ExtractImagePatches>},
  };
  return kOps;
}

}  // namespace tailrace
