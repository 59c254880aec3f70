#include "checkpoint/bundle_reader.h"

#include <cstring>

#include "base/arithmetic.h"
#include "base/crc32c.h"
#include "base/mapped_pages.h"
#include "base/parallel.h"
#include "checkpoint/encoding.h"
#include "wire/reader.h"

namespace tailrace {
namespace {

constexpr size_t kPieceSize = 1 << 20;

// Returns the checksum of mapped bytes, and copies the bytes while they are in the cache if `copy`
// is set.
uint32_t Scan(std::string_view bytes, std::byte* copy) {
  SmallVector<uint32_t, 16> checksums(CeilDiv(bytes.size(), kPieceSize));
  const auto piece = [&](size_t i) { return bytes.substr(i * kPieceSize, kPieceSize); };
  ParallelFor(checksums.size(), kPieceSize, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      checksums[i] = Crc32c(piece(i));
      if (copy) std::memcpy(copy + i * kPieceSize, piece(i).data(), piece(i).size());
      // Many restored tensors are never read: optimiser state, and Keras 3's second copy.
      Unload(piece(i));
    }
  });
  uint32_t checksum = checksums.empty() ? 0 : checksums[0];
  for (size_t i = 1; i < checksums.size(); ++i) {
    checksum = JoinCrc32c(checksum, checksums[i], piece(i).size());
  }
  return checksum;
}

void RequireChecksum(uint32_t checksum, uint32_t stored) {
  TR_CHECK(MaskCrc32c(checksum) == stored, kDataLoss,
           "its bytes fail their checksum, so the file is damaged or belongs to another index");
}

Tensor DecodePlain(const BundleEntry& entry, std::string_view bytes, const Ref<Buffer>& mapping) {
  const size_t element_size = SizeOf(entry.dtype);
  const int64_t needed = CheckedMul(entry.shape.num_elements(), element_size);
  TR_CHECK(needed == entry.size, kDataLoss, "{}{} needs {} bytes, but the index gives {}",
           entry.dtype, entry.shape, needed, entry.size);
  const bool is_shared = needed > 0 && entry.offset % element_size == 0;
  Tensor tensor = is_shared ? Tensor::Over(entry.dtype, entry.shape, bytes.data(), mapping)
                            : Tensor(entry.dtype, entry.shape);
  RequireChecksum(Scan(bytes, is_shared ? nullptr : tensor.bytes()), entry.masked_checksum);
  return tensor;
}

Tensor DecodeStrings(const BundleEntry& entry, std::string_view bytes) {
  const int64_t count = entry.shape.num_elements();
  TR_CHECK(count <= entry.size, kDataLoss, "{} strings cannot fit in {} bytes", count, entry.size);
  std::string_view texts = bytes;
  uint32_t checksum = 0;
  for (int64_t i = 0; i < count; ++i) {
    checksum = ChecksumLength(wire::Reader::TakeVarint(texts), checksum);
  }
  TR_CHECK(texts.size() >= 4, kDataLoss, "the lengths of its strings are damaged");
  RequireChecksum(checksum, LoadFixed32(texts.data()));
  RequireChecksum(Crc32c(texts, checksum), entry.masked_checksum);
  texts.remove_prefix(4);

  Tensor tensor(DType::kString, entry.shape);
  for (TString& text : tensor.span<TString>()) {
    const uint64_t length = wire::Reader::TakeVarint(bytes);
    TR_CHECK(length <= texts.size(), kDataLoss, "a string of {} bytes has only {}", length,
             texts.size());
    text = texts.substr(0, length);
    texts.remove_prefix(length);
  }
  return tensor;
}

[[noreturn]] void FailInFile(const Error& error, std::string_view name, const std::string& path) {
  const bool is_malformed =
      error.code() == Code::kInvalidArgument || error.code() == Code::kInternal;
  Fail(is_malformed ? Code::kDataLoss : error.code(), "cannot read {} from {}: {}", Quote(name),
       Quote(path), error.message());
}

}  // namespace

BundleReader::BundleReader(std::string prefix)
    : prefix_(std::move(prefix)), index_(ReadBundleIndex(prefix_)) {}

std::vector<std::string_view> BundleReader::Names() const {
  std::vector<std::string_view> names;
  for (const auto& [key, entry] : index_.entries) {
    const bool is_slice_key = key[0] == '\0';
    if (!is_slice_key) names.push_back(key);
  }
  return names;
}

