// Pooling over windows of two neighbouring sizes (Graham, "Fractional Max-Pooling").

#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "kernels/kernel_support.h"
#include "kernels/random/random_source.h"
#include "kernels/random/shuffle.h"

namespace tailrace {
namespace {

// Each of these fills `cuts` with the boundaries of windows that cover [0, length), and returns
// how many blocks of the stream TensorFlow sets aside for that.
uint64_t ShuffledCuts(int64_t length, const Philox& stream, std::span<int64_t> cuts) {
  const std::span<int64_t> sizes = cuts.subspan(1);
  const int64_t windows = std::ssize(sizes);
  cuts[0] = 0;
  for (int64_t i = 0; i < windows; ++i) sizes[i] = length / windows + (i < length % windows);
  ShuffleInPlace(sizes.data(), windows, stream);
  std::partial_sum(sizes.begin(), sizes.end(), sizes.begin());
  return CeilDiv(windows, 4);
}

// Even steps from one random phase, which is limited so that the end windows have legal sizes too.
uint64_t PseudoRandomCuts(int64_t length, const Philox& stream, std::span<int64_t> cuts) {
  const int64_t windows = std::ssize(cuts) - 1, smallest = length / windows;
  const double step = static_cast<double>(length) / windows;
  const double limit =
      std::min((smallest + 2) / step - 1, (length + 1 - smallest) / step - (windows - 1));
  const Philox::Block words = stream.BlockAt(0);
  const double phase = UnitDouble(words[0], words[1]) * limit;
  cuts[0] = 0;
  for (int64_t i = 1; i < windows; ++i) {
    const auto cut = static_cast<int64_t>(std::ceil(step * (i + phase))) - 1;
    // Rounding must not leave a window empty.
    cuts[i] = std::clamp(cut, cuts[i - 1] + 1, length - (windows - i));
  }
  cuts[windows] = length;
  return 1;
}

class FractionalPool final : public Kernel {
 public:
  enum Reduction { kMax, kAverage };

  FractionalPool(const Attrs& attrs, Reduction reduction)
      : reduction_(reduction),
        ratios_(attrs.Floats("pooling_ratio")),
        cut_(attrs.Bool("pseudo_random") ? PseudoRandomCuts : ShuffledCuts),
        overlap_(attrs.Bool("overlapping") ? 1 : 0) {
    TR_REQUIRE(ratios_.size() == 4, "pooling_ratio must have 4 items, not {}", ratios_.size());
    for (float ratio : ratios_) TR_REQUIRE(ratio >= 1, "the pooling ratio {} is below 1", ratio);
    const uint64_t seed = attrs.Int("seed"), seed2 = attrs.Int("seed2");
    if (seed != 0 || seed2 != 0) {
      fixed_stream_ = Philox{seed, 0, seed2};
    } else if (attrs.Bool("deterministic")) {
      fixed_stream_ = FreshStream();
    }
  }

  void InferShapes(ShapeContext& c) const override {
    Shape shape = WithRank(c.shape(0), 4, "value");
    for (int axis = 0; axis < 4; ++axis) {
      const int64_t length = shape[axis];
      if (length == kUnknownDim) continue;
      // The division is in float32, as in TensorFlow.
      const float windows = std::floor(static_cast<float>(length) / ratios_[axis]);
      shape.Set(axis,
                windows < static_cast<float>(length) ? static_cast<int64_t>(windows) : length);
    }
    c.set_shape(0, shape);
    for (int axis : {1, 2}) c.set_shape(axis, {AddDims(shape[axis], 1)});
  }

  void Run(RunContext& c) const override {
    TR_CHECK(ratios_[0] == 1 && ratios_[3] == 1, kUnimplemented,
             "the ratios of batch and channels must be 1, not {} and {}", ratios_[0], ratios_[3]);
    TR_REQUIRE(!fixed_stream_ || c.attrs().Bool("deterministic"),
               "seed and seed2 must be 0 unless deterministic is true");
    TR_REQUIRE(c.output(0).size() > 0, "the shape {} is too small for the pooling ratios {} and {}",
               c.shape(0), ratios_[1], ratios_[2]);
    Philox stream = fixed_stream_ ? *fixed_stream_ : FreshStream();
    for (int axis : {1, 2}) {
      stream = stream.Advanced(cut_(c.shape(0)[axis], stream, c.output(axis).span<int64_t>()));
    }
    Dispatch<kIndexTypes | DType::kFloat32 | DType::kFloat64>(c.dtype(0),
                                                              [&]<class T>() { Pool<T>(c); });
  }

 private:
  template <class T>
  void Pool(RunContext& c) const {
    const Tensor& input = c.input(0);
    Tensor& output = c.output(0);
    const int64_t height = input.dim(1), width = input.dim(2), depth = input.dim(3);
    const int64_t rows = output.dim(1), columns = output.dim(2);
    const int64_t* row_cuts = c.output(1).data<int64_t>();
    const int64_t* column_cuts = c.output(2).data<int64_t>();
    const auto pool_row = [&](const T* image, int64_t top, int64_t bottom, T* to) {
      for (int64_t column = 0; column < columns; ++column, to += depth) {
        const int64_t left = column_cuts[column];
        const int64_t right = std::min(column_cuts[column + 1] + overlap_, width);
        std::fill_n(to, depth, reduction_ == kMax ? std::numeric_limits<T>::lowest() : T{0});
        for (int64_t y = top; y < bottom; ++y) {
          Accumulate(image + (y * width + left) * depth, right - left, depth, to);
        }
        if (reduction_ == kMax) continue;
        const auto count = static_cast<T>((bottom - top) * (right - left));
        for (int64_t k = 0; k < depth; ++k) to[k] /= count;
      }
    };
    const int64_t count = input.dim(0) * rows;
    ParallelFor(count, static_cast<double>(input.size()) / count, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t* cuts = row_cuts + i % rows;
        pool_row(input.data<T>() + i / rows * height * width * depth, cuts[0],
                 std::min(cuts[1] + overlap_, height), output.data<T>() + i * columns * depth);
      }
    });
  }

  template <class T>
  void Accumulate(const T* from, int64_t pixels, int64_t depth, T* __restrict to) const {
    for (int64_t i = 0; i < pixels; ++i, from += depth) {
      if (reduction_ == kMax) {
        for (int64_t k = 0; k < depth; ++k) to[k] = to[k] < from[k] ? from[k] : to[k];
      } else {
        for (int64_t k = 0; k < depth; ++k) to[k] += from[k];
      }
    }
  }

  Reduction reduction_;
  std::vector<float> ratios_;
  decltype(&ShuffledCuts) cut_;
  int64_t overlap_;
  // If there is one, every call makes the same cuts.
  std::optional<Philox> fixed_stream_;
};

constexpr std::string_view kSignature =
    "(value: T) -> (output: T, row_pooling_sequence: int64, col_pooling_sequence: int64)";
constexpr std::string_view kAttrs =
    "pooling_ratio: list(float) >= 4, pseudo_random = false, overlapping = false, "
    "deterministic = false, seed = 0, seed2 = 0, T: {index, float32, float64}";

}  // namespace

OpTable FractionalPoolOps() {
  static constexpr OpDef kOps[] = {
      {"FractionalMaxPool", kSignature, kAttrs, Make<FractionalPool, FractionalPool::kMax>},
      {"FractionalAvgPool", kSignature, kAttrs, Make<FractionalPool, FractionalPool::kAverage>},
  };
  return kOps;
}

}  // namespace tailrace
