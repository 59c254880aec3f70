// Ops that fill a tensor of a given shape with random numbers.

#include <cmath>
#include <numbers>

#include "kernels/kernel_support.h"
#include "kernels/random/random_source.h"

namespace tailrace {
namespace {

enum class Distribution { kUniform, kNormal, kTruncatedNormal, kBoundedInteger, kAnyInteger };

// One block of the stream makes one group of numbers.
template <class T>
using Group = std::array<T, sizeof(T) == 8 ? 2 : 4>;

// Fills `output` with make(0), make(1) and so on, cutting the last group short.
template <class T, class MakeGroup>
void FillGroups(Tensor& output, double cycles_per_group, const MakeGroup& make) {
  constexpr int64_t kWidth = std::tuple_size_v<Group<T>>;
  T* out = output.data<T>();
  const int64_t size = output.size();
  ParallelFor(CeilDiv(size, kWidth), cycles_per_group, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const Group<T> group = make(index);
      const int64_t first = index * kWidth;
      if (first + kWidth <= size) {
        std::memcpy(out + first, &group, sizeof(group));
      } else {
        std::memcpy(out + first, &group, (size - first) * sizeof(T));
      }
    }
  });
}

template <class T>
Group<T> UniformGroup(const Philox::Block& words) {
  if constexpr (std::is_same_v<T, double>) {
    return {UnitDouble(words[0], words[1]), UnitDouble(words[2], words[3])};
  } else {
    // A narrow type takes only the word's low bits, as many as its mantissa has.
    constexpr int kShift = std::is_same_v<T, Half> ? 13 : std::is_same_v<T, BFloat16> ? 16 : 0;
    const auto unit = [&](int i) { return T(UnitFloat(words[i] << kShift)); };
    return {unit(0), unit(1), unit(2), unit(3)};
  }
}

// The Box-Muller transform.
template <class Real>
std::array<Real, 2> NormalPair(Real first, Real second) {
  const Real radius = std::sqrt(Real(-2) * std::log(std::max(first, Real(1e-7))));
  const Real angle = 2 * std::numbers::pi * second;
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

template <class T>
Group<T> NormalGroup(const Philox::Block& words) {
  const auto units = UniformGroup<Wide<T>>(words);
  Group<T> group;
  for (size_t i = 0; i < group.size(); i += 2) {
    const auto pair = NormalPair(units[i], units[i + 1]);
    group[i] = T(pair[0]);
    group[i + 1] = T(pair[1]);
  }
  return group;
}

// Redraws numbers that lie two deviations out, so each group owns a long stretch of the stream.
template <class T>
Group<T> TruncatedNormalGroup(const Philox& stream, int64_t index) {
  Group<T> group;
  size_t filled = 0;
  for (uint64_t block = index * group.size() * 64;; ++block) {
    const auto units = UniformGroup<Wide<T>>(stream.BlockAt(block));
    for (size_t i = 0; i < units.size(); i += 2) {
      for (const auto value : NormalPair(units[i], units[i + 1])) {
        if (std::abs(value) < 2) group[filled++] = T(value);
        if (filled == group.size()) return group;
      }
    }
  }
}

void FillReals(Distribution distribution, const Philox& stream, Tensor& output) {
  Dispatch<kFloatTypes>(output.dtype(), [&]<class T>() {
    if (distribution == Distribution::kUniform) {
      FillGroups<T>(output, 30, [=](int64_t i) { return UniformGroup<T>(stream.BlockAt(i)); });
    } else if (distribution == Distribution::kNormal) {
      FillGroups<T>(output, 150, [=](int64_t i) { return NormalGroup<T>(stream.BlockAt(i)); });
    } else {
      FillGroups<T>(output, 200, [=](int64_t i) { return TruncatedNormalGroup<T>(stream, i); });
    }
  });
}

// Unsigned wrapping serves signed types too. A range of zero stands for every value.
template <class Unsigned>
void FillIntegers(const Philox& stream, Unsigned low, Unsigned range, Tensor& output) {
  FillGroups<Unsigned>(output, 60, [=](int64_t index) {
    auto group = std::bit_cast<Group<Unsigned>>(stream.BlockAt(index));
    if (range != 0) {
      for (Unsigned& value : group) value = low + value % range;
    }
    return group;
  });
}

class RandomFill final : public Kernel {
 public:
  RandomFill(const Attrs& attrs, Distribution distribution, Seeding seeding)
      : distribution_(distribution), source_(attrs, seeding, 1) {}

  void InferShapes(ShapeContext& c) const override {
    WithRank(c.shape(0), 1, "shape");
    source_.CheckShapes(c);
    if (distribution_ == Distribution::kBoundedInteger) {
      RequireScalar(c.shape(source_.end_input()), "minval");
      RequireScalar(c.shape(source_.end_input() + 1), "maxval");
    }
    c.set_shape(0, c.ShapeValue(0));
  }

  void Run(RunContext& c) const override {
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    uint64_t low = 0;
    uint64_t range = 0;
    if (distribution_ == Distribution::kBoundedInteger) {
      const Tensor& minval = c.input(source_.end_input());
      const Tensor& maxval = c.input(source_.end_input() + 1);
      Dispatch<kIndexTypes | DType::kUInt32 | DType::kUInt64>(output.dtype(), [&]<class T>() {
        TR_REQUIRE(minval.scalar<T>() < maxval.scalar<T>(), "minval {} must be below maxval {}",
                   minval.scalar<T>(), maxval.scalar<T>());
        low = minval.scalar<T>();
        range = maxval.scalar<T>() - low;
      });
    }
    const Philox stream = source_.Take(c, output.size() * kBlocksPerOutput);
    if (kFloatTypes.contains(output.dtype())) {
      FillReals(distribution_, stream, output);
    } else if (SizeOf(output.dtype()) == 4) {
      FillIntegers<uint32_t>(stream, low, range, output);
    } else {
      FillIntegers<uint64_t>(stream, low, range, output);
    }
  }

 private:
  Distribution distribution_;
  RandomSource source_;
};

// Turns a seed into the inputs of the V2 stateless ops.
class GetKeyCounter final : public Kernel {
 public:
  explicit GetKeyCounter(const Attrs& attrs) : source_(attrs, Seeding::kSeedInput, 0) {}

  void InferShapes(ShapeContext& c) const override {
    source_.CheckShapes(c);
    c.set_shape(0, {1});
    c.set_shape(1, {2});
    if (c.num_outputs() > 2) c.set_shape(2, {});
  }

  void Run(RunContext& c) const override {
    const Philox stream = source_.Take(c, 0);
    *c.output(0).data<uint64_t>() = stream.key;
    c.output(1).data<uint64_t>()[0] = stream.counter_low;
    c.output(1).data<uint64_t>()[1] = stream.counter_high;
    if (c.num_outputs() > 2) *c.output(2).data<int32_t>() = kPhiloxAlgorithm;
  }

 private:
  RandomSource source_;
};

void GetAlgorithm(RunContext& c) { *c.output(0).data<int32_t>() = kPhiloxAlgorithm; }

template <Distribution kDistribution>
constexpr auto kSeeded = Make<RandomFill, kDistribution, Seeding::kAttributes>;
template <Distribution kDistribution>
constexpr auto kStateless = Make<RandomFill, kDistribution, Seeding::kSeedInput>;
template <Distribution kDistribution>
constexpr auto kKeyed = Make<RandomFill, kDistribution, Seeding::kKeyCounter>;

constexpr std::string_view kSeededSignature = "(shape: T) -> (output: dtype)";
constexpr std::string_view kSeededAttrs = "seed = 0, seed2 = 0, dtype: floating, T: index";
constexpr std::string_view kStatelessSignature = "(shape: T, seed: Tseed) -> (output: dtype)";
constexpr std::string_view kStatelessAttrs =
    "dtype: floating = float32, T: index = int32, Tseed: index = int64";
constexpr std::string_view kKeyedSignature =
    "(shape: Tshape, key: uint64, counter: uint64, alg: int32) -> (output: dtype)";
constexpr std::string_view kKeyedAttrs = "dtype: floating = float32, Tshape: index = int32";

}  // namespace

