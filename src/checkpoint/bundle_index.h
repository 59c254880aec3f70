// A TensorBundle checkpoint is `<prefix>.index` and data files `<prefix>.data-00000-of-00002`.
// The index says where in those shards each tensor lies.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_bytes.h"
#include "checkpoint/sorted_table.h"
#include "checkpoint/tensor_slice.h"

namespace tailrace {

struct BundleEntry {
  DType dtype = DType::kInvalid;
  Shape shape;
  int32_t shard = 0;
  int64_t offset = 0;
  int64_t size = 0;
  uint32_t masked_checksum = 0;
  // A partitioned tensor has no bytes itself: each of these has an entry under its SliceKey.
  std::vector<TensorSlice> slices;
};

BundleEntry DecodeBundleEntry(std::string_view proto);
std::string EncodeBundleEntry(const BundleEntry& entry);

struct BundleIndex {
  int32_t num_shards = 1;
  // Encoded entries, by tensor name or slice key.
  SortedTable entries;
};

BundleIndex ReadBundleIndex(std::string_view prefix);
void WriteBundleIndex(std::string_view prefix, BundleIndex index);

std::string BundleIndexPath(std::string_view prefix);
std::string BundleShardPath(std::string_view prefix, int32_t shard, int32_t num_shards);

// Fails, naming the file, if it is missing or is a Git LFS pointer.
SharedBytes MapBundleFile(const std::string& path);

// A string tensor is stored as varint lengths, their masked checksum, and the texts. Checksums
// take each length as a fixed-width number.
uint32_t ChecksumLength(uint64_t length, uint32_t previous);

}  // namespace tailrace
