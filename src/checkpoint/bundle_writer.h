#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"
#include "checkpoint/bundle_index.h"

namespace tailrace {

// Writes a checkpoint of one shard. Files under `prefix` change only in Commit.
class BundleWriter {
 public:
  explicit BundleWriter(std::string prefix);

  void Add(std::string_view name, const Tensor& tensor);
  // `tensor` holds that slice of the tensor `name`.
  void AddSlice(std::string_view name, const SliceSpec& spec, const Tensor& tensor);
  void Commit();

 private:
  BundleEntry Store(const Tensor& tensor);
  void Append(std::string_view bytes);

  std::string prefix_;
  FileWriter shard_;
  // Small writes that have not reached the shard yet. `size_` counts them.
  std::string pending_;
  int64_t size_ = 0;
  std::map<std::string, BundleEntry> entries_;
};

// Makes one checkpoint of several by renaming their shards, and removes their indexes.
void MergeBundles(std::span<const std::string> prefixes, const std::string& merged_prefix);

}  // namespace tailrace
