// The vector kernels against naive loops, on every instruction set and at two thread counts.

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cmath>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

#include "base/parallel.h"
#include "simd/convolution.h"
#include "simd/density_limit.h"
#include "simd/gemm.h"

namespace tailrace::simd {
namespace {

// So that zeros are skipped, or not, whatever the machine's timings.
class FixedDensityLimit final : public testing::Environment {
  void SetUp() override { SetDensityLimit(0.75); }
};
const testing::Environment* const kFixedLimit =
    testing::AddGlobalTestEnvironment(new FixedDensityLimit);

class Random {
 public:
  explicit Random(int seed) : engine_(seed) {}
  // Both ends are included.
  int64_t Between(int64_t low, int64_t high) { return low + engine_() % (high - low + 1); }
  bool OneIn(int count) { return Between(1, count) == 1; }
  int64_t Pick(std::initializer_list<int64_t> values) {
    return values.begin()[Between(0, values.size() - 1)];
  }
  float Value() { return (engine_() >> 8) * 0x1p-23f - 1; }

 private:
  std::mt19937 engine_;
};

// Random floats that end where an inaccessible page begins.
class Guarded {
 public:
  Guarded(int64_t count, Random& random)
      : count_(count), usable_(RoundUp(count * sizeof(float), kPage)) {
    mapping_ = static_cast<char*>(
        mmap(nullptr, usable_ + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(mapping_ + usable_, kPage, PROT_NONE);
    data = reinterpret_cast<float*>(mapping_ + usable_) - count;
    for (int64_t i = 0; i < count; ++i) data[i] = random.Value();
  }
  Guarded(const Guarded&) = delete;
  ~Guarded() { munmap(mapping_, usable_ + kPage); }

  void AddNanAndInfinities(Random& random) const {
    if (count_ == 0) return;
    for (float value : {NAN, INFINITY, -INFINITY}) data[random.Between(0, count_ - 1)] = value;
  }

  // As a ReLU leaves them.
  void ZeroNegatives() const {
    for (int64_t i = 0; i < count_; ++i) data[i] = std::max(data[i], 0.0f);
  }

  float* data;

 private:
  static constexpr int64_t kPage = 64 << 10;
  int64_t count_;
  int64_t usable_;
  char* mapping_;
};

struct RandomEpilogue {
  RandomEpilogue(int64_t channels, int64_t size, Random& random)
      : scale(channels, random), bias(channels, random), residual(size, random) {
    value = {random.OneIn(3) ? scale.data : nullptr,
             random.OneIn(2) ? bias.data : nullptr,
             random.OneIn(2) ? residual.data : nullptr,
             {static_cast<ActivationKind>(random.Between(0, 3)), 0.25f}};
  }

  float Apply(double x, int64_t channel, int64_t element) const {
    if (value.scale) x *= value.scale[channel];
    if (value.bias) x += value.bias[channel];
    if (value.residual) x += value.residual[element];
    const ActivationKind kind = value.activation.kind;
    if (kind == ActivationKind::kLeakyRelu) return x < 0 ? 0.25 * x : x;
    if (kind != ActivationKind::kNone && x < 0) return 0;
    return kind == ActivationKind::kRelu6 && x > 6 ? 6 : x;
  }

  Guarded scale, bias, residual;
  Epilogue value;
};

// Marks elements of an output that must be left alone.
constexpr float kUntouched = 12345;

void ExpectEverywhere(const std::vector<float>& expected, int64_t depth, Random& random,
                      FunctionRef<void(float* output)> run) {
  const double tolerance = 4e-6 * std::sqrt(depth + 1.0) + 4e-8 * depth;
  const int64_t size = expected.size();
  const Guarded serial(size, random), threaded(size, random);
  for (Isa isa : SupportedIsas()) {
    LimitIsa(isa);
    for (int threads : {1, 3}) {
      const ScopedThreadCount scope(threads);
      float* output = threads == 1 ? serial.data : threaded.data;
      std::fill_n(output, size, kUntouched);
      run(output);
    }
    const float* wanted = expected.data();
    for (int64_t i = 0; i < size; ++i) {
      const float got = serial.data[i], want = wanted[i];
      const bool both_nan = got != got && want != want;
      if ((both_nan || got == want || std::abs(got - want) <= tolerance) &&
          (threaded.data[i] == got || (both_nan && std::isnan(threaded.data[i])))) {
        continue;
      }
      ADD_FAILURE() << ToString(isa) << ": element " << i << " is " << got << " ("
                    << threaded.data[i] << " with threads), not " << want;
      break;
    }
  }
}

// Gives a matrix row-major, column-major or sparse strides. Returns how many floats it spans.
int64_t LayOut(int64_t rows, int64_t columns, int64_t& row_stride, int64_t& column_stride,
               Random& random) {
  const int64_t step = random.OneIn(8) ? 2 : 1, gap = random.Pick({0, 0, 3});
  const bool is_transposed = random.OneIn(3);
  row_stride = is_transposed ? step : columns * step + gap;
  column_stride = is_transposed ? rows * step + gap : step;
  return rows * columns == 0 ? 0 : (rows - 1) * row_stride + (columns - 1) * column_stride + 1;
}

void CheckGemm(int64_t m, int64_t n, int64_t k, Random& random) {
  GemmShape shape = {.m = m, .n = n, .k = k, .c_row_stride = n + random.Pick({0, 0, 5})};
  const int64_t a_size = LayOut(m, k, shape.a_row_stride, shape.a_column_stride, random);
  const int64_t b_size = LayOut(k, n, shape.b_row_stride, shape.b_column_stride, random);
  const int64_t c_size = (m - 1) * shape.c_row_stride + n;
  const int64_t items = m * n * k < 200'000 ? random.Pick({1, 1, 2, 5}) : 1;
  if (items > 1) shape.batch = {{items, a_size, b_size, c_size, n}};
  const Guarded a(items * a_size, random), b(items * b_size, random);
  if (random.OneIn(2)) a.ZeroNegatives();
  if (random.OneIn(3)) (random.OneIn(2) ? a : b).AddNanAndInfinities(random);
  const RandomEpilogue epilogue(items * n, items * c_size, random);

  std::vector<float> expected(items * c_size, kUntouched);
  for (int64_t item = 0; item < items; ++item) {
    for (int64_t i = 0; i < m; ++i) {
      for (int64_t j = 0; j < n; ++j) {
        const float* row = a.data + item * a_size + i * shape.a_row_stride;
        const float* column = b.data + item * b_size + j * shape.b_column_stride;
        double sum = 0;
        for (int64_t p = 0; p < k; ++p) {
          sum += 1.0 * row[p * shape.a_column_stride] * column[p * shape.b_row_stride];
        }
        const int64_t element = item * c_size + i * shape.c_row_stride + j;
        expected[element] = epilogue.Apply(sum, item * n + j, element);
      }
    }
  }
  for (bool packs : {false, true}) {
    SCOPED_TRACE(Format("{} of {}x{}x{}, packed: {}", items, m, n, k, packs));
    ExpectEverywhere(expected, k, random, [&](float* c) {
      std::optional<PackedMatrices> packed;
      if (packs) packed.emplace(shape, b.data, epilogue.value.scale);
      Gemm(shape, {a.data, b.data, c, packs ? &*packed : nullptr, nullptr, epilogue.value});
    });
  }
}

TEST(Gemm, MatchesNaiveLoopsOnSmallShapes) {
  Random random(1);
  for (int i = 0; i < 400; ++i) {
    CheckGemm(random.Between(1, 20), random.Between(1, 70), random.Between(0, 40), random);
  }
}

TEST(Gemm, MatchesNaiveLoopsAcrossBlocks) {
  Random random(2);
  for (int i = 0; i < 8; ++i) {
    CheckGemm(random.Between(1, 3), random.Between(200, 700), random.Between(100, 600), random);
    CheckGemm(random.Between(200, 700), random.Between(1, 3), random.Between(100, 600), random);
    CheckGemm(random.Between(250, 600), random.Between(4, 50), random.Between(1, 40), random);
    CheckGemm(random.Between(4, 30), random.Between(130, 200), random.Between(500, 600), random);
    CheckGemm(random.Between(80, 100), random.Between(4, 20), random.Between(900, 1200), random);
    CheckGemm(random.Between(7, 20), random.Between(600, 1200), random.Between(1, 30), random);
  }
}

// Half of these skip zeros. A zero times an infinite weight must still be NaN.
TEST(Gemm, MatchesNaiveLoopsOnEveryGroupOfPanels) {
  Random random(6);
  for (int i = 0; i < 80; ++i) {
    CheckGemm(random.Between(12, 40), random.Between(32, 260), random.Between(32, 200), random);
  }
}

TEST(Gemm, ARowsResultDoesNotDependOnTheZerosOfOtherRows) {
  Random random(7);
  const GemmShape shape = {
      .m = 40, .n = 200, .k = 700, .a_row_stride = 700, .b_row_stride = 200, .c_row_stride = 200};
  const Guarded b(shape.k * shape.n, random), bias(shape.n, random);
  for (Isa isa : SupportedIsas()) {
    LimitIsa(isa);
    const PackedMatrices packed(shape, b.data, nullptr);
    const Guarded dense(shape.m * shape.k, random), sparse(shape.m * shape.k, random);
    sparse.ZeroNegatives();
    std::copy_n(sparse.data, shape.k, dense.data);
    const auto first_row = [&](const Guarded& a) {
      std::vector<float> c(shape.m * shape.n);
      Gemm(shape, {a.data, nullptr, c.data(), &packed, nullptr, {.bias = bias.data}});
      c.resize(shape.n);
      return c;
    };
    EXPECT_EQ(first_row(dense), first_row(sparse)) << ToString(isa);
  }
}

ConvAxis RandomAxis(int64_t size, int64_t stride, int64_t dilation, int64_t most_outputs,
                    Random& random) {
  ConvAxis axis = {0, size, stride, dilation, 0, random.Between(1, most_outputs)};
  const int64_t most_padding = random.OneIn(6) ? size + 1 : size / 2;
  axis.pad = random.Between(random.OneIn(6) ? -2 : 0, most_padding);
  axis.input =
      std::max<int64_t>(1, axis.reach() - axis.pad - random.Between(1 - stride, most_padding));
  return axis;
}

double NaiveSum(const ConvShape& shape, const float* input, const float* filter, int64_t pixel,
                int64_t channel) {
  const auto& [z, y, x] = shape.axes;
  const int64_t depth = shape.channels / shape.groups, ox = pixel % x.output;
  const int64_t oy = pixel / x.output % y.output, oz = pixel / x.output / y.output % z.output;
  input += pixel / shape.output_pixels() * shape.input_pixels() * shape.channels +
           channel / (shape.filters / shape.groups) * depth;
  double sum = 0;
  for (int64_t tap = 0, taps = shape.taps(); tap < taps; ++tap) {
    const int64_t iz = oz * z.stride - z.pad + tap / x.size / y.size * z.dilation;
    const int64_t iy = oy * y.stride - y.pad + tap / x.size % y.size * y.dilation;
    const int64_t ix = ox * x.stride - x.pad + tap % x.size * x.dilation;
    if (iz < 0 || iz >= z.input || iy < 0 || iy >= y.input || ix < 0 || ix >= x.input) continue;
    const float* values = input + ((iz * y.input + iy) * x.input + ix) * shape.channels;
    for (int64_t c = 0; c < depth; ++c) {
      sum += 1.0 * values[c] * filter[(tap * depth + c) * shape.filters + channel];
    }
  }
  return sum;
}

// With no method, the filter is not packed.
void CheckConvolution(const ConvShape& shape,
                      std::initializer_list<std::optional<ConvMethod>> methods,
                      bool has_special_values, Random& random) {
  const int64_t depth = shape.taps() * shape.channels / shape.groups;
  const int64_t size = shape.batch * shape.output_pixels() * shape.filters;
  const Guarded input(shape.batch * shape.input_pixels() * shape.channels, random);
  const Guarded filter(depth * shape.filters, random);
  if (random.OneIn(2)) input.ZeroNegatives();
  if (has_special_values) input.AddNanAndInfinities(random);
  const RandomEpilogue epilogue(shape.filters, size, random);
  std::vector<float> expected(size);
  for (int64_t i = 0; i < size; ++i) {
    const int64_t channel = i % shape.filters;
    expected[i] = epilogue.Apply(
        NaiveSum(shape, input.data, filter.data, i / shape.filters, channel), channel, i);
  }
  for (const std::optional<ConvMethod>& method : methods) {
    SCOPED_TRACE(Format("{}x{}x{} to {}x{}x{}, {} taps, {} groups, method {}", shape.y().input,
                        shape.x().input, shape.channels, shape.y().output, shape.x().output,
                        shape.filters, shape.taps(), shape.groups,
                        method ? static_cast<int>(*method) : -1));
    ExpectEverywhere(expected, depth, random, [&](float* output) {
      std::optional<PackedFilter> packed;
      if (method) packed = PackFilter(shape, *method, filter.data, epilogue.value.scale);
      Convolve(shape,
               {input.data, filter.data, output, method ? &*packed : nullptr, epilogue.value});
    });
  }
}

TEST(Convolution, MatchesNaiveLoops) {
  Random random(3);
  for (int i = 0; i < 250; ++i) {
    ConvShape shape = {.batch = random.Between(1, 2), .groups = random.Pick({1, 1, 1, 2, 3})};
    const bool is_deep = random.OneIn(8), is_3d = random.OneIn(5);
    shape.channels = shape.groups * (is_deep ? random.Between(100, 300) : random.Between(1, 9));
    shape.filters = shape.groups * random.Between(1, is_deep || is_3d ? 10 : 36);
    for (int axis = is_3d ? 0 : 1; axis < 3; ++axis) {
      shape.axes[axis] =
          RandomAxis(random.Pick({1, 1, 2, 3, 3}), random.Pick({1, 1, 2, 5}),
                     random.Pick({1, 1, 1, 2, 7}), is_deep || is_3d ? 4 : 12, random);
    }
    CheckConvolution(shape, {std::nullopt, ConvMethod::kGemm}, random.OneIn(3), random);
  }
}

TEST(Convolution, WideLayersMatchNaiveLoops) {
  Random random(8);
  for (int i = 0; i < 24; ++i) {
    ConvShape shape = {.channels = random.Between(10, 90), .filters = random.Between(64, 120)};
    for (int axis : {1, 2}) {
      shape.axes[axis] =
          RandomAxis(random.Pick({1, 3}), random.Pick({1, 2}), random.Pick({1, 2}), 7, random);
    }
    CheckConvolution(shape, {std::nullopt, ConvMethod::kGemm}, random.OneIn(3), random);
  }
}

TEST(Convolution, DepthwiseMatchesNaiveLoops) {
  Random random(4);
  for (int i = 0; i < 200; ++i) {
    const int64_t channels = random.OneIn(8) ? random.Between(128, 200) : random.Between(2, 40);
    ConvShape shape = {.batch = random.Between(1, 2), .channels = channels, .groups = channels};
    shape.filters = channels * (channels < 10 ? random.Between(1, 4) : 1);
    for (int axis : {1, 2}) {
      shape.axes[axis] =
          RandomAxis(random.Pick({2, 3, 3, 3, 5, 5, 7}), random.Pick({1, 1, 1, 2, 2, 3}),
                     random.OneIn(8) ? 2 : 1, axis == 1 ? 5 : 22, random);
    }
    CheckConvolution(shape, {std::nullopt}, random.OneIn(3), random);
  }
}

TEST(Convolution, FewChannelsOrFiltersMatchNaiveLoops) {
  Random random(7);
  for (int i = 0; i < 60; ++i) {
    const bool is_depthwise = i % 2 == 0;
    ConvShape shape = {.channels = is_depthwise ? random.Between(1, 7) : random.Between(30, 50)};
    shape.groups = is_depthwise ? shape.channels : 1;
    shape.filters = is_depthwise ? shape.channels : random.Between(1, 3);
    for (int axis : {1, 2}) {
      shape.axes[axis] =
          RandomAxis(random.Between(2, 6), 1, random.Pick({1, 1, 2}), axis == 1 ? 4 : 120, random);
    }
    CheckConvolution(shape, {std::nullopt, ConvMethod::kGemm}, random.OneIn(3), random);
  }
}

TEST(Convolution, WinogradMatchesNaiveLoops) {
  Random random(5);
  for (int i = 0; i < 40; ++i) {
    const bool is_large = i % 8 == 0;
    ConvShape shape = {.batch = random.Between(1, 2),
                       .channels = random.Between(1, 40),
                       .filters = random.Between(1, is_large ? 6 : 40)};
    for (int axis : {1, 2}) shape.axes[axis] = RandomAxis(3, 1, 1, is_large ? 90 : 12, random);
    CheckConvolution(shape, {ConvMethod::kWinograd2, ConvMethod::kWinograd4}, false, random);
  }
}

// Inf and NaN must reach exactly the outputs that they do in the loops.
TEST(Convolution, WinogradOnLinesMatchesNaiveLoops) {
  Random random(9);
  for (int i = 0; i < 80; ++i) {
    const bool is_long = i % 8 == 0;
    ConvShape shape = {.batch = random.Between(1, 3),
                       .channels = random.Between(1, 70),
                       .filters = random.Between(1, is_long ? 20 : 70)};
    shape.axes[1].input = shape.axes[1].output = is_long ? 1 : random.Between(1, 3);
    shape.axes[2] = RandomAxis(random.Between(1, 18), 1, 1, is_long ? 1500 : 30, random);
    CheckConvolution(shape, {ConvMethod::kWinogradLines}, random.OneIn(3), random);
  }
}

TEST(Convolution, WinogradOnLinesIsChosenOnlyWhereItApplies) {
  const ConvAxis x = {.input = 1000, .size = 12, .output = 989};
  const auto choose = [](const ConvAxis& y, const ConvAxis& x, bool allow_winograd = true) {
    return ChooseConvMethod({1, {ConvAxis(), y, x}, 64, 64}, allow_winograd);
  };
  EXPECT_EQ(choose({}, x), ConvMethod::kWinogradLines);
  EXPECT_EQ(choose({.input = 5, .output = 5}, x), ConvMethod::kWinogradLines);
  EXPECT_EQ(choose({}, x, false), ConvMethod::kGemm);
  EXPECT_EQ(choose({.pad = 1, .output = 2}, x), ConvMethod::kGemm);
  EXPECT_EQ(choose({.output = 2}, x), ConvMethod::kGemm);
  EXPECT_EQ(choose({.input = 2, .size = 2}, x), ConvMethod::kGemm);
  EXPECT_EQ(choose({.input = 4, .stride = 2, .output = 2}, x), ConvMethod::kGemm);
  EXPECT_EQ(choose({}, {.input = 1000, .size = 12, .stride = 2, .output = 495}), ConvMethod::kGemm);
  EXPECT_EQ(choose({}, {.input = 999, .size = 12, .dilation = 2, .output = 977}),
            ConvMethod::kGemm);
  EXPECT_EQ(choose({}, {.input = 1000, .size = 1, .output = 1000}), ConvMethod::kGemm);
}

TEST(Convolution, WinogradSpreadsANanOverOneTileAtMost) {
  constexpr int64_t kSide = 12, kChannels = 8, kSize = kSide * kSide * kChannels;
  Random random(6);
  const ConvAxis axis = {kSide, 3, 1, 1, 1, kSide};
  const ConvShape shape = {1, {ConvAxis(), axis, axis}, kChannels, kChannels};
  const Guarded input(kSize, random), filter(9 * kChannels * kChannels, random),
      output(kSize, random);
  input.data[(5 * kSide + 5) * kChannels] = NAN;
  for (Isa isa : SupportedIsas()) {
    LimitIsa(isa);
    const PackedFilter packed = PackFilter(shape, ConvMethod::kWinograd4, filter.data, nullptr);
    Convolve(shape,
             {input.data, nullptr, output.data, &packed, {.activation = {ActivationKind::kRelu}}});
    for (int64_t i = 0; i < kSize; ++i) {
      const int64_t y = i / kChannels / kSide, x = i / kChannels % kSide;
      const bool is_reached = std::abs(y - 5) <= 1 && std::abs(x - 5) <= 1;
      const bool is_in_tile = y / 4 == 1 && x / 4 == 1;
      ASSERT_TRUE(std::isnan(output.data[i]) ? is_in_tile : !is_reached) << y << ", " << x;
    }
  }
}

}  // namespace
}  // namespace tailrace::simd
