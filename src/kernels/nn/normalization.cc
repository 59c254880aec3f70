// Batch, layer and local response normalisation.

#include <algorithm>
#include <cmath>

#include "base/memory.h"
#include "kernels/math/elementwise.h"
#include "kernels/reduce/reduce.h"
#include "simd/normalize.h"

namespace tailrace {
namespace {

class FusedBatchNorm final : public Kernel {
 public:
  explicit FusedBatchNorm(const Attrs& attrs)
      : epsilon_(attrs.Float("epsilon")),
        update_rate_(attrs.Float("exponential_avg_factor")),
        is_training_(attrs.Bool("is_training")),
        channel_axis_(attrs.String("data_format")[1] == 'C' ? 1 : -1) {
    if (attrs.Has("U") && attrs.Type("U") != DType::kFloat32) {
      FailUnsupportedDType(attrs.Type("U"), DType::kFloat32);
    }
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape& x = c.shape(kX);
    TR_REQUIRE(!x.has_rank() || x.rank() == 4 || x.rank() == 5,
               "x must have rank 4 or 5, but has shape {}", x);
    constexpr std::string_view kNames[] = {"x", "scale", "offset", "mean", "variance"};
    int64_t channels = x[channel_axis_];
    for (int i : {kScale, kOffset, kMean, kVariance}) {
      const int64_t size = WithRank(c.shape(i), 1, kNames[i])[0];
      if (i >= kMean && !ReadsEstimates()) continue;
      TR_REQUIRE(size == channels || size < 0 || channels < 0,
                 "{} has {} values, but there are {} channels", kNames[i], size, channels);
      channels = std::max(channels, size);
    }
    c.set_shape(0, Shape(x).Set(channel_axis_, channels));
    for (int i = 1; i < c.num_outputs(); ++i) c.set_shape(i, i < 5 ? Shape{channels} : Shape());
  }

  void Run(RunContext& c) const override {
    const Tensor& x = c.input(kX);
    const int64_t channels = x.dim(channel_axis_);
    Shape per_channel = {channels};
    while (channel_axis_ == 1 && per_channel.rank() < x.rank() - 1) per_channel.Append(1);

    // The reserved outputs hold the statistics that were used, as the gradient expects.
    Tensor mean = c.output(3).Reshaped(per_channel), variance = c.output(4).Reshaped(per_channel);
    if (is_training_) {
      Measure(Widened(x), mean, variance);
      UpdateEstimates(c, mean.data<float>(), variance.data<float>());
    } else {
      for (int i : {1, 3}) CastInto(c.input(kMean), c.output(i));
      for (int i : {2, 4}) CastInto(c.input(kVariance), c.output(i));
    }
    if (c.num_outputs() > 5) *c.output(5).data<float>() = 0;

    Tensor scale(DType::kFloat32, per_channel);
    for (int64_t i = 0; i < channels; ++i) {
      scale.data<float>()[i] =
          c.input(kScale).data<float>()[i] / std::sqrt(variance.data<float>()[i] + epsilon_);
    }
    const Tensor offset = c.input(kOffset).Reshaped(per_channel);
    Broadcast({&x, &mean, &scale, &offset}, c.output(0), {0.5}, [](const ElementRun& run) {
      simd::Standardize(run.input<float>(0), run.input<float>(1), run.input<float>(2),
                        run.input<float>(3), run.out<float>(), run.count);
    });
  }

 private:
  enum Input { kX, kScale, kOffset, kMean, kVariance };

  bool ReadsEstimates() const { return !is_training_ || update_rate_ != 1; }

  void Measure(const Tensor& x, Tensor& mean, Tensor& variance) const {
    const AxisSet axes = AxisSet().set().reset(channel_axis_ < 0 ? x.rank() - 1 : channel_axis_);
    ReduceMean(x, axes, mean);
    Tensor squares(DType::kFloat32, x.shape());
    Apply({simd::FindBinaryLoops(simd::BinaryOp::kSquaredDifference), 0.25}, x, mean, squares);
    ReduceMean(squares, axes, variance);
  }

  void UpdateEstimates(RunContext& c, const float* mean, const float* variance) const {
    const int64_t channels = c.input(kScale).size();
    for (int64_t i = 0; i < channels; ++i) {
      const int64_t samples = c.input(kX).size() / channels;
      const auto blend = [&](Input estimate, float measured) {
        if (!ReadsEstimates()) return measured;
        return (1 - update_rate_) * c.input(estimate).data<float>()[i] + update_rate_ * measured;
      };
      const float unbias =
          static_cast<float>(samples) / static_cast<float>(std::max<int64_t>(samples - 1, 1));
      c.output(1).data<float>()[i] = blend(kMean, mean[i]);
      c.output(2).data<float>()[i] = blend(kVariance, variance[i] * unbias);
    }
  }

  float epsilon_;
  float update_rate_;
  bool is_training_;
  int channel_axis_;
};

class LayerNorm final : public Kernel {
 public:
  explicit LayerNorm(const Attrs& attrs) : epsilon_(attrs.Float("epsilon")) {}

  void InferShapes(ShapeContext& c) const override {
    RequireRankAtLeast(c.shape(0), 1, "x");
    for (int i : {1, 2}) {
      MergeDims(c.shape(0)[-1], c.shape(i).num_elements(),
                "x's last dimension and the sizes of gamma and beta");
    }
    SameShapeAsInput(c);
  }

