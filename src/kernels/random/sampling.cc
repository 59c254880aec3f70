// Ops that choose at random among given things: shuffles and categorical samples.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/memory.h"
#include "kernels/kernel_support.h"
#include "kernels/random/random_source.h"
#include "kernels/random/shuffle.h"

namespace tailrace {
namespace {

class Shuffle final : public Kernel {
 public:
  Shuffle(const Attrs& attrs, Seeding seeding) : source_(attrs, seeding, 1) {}

  void InferShapes(ShapeContext& c) const override {
    source_.CheckShapes(c);
    SameShapeAsInput(c);
  }

  void Run(RunContext& c) const override {
    const Tensor& input = c.input(0);
    if (input.size() <= 1 || input.dim(0) <= 1) return c.set_output(0, input);
    const int64_t rows = input.dim(0);
    const int64_t width = input.size() / rows;
    TR_REQUIRE(rows <= UINT32_MAX, "{} rows are too many to shuffle", rows);

    const Philox stream = source_.Take(c, CeilDiv(rows - 1, 4));
    DispatchBySize(input.dtype(), [&]<class T>() {
      const T* from = input.data<T>();
      T* to = c.output(0).data<T>();
      if (width == 1) {
        std::copy_n(from, rows, to);
        return ShuffleInPlace(to, rows, stream);
      }
      const Scratch scratch(rows * sizeof(uint32_t));
      uint32_t* order = scratch.data<uint32_t>();
      std::iota(order, order + rows, 0u);
      ShuffleInPlace(order, rows, stream);
      for (int64_t i = 0; i < rows; ++i)
        std::copy_n(from + order[i] * width, width, to + i * width);
    });
  }

 private:
  RandomSource source_;
};

// Replaces logits by running totals of their weights. A logit that is not finite weighs nothing.
void AccumulateWeights(std::span<double> logits) {
  double largest = std::numeric_limits<double>::lowest();
  for (const double logit : logits) {
    if (std::isfinite(logit)) largest = std::max(largest, logit);
  }
  double total = 0;
  for (double& logit : logits) {
    if (std::isfinite(logit)) total += std::exp(logit - largest);
    logit = total;
  }
}

class Multinomial final : public Kernel {
 public:
  Multinomial(const Attrs& attrs, Seeding seeding) : source_(attrs, seeding, 2) {
    if (!kFloatTypes.contains(attrs.Type("T"))) FailUnsupportedDType(attrs.Type("T"), kFloatTypes);
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape logits = WithRank(c.shape(0), 2, "logits");
    TR_REQUIRE(logits[1] != 0, "logits of shape {} have no classes", logits);
    RequireScalar(c.shape(1), "num_samples");
    source_.CheckShapes(c);
    int64_t samples = kUnknownDim;
    if (const Tensor* value = c.value(1)) {
      samples = value->AsInteger();
      TR_REQUIRE(samples >= 0, "num_samples must not be negative, but is {}", samples);
    }
    c.set_shape(0, {logits[0], samples});
  }

  void Run(RunContext& c) const override {
    const Tensor& logits = c.input(0);
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const int64_t rows = logits.dim(0), classes = logits.dim(1), samples = output.dim(1);
    const Philox stream = source_.Take(c, rows * RoundUp(samples, 4) * 2 * kBlocksPerOutput);

    ParallelFor(rows, 25.0 * classes + 60.0 * samples, [&](int64_t begin, int64_t end) {
      const Scratch scratch(classes * sizeof(double));
      const std::span<double> totals(scratch.data<double>(), classes);
      Philox::Block words = stream.BlockAt(begin * samples / 2);
      for (int64_t row = begin; row < end; ++row) {
        Dispatch<kFloatTypes>(logits.dtype(), [&]<class T>() {
          std::copy_n(logits.data<T>() + row * classes, classes, totals.begin());
        });
        AccumulateWeights(totals);
        for (int64_t i = row * samples; i < (row + 1) * samples; ++i) {
          if (i % 2 == 0) words = stream.BlockAt(i / 2);
          const double target = UnitDouble(words[i % 2 * 2], words[i % 2 * 2 + 1]) * totals.back();
          const auto choice =
              std::upper_bound(totals.begin(), totals.end(), target) - totals.begin();
          if (output.dtype() == DType::kInt32) {
            output.data<int32_t>()[i] = static_cast<int32_t>(choice);
          } else {
            output.data<int64_t>()[i] = choice;
          }
        }
      }
    });
  }

 private:
  RandomSource source_;
};

constexpr std::string_view kMultinomialNote =
    "Samples equal TensorFlow's on one thread; on several, TensorFlow's depend on their number.";

}  // namespace

OpTable SamplingOps() {
  static constexpr OpDef kOps[] = {
      {"RandomShuffle", "(value: T) -> (output: T)", "seed = 0, seed2 = 0, T: type",
       Make<Shuffle, Seeding::kAttributes>, kStateful},
      {"StatelessShuffle", "(value: T, key: uint64, counter: uint64, alg: int32) -> (output: T)",
       "T: type", Make<Shuffle, Seeding::kKeyCounter>},
      {"Multinomial", "(logits: T, num_samples: int32) -> (output: output_dtype)",
       "seed = 0, seed2 = 0, T: real, output_dtype: index = int64",
       Make<Multinomial, Seeding::kAttributes>, kStateful, kMultinomialNote},
      {"StatelessMultinomial",
       "(logits: T, num_samples: int32, seed: Tseed) -> (output: output_dtype)",
       "T: real, Tseed: index = int64, output_dtype: index = int64",
       Make<Multinomial, Seeding::kSeedInput>, 0, kMultinomialNote},
  };
  return kOps;
}

}  // namespace tailrace