OpTable DistributionOps() {
  using enum Distribution;
  static constexpr OpDef kOps[] = {
      {"RandomUniform", kSeededSignature, kSeededAttrs, kSeeded<kUniform>, kStateful},
      {"RandomStandardNormal", kSeededSignature, kSeededAttrs, kSeeded<kNormal>, kStateful},
      {"TruncatedNormal", kSeededSignature, kSeededAttrs, kSeeded<kTruncatedNormal>, kStateful},
      {"RandomUniformInt", "(shape: T, minval: Tout, maxval: Tout) -> (output: Tout)",
       "seed = 0, seed2 = 0, Tout: index, T: index", kSeeded<kBoundedInteger>, kStateful},

      {"StatelessRandomUniform", kStatelessSignature, kStatelessAttrs, kStateless<kUniform>},
      {"StatelessRandomNormal", kStatelessSignature, kStatelessAttrs, kStateless<kNormal>},
      {"StatelessTruncatedNormal", kStatelessSignature, kStatelessAttrs,
       kStateless<kTruncatedNormal>},
      {"StatelessRandomUniformInt",
       "(shape: T, seed: Tseed, minval: dtype, maxval: dtype) -> (output: dtype)",
       "dtype: index, T: index, Tseed: index = int64", kStateless<kBoundedInteger>},
      {"StatelessRandomUniformFullInt", kStatelessSignature,
       "dtype: {index, uint32, uint64} = uint64, T: index = int32, "
       "Tseed: {index, uint32, uint64} = int64",
       kStateless<kAnyInteger>},

      {"StatelessRandomUniformV2", kKeyedSignature, kKeyedAttrs, kKeyed<kUniform>},
      {"StatelessRandomNormalV2", kKeyedSignature, kKeyedAttrs, kKeyed<kNormal>},
      {"StatelessTruncatedNormalV2", kKeyedSignature, kKeyedAttrs, kKeyed<kTruncatedNormal>},
      {"StatelessRandomUniformIntV2",
       "(shape: Tshape, key: uint64, counter: uint64, alg: int32, minval: dtype, maxval: dtype) "
       "-> (output: dtype)",
       "dtype: {index, uint32, uint64}, Tshape: index = int32", kKeyed<kBoundedInteger>},
      {"StatelessRandomUniformFullIntV2", kKeyedSignature,
       "dtype: {index, uint32, uint64} = uint64, Tshape: index = int32", kKeyed<kAnyInteger>},

      {"StatelessRandomGetKeyCounter", "(seed: Tseed) -> (key: uint64, counter: uint64)",
       "Tseed: index = int64", Make<GetKeyCounter>},
      {"StatelessRandomGetKeyCounterAlg",
       "(seed: Tseed) -> (key: uint64, counter: uint64, alg: int32)", "Tseed: index = int64",
       Make<GetKeyCounter>},
      {"StatelessRandomGetAlg", "() -> (alg: int32)", "", MakeFrom<ScalarOutputs, GetAlgorithm>,
       kStateful},
  };
  return kOps;
}

}  // namespace tailrace
