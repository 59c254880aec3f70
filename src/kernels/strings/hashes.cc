// String hashes, and the ops that turn them into bucket numbers.

#include "kernels/strings/hashes.h"

#include <farmhash.h>

#include <bit>
#include <cstring>

#include "kernels/kernel_support.h"
#include "kernels/strings/text.h"

namespace tailrace {
namespace {

constexpr uint64_t kMurmurMultiplier = 0xc6a4a7935bd1e995;

constexpr uint64_t FoldHighBits(uint64_t word) { return word ^ word >> 47; }

constexpr uint64_t MurmurAbsorb(uint64_t hash, uint64_t word) {
  return (hash ^ FoldHighBits(word * kMurmurMultiplier) * kMurmurMultiplier) * kMurmurMultiplier;
}

constexpr uint64_t MurmurFinish(uint64_t hash) {
  return FoldHighBits(FoldHighBits(hash) * kMurmurMultiplier);
}

// Calls absorb(word) for each whole little-endian word, and returns the bytes left over as one.
template <class Absorb>
uint64_t ForEachWord(std::string_view text, Absorb absorb) {
  uint64_t word = 0;
  for (; text.size() >= sizeof(word); text.remove_prefix(sizeof(word))) {
    std::memcpy(&word, text.data(), sizeof(word));
    absorb(word);
  }
  word = 0;
  for (size_t i = 0; i < text.size(); ++i) word |= uint64_t{static_cast<uint8_t>(text[i])} << 8 * i;
  return word;
}

struct SipState {
  void Round() {
    v0 += v1;
    v2 += v3;
    v1 = std::rotl(v1, 13) ^ v0;
    v3 = std::rotl(v3, 16) ^ v2;
    v0 = std::rotl(v0, 32) + v3;
    v2 += v1;
    v1 = std::rotl(v1, 17) ^ v2;
    v3 = std::rotl(v3, 21) ^ v0;
    v2 = std::rotl(v2, 32);
  }
  void Absorb(uint64_t word) {
    v3 ^= word;
    Round();
    Round();
    v0 ^= word;
  }

  uint64_t v0, v1, v2, v3;
};

template <class Hash>
void HashToBuckets(RunContext& c, const Hash& hash) {
  const uint64_t buckets = c.attrs().Int("num_buckets");
  MapStrings<uint64_t>(
      c, 50, [&](std::string_view text, uint64_t& bucket) { bucket = hash(text) % buckets; });
}

template <uint64_t (*kHash)(std::string_view)>
void RunUnkeyed(RunContext& c) {
  HashToBuckets(c, kHash);
}

void KeyedShape(ShapeContext& c) {
  const size_t key_size = c.attrs().Ints("key").size();
  TR_REQUIRE(key_size == 2, "the key must have 2 elements, but has {}", key_size);
  SameShapeAsInput(c);
}

void RunKeyed(RunContext& c) {
  const std::vector<int64_t>& key = c.attrs().Ints("key");
  HashToBuckets(c, [&](std::string_view text) { return SipHash(text, key[0], key[1]); });
}

}  // namespace

uint64_t Fingerprint(std::string_view text) {
  return util::Fingerprint64(text.data(), text.size());
}

uint64_t ChainFingerprints(uint64_t first, uint64_t second) {
  return MurmurFinish(MurmurAbsorb(first ^ kMurmurMultiplier, second));
}

uint64_t MurmurHash(std::string_view text) {
  constexpr uint64_t kSeed = 0xdecafcaffe;
  uint64_t hash = kSeed ^ text.size() * kMurmurMultiplier;
  const uint64_t rest = ForEachWord(text, [&](uint64_t word) { hash = MurmurAbsorb(hash, word); });
  if (text.size() % 8 != 0) hash = (hash ^ rest) * kMurmurMultiplier;
  return MurmurFinish(hash);
}

uint64_t SipHash(std::string_view text, uint64_t key0, uint64_t key1) {
  SipState state = {key0 ^ 0x736f6d6570736575, key1 ^ 0x646f72616e646f6d, key0 ^ 0x6c7967656e657261,
                    key1 ^ 0x7465646279746573};
  const uint64_t rest = ForEachWord(text, [&](uint64_t word) { state.Absorb(word); });
  state.Absorb(rest | text.size() << 56);
  state.v2 ^= 0xff;
  for (int round = 0; round < 4; ++round) state.Round();
  return state.v0 ^ state.v1 ^ state.v2 ^ state.v3;
}

OpTable StringHashOps() {
  static constexpr OpDef kOps[] = {
      {"StringToHashBucket", "(string_tensor: string) -> (output: int64)", "num_buckets: int >= 1",
       MakeFrom<SameShapeAsInput, RunUnkeyed<MurmurHash>>},
      {"StringToHashBucketFast", "(input: string) -> (output: int64)", "num_buckets: int >= 1",
       MakeFrom<SameShapeAsInput, RunUnkeyed<Fingerprint>>},
      {"StringToHashBucketStrong", "(input: string) -> (output: int64)",
       "num_buckets: int >= 1, key: list(int)", MakeFrom<KeyedShape, RunKeyed>},
  };
  return kOps;
}

}  // namespace tailrace