BundleEntry BundleReader::Entry(std::string_view name) const {
  const auto found = index_.entries.find(name);
  TR_CHECK(found != index_.entries.end(), kNotFound, "the checkpoint {} has no tensor named {}",
           Quote(prefix_), Quote(name));
  try {
    BundleEntry entry = DecodeBundleEntry(found->second);
    for (const TensorSlice& slice : entry.slices) SliceShape(slice, entry.shape);
    return entry;
  } catch (const Error& error) {
    FailInFile(error, name, BundleIndexPath(prefix_));
  }
}

Tensor BundleReader::Read(std::string_view name) const {
  const BundleEntry entry = Entry(name);
  if (entry.slices.empty()) return ReadStored(name, entry);
  return Assemble(name, entry, TensorSlice(entry.shape.rank()));
}

Tensor BundleReader::ReadSlice(std::string_view name, const TensorSlice& slice) const {
  return Assemble(name, Entry(name), slice);
}

Tensor BundleReader::Assemble(std::string_view name, const BundleEntry& entry,
                              const TensorSlice& slice) const {
  const Shape shape = SliceShape(slice, entry.shape);
  const auto overlap_size = [&](const TensorSlice& saved) {
    return SliceShape(Overlap(saved, slice, entry.shape), entry.shape).num_elements();
  };
  const TensorSlice whole(entry.shape.rank());
  const std::span<const TensorSlice> saved_slices =
      entry.slices.empty() ? std::span(&whole, 1) : std::span(entry.slices);
  int64_t covered = 0;
  for (const TensorSlice& saved : saved_slices) covered = CheckedAdd(covered, overlap_size(saved));
  TR_REQUIRE(covered == shape.num_elements(),
             "the slices of {} in the checkpoint {} hold {} of the {} elements wanted", Quote(name),
             Quote(prefix_), covered, shape.num_elements());

  Tensor result;
  for (const TensorSlice& saved : saved_slices) {
    if (overlap_size(saved) == 0) continue;
    Tensor stored = ReadStored(name, entry.slices.empty() ? entry : Entry(SliceKey(name, saved)));
    TR_CHECK(stored.dtype() == entry.dtype && stored.shape() == SliceShape(saved, entry.shape),
             kDataLoss, "in the checkpoint {}, {} is {}{}, but has a slice that is {}",
             Quote(prefix_), Quote(name), entry.dtype, entry.shape, stored);
    if (stored.shape() == shape && overlap_size(saved) == covered) return stored;
    // Zeroed, since saved slices that overlap each other would leave gaps.
    if (!result.is_allocated()) result = Tensor::Zeros(entry.dtype, shape);
    CopyOverlap(Overlap(saved, slice, entry.shape), stored, saved, result, slice);
  }
  return result.is_allocated() ? result : Tensor(entry.dtype, shape);
}

const BundleReader::Shard& BundleReader::OpenShard(int32_t number) const {
  const Lock lock(mutex_);
  if (const auto found = shards_.find(number); found != shards_.end()) return found->second;
  std::string path = BundleShardPath(prefix_, number, index_.num_shards);
  const SharedBytes file = MapBundleFile(path);
  return shards_[number] = {std::move(path), Buffer::Over(file), file.view()};
}

Tensor BundleReader::ReadStored(std::string_view name, const BundleEntry& entry) const {
  const Shard& shard = OpenShard(entry.shard);
  if (entry.offset + entry.size > shard.bytes.size()) {
    int64_t needed = 0;
    for (const auto& row : index_.entries) {
      const BundleEntry other = Entry(row.first);
      if (other.shard == entry.shard) needed = std::max(needed, other.offset + other.size);
    }
    Fail(Code::kOutOfRange, "the checkpoint file {} is {}: it has {} bytes, and needs {}",
         Quote(shard.path), shard.bytes.empty() ? "empty" : "cut short", shard.bytes.size(),
         needed);
  }
  const std::string_view bytes = shard.bytes.substr(entry.offset, entry.size);
  try {
    if (entry.dtype == DType::kString) return DecodeStrings(entry, bytes);
    TR_CHECK(IsPlain(entry.dtype) && SizeOf(entry.dtype) > 0, kUnimplemented,
             "tensors of {} cannot be restored", entry.dtype);
    return DecodePlain(entry, bytes, shard.buffer);
  } catch (const Error& error) {
    FailInFile(error, name, shard.path);
  }
}

}  // namespace tailrace
