#include "checkpoint/bundle_index.h"

#include "base/crc32c.h"
#include "base/file.h"
#include "tensor/tensor_proto.h"
#include "wire/reader.h"
#include "wire/writer.h"

namespace tailrace {
namespace {

enum EntryField { kDType = 1, kShape, kShard, kOffset, kSize, kChecksum, kSlices };
enum SliceField { kExtents = 1 };
enum ExtentField { kStart = 1, kLength };
// The header is the row with the empty key.
enum HeaderField { kNumShards = 1, kIsBigEndian, kVersions };
enum VersionField { kProducer = 1, kMinConsumer };
constexpr int kFormatVersion = 1;

TensorSlice DecodeSlice(std::string_view proto) {
  TensorSlice slice;
  for (wire::Reader extents(proto); extents.Next();) {
    if (extents.field() != kExtents) continue;
    Extent extent;
    for (wire::Reader r(extents.Bytes()); r.Next();) {
      if (r.field() == kStart) extent.start = r.Int();
      if (r.field() == kLength) extent.length = r.Int();
    }
    slice.push_back(extent);
  }
  return slice;
}

std::string EncodeSlice(const TensorSlice& slice) {
  std::string proto;
  wire::Writer extents(proto);
  for (const Extent& extent : slice) {
    std::string range;
    if (extent.length != Extent::kWholeAxis) {
      wire::Writer w(range);
      w.add_int64(kStart, extent.start);
      w.add_int64(kLength, extent.length);
    }
    wire::AddBytes(extents, kExtents, range);
  }
  return proto;
}

void CheckVersions(std::string_view proto) {
  for (wire::Reader r(proto); r.Next();) {
    TR_CHECK(r.field() != kMinConsumer || r.Int() <= kFormatVersion, kUnimplemented,
             "it needs a reader of format version {}, and this one has {}", r.Int(),
             kFormatVersion);
  }
}

BundleIndex DecodeIndex(std::string_view file) {
  TR_CHECK(!file.empty(), kDataLoss, "it is empty");
  BundleIndex index = {0, DecodeSortedTable(file)};
  const auto header = index.entries.extract("");
  TR_CHECK(header, kDataLoss, "it has no header");
  for (wire::Reader r(header.mapped()); r.Next();) {
    if (r.field() == kNumShards) index.num_shards = r.Int32();
    if (r.field() == kVersions) CheckVersions(r.Bytes());
    TR_CHECK(r.field() != kIsBigEndian || !r.Bool(), kUnimplemented,
             "it was written on a big-endian machine");
  }
  return index;
}

}  // namespace

BundleEntry DecodeBundleEntry(std::string_view proto) {
  BundleEntry entry;
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == kDType) entry.dtype = static_cast<DType>(r.Int32());
    if (r.field() == kShape) entry.shape = DecodeShape(r.Bytes());
    if (r.field() == kShard) entry.shard = r.Int32();
    if (r.field() == kOffset) entry.offset = r.Int();
    if (r.field() == kSize) entry.size = r.Int();
    if (r.field() == kChecksum) entry.masked_checksum = r.Fixed32();
    if (r.field() == kSlices) entry.slices.push_back(DecodeSlice(r.Bytes()));
  }
  TR_CHECK(entry.shape.num_elements() >= 0, kDataLoss, "the index gives the shape {}", entry.shape);
  TR_CHECK(entry.offset >= 0 && entry.size >= 0 && entry.size <= INT64_MAX - entry.offset,
           kDataLoss, "the index gives {} bytes at offset {}", entry.size, entry.offset);
  return entry;
}

std::string EncodeBundleEntry(const BundleEntry& entry) {
  std::string proto;
  wire::Writer w(proto);
  w.add_int32(kDType, static_cast<int32_t>(entry.dtype));
  wire::AddBytes(w, kShape, EncodeShape(entry.shape));
  w.add_int32(kShard, entry.shard);
  w.add_int64(kOffset, entry.offset);
  w.add_int64(kSize, entry.size);
  w.add_fixed32(kChecksum, entry.masked_checksum);
  for (const TensorSlice& slice : entry.slices) wire::AddBytes(w, kSlices, EncodeSlice(slice));
  return proto;
}

BundleIndex ReadBundleIndex(std::string_view prefix) {
  const std::string path = BundleIndexPath(prefix);
  const SharedBytes file = MapBundleFile(path);
  try {
    return DecodeIndex(file.view());
  } catch (const Error& error) {
    Fail(error.code() == Code::kInvalidArgument ? Code::kDataLoss : error.code(),
         "cannot read the checkpoint index {}: {}", Quote(path), error.message());
  }
}

void WriteBundleIndex(std::string_view prefix, BundleIndex index) {
  std::string versions;
  wire::Writer(versions).add_int32(kProducer, kFormatVersion);
  wire::Writer header(index.entries[""]);
  header.add_int32(kNumShards, index.num_shards);
  wire::AddBytes(header, kVersions, versions);
  WriteFile(BundleIndexPath(prefix), EncodeSortedTable(index.entries));
}

std::string BundleIndexPath(std::string_view prefix) { return Format("{}.index", prefix); }

std::string BundleShardPath(std::string_view prefix, int32_t shard, int32_t num_shards) {
  return Format("{}.data-{:05}-of-{:05}", prefix, shard, num_shards);
}

SharedBytes MapBundleFile(const std::string& path) {
  constexpr size_t kLargestLfsPointer = 1024;
  SharedBytes file;
  try {
    file = MapFile(path);
  } catch (Error& error) {
    if (error.code() == Code::kNotFound) error.AddContext("a checkpoint file is missing");
    throw;
  }
  TR_CHECK(file.size() > kLargestLfsPointer || !file.view().starts_with("version https://git-lfs"),
           kDataLoss, "{} is a Git LFS pointer, not the file itself: run `git lfs pull`",
           Quote(path));
  return file;
}

uint32_t ChecksumLength(uint64_t length, uint32_t previous) {
  return Crc32c({reinterpret_cast<const char*>(&length), length > UINT32_MAX ? 8u : 4u}, previous);
}

}  // namespace tailrace
