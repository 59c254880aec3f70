#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "checkpoint/bundle_index.h"

namespace tailrace {

// Reads tensors from a checkpoint, verifying their checksums. Aligned plain tensors point into
// the mapped file, and may outlive the reader. Several threads may use one reader.
class BundleReader {
 public:
  // `prefix` is the index's path without ".index". A shard is opened when it is first needed.
  explicit BundleReader(std::string prefix);

  // The tensors' names, sorted. They live as long as the reader.
  std::vector<std::string_view> Names() const;
  bool Contains(std::string_view name) const { return index_.entries.contains(name); }
  // The dtype, shape and place of a tensor. Fails with NOT_FOUND.
  BundleEntry Entry(std::string_view name) const;

  Tensor Read(std::string_view name) const;
  // The slice need not be one of those that were saved.
  Tensor ReadSlice(std::string_view name, const TensorSlice& slice) const;

 private:
  struct Shard {
    std::string path;
    Ref<Buffer> buffer;
    std::string_view bytes;
  };

  const Shard& OpenShard(int32_t number) const;
  Tensor Assemble(std::string_view name, const BundleEntry& entry, const TensorSlice& slice) const;
  Tensor ReadStored(std::string_view name, const BundleEntry& entry) const;

  std::string prefix_;
  BundleIndex index_;
  mutable Mutex mutex_;
  mutable std::map<int32_t, Shard> shards_;
};

}  // namespace tailrace
