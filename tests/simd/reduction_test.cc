// Reductions, normalisations and pooling against naive versions, on random shapes.

#include <algorithm>
#include <cfloat>

#include "each_isa.h"
#include "kernels/math/cast.h"
#include "kernels/nn/window.h"

namespace tailrace::test {
namespace {

class Reductions : public OnEachIsa {
 protected:
  Shape Matrix() {
    const int64_t columns = Between(0, 3) ? Between(1, 70) : Between(1, 3000);
    return {Between(1, std::min<int64_t>(40, 20'000 / columns)), columns};
  }
};
TR_TEST_ON_EACH_ISA(Reductions);

Tensor FromDoubles(const Shape& shape, const std::vector<double>& values) {
  return CastTensor(Tensor::Of<double>(shape, values), DType::kFloat32);
}

TEST_P(Reductions, ReduceAnyAxesAlikeOnAnyThreadCount) {
  struct Case {
    const char* op;
    double identity;
    double (*combine)(double, double);
  };
  const Case cases[] = {
      {"Sum", 0, [](double a, double b) { return a + b; }},
      {"Mean", 0, [](double a, double b) { return a + b; }},
      {"Prod", 1, [](double a, double b) { return a * b; }},
      {"Max", -HUGE_VAL, [](double a, double b) { return b != b ? b : std::max(a, b); }},
      {"Min", HUGE_VAL, [](double a, double b) { return b != b ? b : std::min(a, b); }},
  };
  for (int trial = 0; trial < 200; ++trial) {
    const auto& [op, identity, combine] = cases[trial % 5];
    Shape shape;
    for (int64_t rank = Between(1, 5); shape.rank() < rank;) {
      constexpr int64_t kLimits[] = {4, 20, 700, 20'000};
      const int64_t room = 20'000 / shape.num_elements();
      shape.Insert(Between(0, shape.rank()), Between(1, std::min(kLimits[Between(0, 3)], room)));
    }
    Shape kept = shape;
    std::vector<int32_t> axes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (Between(0, 1)) axes.push_back(axis), kept.Set(axis, 1);
    }
    Tensor x = Floats(shape, 0.01f, trial % 3 == 0);
    for (float& value : x.span<float>()) value += identity == 1;
    std::vector<double> want(kept.num_elements(), identity);
    const double scale = op == cases[1].op ? static_cast<double>(want.size()) / x.size() : 1;
    for (int64_t i = 0; i < x.size(); ++i) {
      double& total = want[BroadcastOffset(kept, shape, i)];
      total = combine(total, x.data<float>()[i] * scale);
    }
    const auto reduce = [&, op = op](int threads, DType dtype) {
      const ScopedThreadCount scope(threads);
      return RunOp(op, {CastTensor(x, dtype), Tensor::Vector<int32_t>(axes)},
                   {{"keep_dims", true}})[0];
    };
    SCOPED_TRACE(Format("{} of {} to {}", op, shape, kept));
    ASSERT_TRUE(IsClose(reduce(1, DType::kFloat32), FromDoubles(kept, want), 2e-5));
    ASSERT_TRUE(IsClose(reduce(3, DType::kFloat32), reduce(1, DType::kFloat32), 0));
    ASSERT_TRUE(IsClose(reduce(2, DType::kFloat64), Tensor::Of<double>(kept, want), 1e-12));
  }
}

TEST_P(Reductions, ArgMaxAndArgMinFindTheFirstExtreme) {
  for (int trial = 0; trial < 80; ++trial) {
    Tensor x = Floats(Matrix(), 20, true);
    for (float& value : x.span<float>()) value = std::round(value);
    const int32_t axis = trial % 2;
    const float sign = trial % 4 < 2 ? 1 : -1;
    std::vector<int64_t> want(x.dim(1 - axis));
    std::vector<float> best(want.size(), -FLT_MAX);
    for (int64_t i = 0; i < x.size(); ++i) {
      const int64_t index[] = {i / x.dim(1), i % x.dim(1)};
      const float value = sign * x.data<float>()[i];
      if (value > best[index[1 - axis]])
        best[index[1 - axis]] = value, want[index[1 - axis]] = index[axis];
    }
    ASSERT_EQ(Values<int64_t>(RunOp(sign > 0 ? "ArgMax" : "ArgMin", {x, Tensor::Scalar(axis)})[0]),
              want);
  }
}

TEST_P(Reductions, Softmax) {
  for (int trial = 0; trial < 60; ++trial) {
    const Tensor x = Floats(Matrix(), trial % 2 ? 3 : 200, true);
    std::vector<double> plain, logs;
    for (int64_t r = 0; r < x.dim(0); ++r) {
      const std::vector<float> row = Values<float>(x.Row(r));
      const double largest = *std::max_element(row.begin(), row.end());
      double sum = 0;
      for (float value : row) sum += std::exp(value - largest);
      for (float value : row) {
        plain.push_back(std::exp(value - largest) / sum);
        logs.push_back(value - largest - std::log(sum));
      }
    }
    ASSERT_TRUE(IsClose(RunOp("Softmax", {x})[0], FromDoubles(x.shape(), plain), 1e-6));
    ASSERT_TRUE(IsClose(RunOp("LogSoftmax", {x})[0], FromDoubles(x.shape(), logs), 1e-6));
  }
}

TEST_P(Reductions, LayerNorm) {
  for (int trial = 0; trial < 60; ++trial) {
    Tensor x = Floats(Matrix(), 2, true);
    for (float& value : x.span<float>()) value += 5;
    const int64_t width = x.dim(1);
    const Tensor gamma = Floats({width}), beta = Floats({1, 1, width});
    std::vector<double> want;
    for (int64_t r = 0; r < x.dim(0); ++r) {
      const std::vector<float> row = Values<float>(x.Row(r));
      double mean = 0, variance = 0;
      for (double value : row) mean += value / width;
      for (double value : row) variance += (value - mean) * (value - mean) / width;
      for (int64_t i = 0; i < width; ++i) {
        want.push_back((row[i] - mean) / std::sqrt(variance + 0.01) * gamma.data<float>()[i] +
                       beta.data<float>()[i]);
      }
    }
    const std::vector<Attr> attrs = {{"epsilon", 0.01f}};
    ASSERT_TRUE(
        IsClose(RunOp("_LayerNorm", {x, gamma, beta}, attrs)[0], FromDoubles(x.shape(), want)));
    ASSERT_EQ(ErrorOf([&] {
                RunOp("_LayerNorm", {x, Floats({width + 1}), beta}, attrs);
              }).code(),
              Code::kInvalidArgument);
  }
}

TEST_P(Reductions, BatchNormInEitherFormat) {
  for (int trial = 0; trial < 30; ++trial) {
    const int64_t channels = Between(1, 70);
    const Tensor x = Floats({Between(1, 3), Between(1, 12), Between(1, 12), channels}, 2, true);
    const Tensor scale = Floats({channels}), offset = Floats({channels}), mean = Floats({channels});
    const Tensor variance = Floats({channels});
    std::vector<double> values;
    for (int64_t i = 0; i < x.size(); ++i) {
      const auto of = [&](const Tensor& tensor) -> double {
        return tensor.data<float>()[i % tensor.size()];
      };
      values.push_back((of(x) - of(mean)) / std::sqrt(of(variance) + 2) * of(scale) + of(offset));
    }
    const auto normalize = [&](const Tensor& input, const std::string& format) {
      return RunOp("FusedBatchNormV3", {input, scale, offset, mean, variance},
                   {{"epsilon", 2.0f}, {"is_training", false}, {"data_format", format}})[0];
    };
    const Tensor want = FromDoubles(x.shape(), values);
    ASSERT_TRUE(IsClose(normalize(x, "NHWC"), want));
    ASSERT_TRUE(IsClose(normalize(ToChannelsFirst(x), "NCHW"), ToChannelsFirst(want)));
  }
}

// The maximum passes over NaN, as TensorFlow's does.
Tensor NaivePool(const Tensor& x, const WindowAxis& height, const WindowAxis& width, bool is_max) {
  const Shape shape = {x.dim(0), height.output, width.output, x.dim(3)};
  std::vector<double> values(shape.num_elements());
  for (int64_t i = 0; i < values.size(); ++i) {
    const int64_t pixel = i / shape[3], row = pixel / shape[2];
    double sum = 0, largest = -FLT_MAX, count = 0;
    for (int64_t tap = 0; tap < height.size * width.size; ++tap) {
      const int64_t v = height.Start(row % shape[1]) + tap / width.size;
      const int64_t u = width.Start(pixel % shape[2]) + tap % width.size;
      if (v < 0 || v >= height.input || u < 0 || u >= width.input) continue;
      const double value =
          x.data<float>()[((row / shape[1] * x.dim(1) + v) * x.dim(2) + u) * shape[3] +
                          i % shape[3]];
      sum += value, largest = std::max(largest, value), ++count;
    }
    values[i] = is_max ? largest : sum / count;
  }
  return FromDoubles(shape, values);
}

TEST_P(Reductions, PoolingInEitherFormat) {
  for (int trial = 0; trial < 60; ++trial) {
    const bool is_max = trial % 2 == 0;
    const std::string padding = Between(0, 1) ? "SAME" : "VALID";
    const auto any_axis = [&] {
      return SlideWindow({.input = Between(4, 11), .size = Between(1, 4), .stride = Between(1, 3)},
                         ParsePadding(padding));
    };
    const WindowAxis height = any_axis(), width = any_axis();
    const Tensor x = Floats({Between(1, 2), height.input, width.input, Between(1, 90)}, 1, true);
    const auto pool = [&](const Tensor& input, const std::string& format) {
      const auto list = [&](int64_t y, int64_t z) {
        return format == "NHWC" ? std::vector<int64_t>{1, y, z, 1}
                                : std::vector<int64_t>{1, 1, y, z};
      };
      return RunOp(is_max ? "MaxPool" : "AvgPool", {input},
                   {{"ksize", list(height.size, width.size)},
                    {"strides", list(height.stride, width.stride)},
                    {"padding", padding},
                    {"data_format", format}})[0];
    };
    const Tensor want = NaivePool(x, height, width, is_max);
    ASSERT_TRUE(IsClose(pool(x, "NHWC"), want, 1e-6));
    ASSERT_TRUE(IsClose(pool(ToChannelsFirst(x), "NCHW"), ToChannelsFirst(want), 1e-6));
  }
}

}  // namespace
}  // namespace tailrace::test
