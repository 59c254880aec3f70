#include "checkpoint/bundle_writer.h"

#include <cstdio>

#include "base/arithmetic.h"
#include "base/crc32c.h"
#include "base/memory.h"
#include "checkpoint/encoding.h"

namespace tailrace {
namespace {

constexpr size_t kWriteSize = 256 << 10;

using Entries = std::map<std::string, BundleEntry>;

// Entries of one partitioned tensor add up; any other repeated key is an error.
void Insert(Entries& entries, const std::string& key, const BundleEntry& entry) {
  TR_REQUIRE(!key.empty(), "a tensor in a checkpoint needs a name");
  const auto [place, is_new] = entries.emplace(key, entry);
  if (is_new) return;
  BundleEntry& known = place->second;
  TR_REQUIRE(!known.slices.empty() && !entry.slices.empty(), "{} is saved twice", Quote(key));
  TR_REQUIRE(known.dtype == entry.dtype && known.shape == entry.shape,
             "the slices of {} disagree on whether it is {}{} or {}{}", Quote(key), known.dtype,
             known.shape, entry.dtype, entry.shape);
  known.slices.insert(known.slices.end(), entry.slices.begin(), entry.slices.end());
}

void WriteIndex(std::string_view prefix, int32_t num_shards, const Entries& entries) {
  BundleIndex index = {num_shards};
  for (const auto& [key, entry] : entries) {
    index.entries.emplace_hint(index.entries.end(), key, EncodeBundleEntry(entry));
  }
  WriteBundleIndex(prefix, std::move(index));
}

}  // namespace

BundleWriter::BundleWriter(std::string prefix)
    : prefix_(std::move(prefix)), shard_(BundleShardPath(prefix_, 0, 1)) {}

void BundleWriter::Add(std::string_view name, const Tensor& tensor) {
  Insert(entries_, std::string(name), Store(tensor));
}

void BundleWriter::AddSlice(std::string_view name, const SliceSpec& spec, const Tensor& tensor) {
  const Shape shape = SliceShape(spec.slice, spec.full_shape);
  TR_REQUIRE(shape == tensor.shape(), "the slice of {} has shape {}, but its value has shape {}",
             Quote(name), shape, tensor.shape());
  if (shape == spec.full_shape) return Add(name, tensor);
  Insert(entries_, std::string(name),
         {.dtype = tensor.dtype(), .shape = spec.full_shape, .slices = {spec.slice}});
  Add(SliceKey(name, spec.slice), tensor);
}

void BundleWriter::Commit() {
  shard_.Append(pending_);
  shard_.Commit();
  WriteIndex(prefix_, 1, entries_);
}

BundleEntry BundleWriter::Store(const Tensor& tensor) {
  TR_CHECK(!kObjectTypes.contains(tensor.dtype()), kUnimplemented, "tensors of {} cannot be saved",
           tensor.dtype());
  // Padding lets a reader use the tensor where it is mapped.
  if (tensor.size() > 0) Append(std::string(RoundUp(size_, kAlignment) - size_, '\0'));
  BundleEntry entry = {.dtype = tensor.dtype(), .shape = tensor.shape(), .offset = size_};
  uint32_t checksum = 0;
  const auto append_checked = [&](std::string_view bytes) {
    checksum = Crc32c(bytes, checksum);
    Append(bytes);
  };
  if (tensor.dtype() == DType::kString) {
    std::string lengths, lengths_checksum;
    for (const TString& text : tensor.span<TString>()) {
      AppendVarint(lengths, text.size());
      checksum = ChecksumLength(text.size(), checksum);
    }
    Append(lengths);
    AppendFixed32(lengths_checksum, MaskCrc32c(checksum));
    append_checked(lengths_checksum);
    for (const TString& text : tensor.span<TString>()) append_checked(text);
  } else {
    append_checked({reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size()});
  }
  entry.size = size_ - entry.offset;
  entry.masked_checksum = MaskCrc32c(checksum);
  return entry;
}

void BundleWriter::Append(std::string_view bytes) {
  size_ += bytes.size();
  if (pending_.size() + bytes.size() < kWriteSize) {
    pending_ += bytes;
    return;
  }
  shard_.Append(pending_);
  shard_.Append(bytes);
  pending_.clear();
}

void MergeBundles(std::span<const std::string> prefixes, const std::string& merged_prefix) {
  Entries entries;
  std::map<std::string, int32_t> new_shards;
  for (const std::string& prefix : prefixes) {
    const BundleIndex index = ReadBundleIndex(prefix);
    for (const auto& [key, proto] : index.entries) {
      BundleEntry entry = DecodeBundleEntry(proto);
      const std::string path = BundleShardPath(prefix, entry.shard, index.num_shards);
      const auto [shard, is_new] = new_shards.emplace(path, new_shards.size());
      TR_CHECK(!is_new || PathExists(path), kNotFound, "the checkpoint file {} is missing",
               Quote(path));
      entry.shard = shard->second;
      Insert(entries, key, entry);
    }
  }

  const auto num_shards = static_cast<int32_t>(new_shards.size());
  const std::string merged_index = BundleIndexPath(merged_prefix);
  // This also checks the path, before anything has been moved.
  if (!PathExists(merged_index)) {
    MakeDirectories(merged_index.substr(0, merged_index.rfind('/') + 1));
  }
  for (const auto& [path, shard] : new_shards) {
    const std::string new_path = BundleShardPath(merged_prefix, shard, num_shards);
    if (std::rename(path.c_str(), new_path.c_str()) != 0) FailWithErrno("move", path);
  }
  // First, because another spelling of the merged prefix may be among them.
  for (const std::string& prefix : prefixes) std::remove(BundleIndexPath(prefix).c_str());
  WriteIndex(merged_prefix, num_shards, entries);
}

}  // namespace tailrace
