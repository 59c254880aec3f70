// Keeps what kernels derive from constants, so that a model's plans share one copy.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/function_ref.h"
#include "base/mutex.h"
#include "base/small_vector.h"
#include "tensor/tensor.h"

namespace tailrace {

// A session's index of the packed data that some plan still holds.
class PackedWeightIndex {
 private:
  friend class PackedWeights;

  using Key = SmallVector<uint64_t, 24>;
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };
  struct Entry {
    // The key holds these tensors' addresses, which must not be reused while it does.
    std::vector<Tensor> sources;
    std::shared_ptr<const void> data;
  };

  Mutex mutex_;
  std::unordered_map<Key, std::weak_ptr<const Entry>, KeyHash> entries_;
  size_t size_after_sweep_ = 0;
};

// The packed data that one plan holds.
class PackedWeights {
 public:
  explicit PackedWeights(PackedWeightIndex& index) : index_(index) {}

  const void* FindOrBuild(std::span<const Tensor* const> sources, const void* type_tag,
                          uint64_t layout, FunctionRef<std::shared_ptr<const void>()> build);

 private:
  using Index = PackedWeightIndex;

  Index& index_;
  Mutex mutex_;
  std::unordered_map<Index::Key, std::shared_ptr<const Index::Entry>, Index::KeyHash> held_;
};

}  // namespace tailrace