  void Run(RunContext& c) const override {
    const Tensor& x = c.input(0);
    if (x.size() == 0) return;
    const int64_t width = x.dim(-1);
    float* y = c.output(0).data<float>();
    ParallelFor(x.size() / width, 0.6 * width + 30, [&](int64_t begin, int64_t end) {
      simd::LayerNorm(x.data<float>() + begin * width, c.input(1).data<float>(),
                      c.input(2).data<float>(), epsilon_, y + begin * width, end - begin, width);
    });
  }

 private:
  float epsilon_;
};

class LocalResponseNorm final : public Kernel {
 public:
  explicit LocalResponseNorm(const Attrs& attrs)
      : radius_(attrs.Int("depth_radius")),
        bias_(attrs.Float("bias")),
        alpha_(attrs.Float("alpha")),
        beta_(attrs.Float("beta")) {
    TR_REQUIRE(InRange(radius_, INT32_MAX), "depth_radius is {}, which is out of range", radius_);
  }

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, WithRank(c.shape(0), 4, "the input"));
  }

  void Run(RunContext& c) const override {
    const Tensor input = Widened(c.input(0));
    if (input.size() == 0) return;
    const int64_t depth = input.dim(3);
    ComputeAs(DType::kFloat32, c.output(0), [&](Tensor& output) {
      ParallelFor(input.size() / depth, 8.0 * depth, [&](int64_t begin, int64_t end) {
        NormalizePixels(input.data<float>() + begin * depth, output.data<float>() + begin * depth,
                        end - begin, depth);
      });
    });
  }

 private:
  void NormalizePixels(const float* x, float* y, int64_t pixels, int64_t depth) const {
    const int64_t radius = std::min(radius_, depth - 1);
    const Scratch scratch((depth + 2 * radius) * sizeof(float));
    auto* squares = scratch.data<float>();
    std::fill_n(squares, depth + 2 * radius, 0.0f);
    const auto sum_windows = simd::FindReduceLoops(ReduceOp::kSum).each_column;
    const simd::BinaryLoop multiply = simd::FindBinaryLoops(simd::BinaryOp::kMul).vectors;
    const simd::UnaryLoop log = simd::FindUnaryLoop(simd::UnaryOp::kLog);
    const simd::UnaryLoop exp = simd::FindUnaryLoop(simd::UnaryOp::kExp);
    const simd::BinaryLoop pow = simd::FindBinaryLoops(simd::BinaryOp::kPow).scalar_second;
    const float bias = bias_, alpha = alpha_, exponent = -beta_;
    for (; pixels > 0; --pixels, x += depth, y += depth) {
      multiply(x, x, squares + radius, depth);
      // Rows one element apart make each column a window.
      sum_windows(squares, y, 2 * radius + 1, depth, 1);
      VectorizedFor(depth, [=](int64_t i) { y[i] = bias + alpha * y[i]; });
      if (bias > 0 && alpha >= 0 && exponent != 0) {
        log(y, y, depth);
        VectorizedFor(depth, [=](int64_t i) { y[i] *= exponent; });
        exp(y, y, depth);
      } else {
        pow(y, &exponent, y, depth);
      }
      multiply(x, y, y, depth);
    }
  }

  int64_t radius_;
  float bias_;
  float alpha_;
  float beta_;
};

}  // namespace

OpTable NormalizationOps() {
  static constexpr OpDef kOps[] = {
      {"FusedBatchNorm",
       "(x: T, scale: T, offset: T, mean: T, variance: T) -> (y: T, batch_mean: T, "
       "batch_variance: T, reserve_space_1: T, reserve_space_2: T)",
       "T: {float32}, epsilon = 0.0001, exponential_avg_factor = 1.0, "
       "data_format: {'NHWC', 'NCHW'} = 'NHWC', is_training = true",
       Make<FusedBatchNorm>, kInPlace},
      {"FusedBatchNormV2",
       "(x: T, scale: U, offset: U, mean: U, variance: U) -> (y: T, batch_mean: U, "
       "batch_variance: U, reserve_space_1: U, reserve_space_2: U)",
       "T: {bfloat16, float16, float32}, U: {float32}, epsilon = 0.0001, "
       "exponential_avg_factor = 1.0, data_format: {'NHWC', 'NCHW'} = 'NHWC', is_training = true",
       Make<FusedBatchNorm>, kInPlace},
      {"FusedBatchNormV3",
       "(x: T, scale: U, offset: U, mean: U, variance: U) -> (y: T, batch_mean: U, "
       "batch_variance: U, reserve_space_1: U, reserve_space_2: U, reserve_space_3: U)",
       "T: {bfloat16, float16, float32}, U: {bfloat16, float32}, epsilon = 0.0001, "
       "exponential_avg_factor = 1.0, data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC', "
       "is_training = true",
       Make<FusedBatchNorm>, kInPlace},
      {"LRN", "(input: T) -> (output: T)",
       "depth_radius = 5, bias = 1.0, alpha = 1.0, beta = 0.5, "
       "T: {bfloat16, float16, float32} = float32",
       Make<LocalResponseNorm>},
      {"_LayerNorm", "(x: float32, gamma: float32, beta: float32) -> (y: float32)",
       "epsilon: float", Make<LayerNorm>, kInPlace},
  };
  return kOps;
}

}  // namespace tailrace
