#pragma once

#include <array>
#include <cstdint>

#include "base/per_thread.h"
#include "base/ref.h"
#include "eager/input_signature.h"
#include "op/bound_op.h"

namespace tailrace {

// All that decides which kernel an eager call runs.
struct KernelKey {
  const OpSchema& schema;
  // As the caller set them: without defaults or inferred values.
  const Attrs& attrs;
  const InputSignature& inputs;
};

// It never leaves the thread that found it, so its references are counted without atomics.
class CachedKernel {
 public:
  // Checks the call against the op's definition.
  explicit CachedKernel(const KernelKey& key);

  const BoundOp& op() const { return op_; }
  // The key's.
  const Attrs& attrs() const { return attrs_; }
  [[gnu::always_inline]] bool MatchesInputs(const KernelKey& key) const {
    return &op_.schema() == &key.schema && inputs_ == key.inputs;
  }

  void Retain() { ++references_; }
  void Release() {
    if (--references_ == 0) Destroy();
  }

 private:
  [[gnu::cold]] void Destroy();

  int references_ = 1;
  const Attrs attrs_;
  const InputSignature inputs_;
  const BoundOp op_;
};

// Each thread remembers a fixed number of recent kernels, so memory is bounded however many
// attribute values it sees.
class KernelCache {
 public:
  [[gnu::always_inline]] static Ref<CachedKernel> Find(const KernelKey& key) {
    const KernelCache* cache = PerThread<KernelCache*>();
    if (cache && key.attrs.entries().empty()) [[likely]] {
      const Ref<CachedKernel>& newest = cache->sets_[SetIndex(key, 0)][0];
      if (newest && newest->MatchesInputs(key) && newest->attrs().entries().empty()) [[likely]] {
        return newest;
      }
    }
    return Search(key.schema, key.attrs, key.inputs);
  }

  // Forgets the calling thread's kernels.
  static void Clear();

 private:
  static constexpr int kSetBits = 8;
  // Ordered from the most recently used entry to the least.
  using Set = std::array<Ref<CachedKernel>, 4>;

  static KernelCache& Own();
  static Ref<CachedKernel> Search(const OpSchema& schema, const Attrs& attrs,
                                  const InputSignature& inputs);
  static size_t SetIndex(const KernelKey& key, uint64_t attrs_hash) {
    const uint64_t sum =
        reinterpret_cast<uintptr_t>(&key.schema) + (key.inputs.Hash() << 20) + attrs_hash;
    return sum * 0x9e3779b97f4a7c15 >> (64 - kSetBits);
  }

  std::array<Set, 1 << kSetBits> sets_;
};

}  // namespace tailrace
