#include "op/packed_weights.h"

#include "base/arithmetic.h"
#include "base/mapped_pages.h"

namespace tailrace {

size_t PackedWeightIndex::KeyHash::operator()(const Key& key) const {
  uint64_t hash = 0;
  for (uint64_t word : key) hash = HashCombine(hash, word);
  return hash;
}

const void* PackedWeights::FindOrBuild(std::span<const Tensor* const> sources, const void* type_tag,
                                       uint64_t layout,
                                       FunctionRef<std::shared_ptr<const void>()> build) {
  Index::Key key{reinterpret_cast<uintptr_t>(type_tag), layout};
  for (const Tensor* source : sources) {
    key.push_back(reinterpret_cast<uintptr_t>(source->bytes()));
    key.push_back(static_cast<uint64_t>(source->dtype()) << 32 | source->rank());
    for (int64_t dim : source->shape().dims()) key.push_back(dim);
  }

  const Lock own_lock(mutex_);
  std::shared_ptr<const Index::Entry>& held = held_[key];
  if (held) return held->data.get();

  const Lock index_lock(index_.mutex_);
  if (index_.entries_.size() > 2 * index_.size_after_sweep_ + 64) {
    std::erase_if(index_.entries_, [](const auto& entry) { return entry.second.expired(); });
    index_.size_after_sweep_ = index_.entries_.size();
  }
  std::weak_ptr<const Index::Entry>& indexed = index_.entries_[key];
  held = indexed.lock();
  if (!held) {
    auto entry = std::make_shared<Index::Entry>();
    for (const Tensor* source : sources) entry->sources.push_back(*source);
    entry->data = build();
    for (const Tensor* source : sources)
      UnloadIfMapped({reinterpret_cast<const char*>(source->bytes()), source->byte_size()});
    indexed = held = std::move(entry);
  }
  return held->data.get();
}

}  // namespace tailrace
