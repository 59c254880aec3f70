#include "kernels/random/random_source.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>

#include "op/resource_table.h"
#include "op/shape_rules.h"

namespace tailrace {
namespace {

constexpr int32_t kAutomaticAlgorithm = 3;

struct DrawCounter final : Object {
  static constexpr std::string_view kKind = "random counter";
  std::string_view kind() const override { return kKind; }

  std::atomic<uint64_t> blocks{0};
};

// Scrambles the seed, so that similar seeds give unrelated streams.
Philox StreamOfSeed(const Tensor& seed) {
  const Philox scrambler = {0x02461e293ec8f720, static_cast<uint64_t>(seed.IntegerAt(0)),
                            static_cast<uint64_t>(seed.IntegerAt(1))};
  const Philox::Block mixed = scrambler.BlockAt(0);
  return {JoinWords(mixed[0], mixed[1]), 0, JoinWords(mixed[2], mixed[3])};
}

}  // namespace

// Each unseeded call gets a whole stream of its own under one key from the system. A forked child
// forgets the key, so that it does not repeat its parent's numbers.
Philox FreshStream() {
  static std::atomic<uint64_t> shared_key{0};
  static std::atomic<uint64_t> streams{0};
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { shared_key = 0; });
  uint64_t key = shared_key;
  if (key == 0) {
    TR_CHECK(getentropy(&key, sizeof(key)) == 0, kInternal, "the system gave no random seed");
    shared_key = key;
  }
  return {key, 0, streams++};
}

RandomSource::RandomSource(const Attrs& attrs, Seeding seeding, int first_input)
    : seeding_(seeding), first_input_(first_input) {
  if (seeding != Seeding::kAttributes) return;
  start_.key = attrs.Int("seed");
  start_.counter_high = attrs.Int("seed2");
  if (start_.key != 0 || start_.counter_high != 0) {
    counter_name_ = Format("{:x} {:x} {:x}", start_.key, start_.counter_high, attrs.Hash());
  }
}

int RandomSource::end_input() const {
  if (seeding_ == Seeding::kAttributes) return first_input_;
  return first_input_ + (seeding_ == Seeding::kSeedInput ? 1 : 3);
}

void RandomSource::CheckShapes(const ShapeContext& c) const {
  if (seeding_ == Seeding::kAttributes) return;
  const Shape& first = c.shape(first_input_);
  if (seeding_ == Seeding::kSeedInput) {
    TR_REQUIRE(first.IsCompatibleWith({2}), "seed must have shape [2], not {}", first);
    return;
  }
  TR_REQUIRE(first.IsCompatibleWith({1}), "key must have shape [1], not {}", first);
  const int64_t length = WithRank(c.shape(first_input_ + 1), 1, "counter")[0];
  TR_REQUIRE(length == kUnknownDim || length >= 2, "counter needs 2 elements, but has {}", length);
  RequireScalar(c.shape(first_input_ + 2), "alg");
}

Philox RandomSource::Take(RunContext& c, uint64_t blocks) const {
  if (seeding_ == Seeding::kAttributes) return TakeStateful(c, blocks);
  if (seeding_ == Seeding::kSeedInput) return StreamOfSeed(c.input(first_input_));
  const int32_t algorithm = c.input(first_input_ + 2).scalar<int32_t>();
  TR_REQUIRE(algorithm == kPhiloxAlgorithm || algorithm == kAutomaticAlgorithm,
             "alg must be 1 (Philox) or 3 (automatic), not {}", algorithm);
  const uint64_t* counter = c.input(first_input_ + 1).data<uint64_t>();
  return {c.input(first_input_).scalar<uint64_t>(), counter[0], counter[1]};
}

Philox RandomSource::TakeStateful(RunContext& c, uint64_t blocks) const {
  if (counter_name_.empty()) return FreshStream();
  const Ref<DrawCounter> counter = c.resources().FindOrCreate<DrawCounter>(
      counter_name_, c.node_name(), [] { return MakeRef<DrawCounter>(); });
  return start_.Advanced(counter->blocks.fetch_add(blocks));
}

}  // namespace tailrace
