#include "checkpoint/sorted_table.h"

#include <snappy.h>

#include <vector>

#include "base/crc32c.h"
#include "base/error.h"
#include "checkpoint/encoding.h"
#include "wire/reader.h"

namespace tailrace {
namespace {

// The footer holds the places of a block of metadata and of the block that lists all the others.
constexpr size_t kFooterSize = 48;
constexpr std::string_view kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

// A block is followed by one byte for its compression, and a checksum that covers both.
constexpr size_t kTrailerSize = 5;
constexpr char kUncompressed = 0;
constexpr char kSnappy = 1;
constexpr size_t kMaxSnappyRatio = 32;
// Rows repeat parts of their keys, and a block may be listed many times.
constexpr size_t kMaxGrowth = 256;
constexpr size_t kWrittenBlockSize = 64 << 10;

struct BlockPlace {
  uint64_t offset;
  uint64_t size;
};

BlockPlace TakePlace(std::string_view& bytes) {
  return {wire::Reader::TakeVarint(bytes), wire::Reader::TakeVarint(bytes)};
}

std::string ReadBlock(std::string_view file, BlockPlace place) {
  TR_CHECK(place.offset <= file.size() && place.size <= file.size() &&
               place.offset + place.size + kTrailerSize <= file.size(),
           kDataLoss, "it has {} bytes, but lists a block of {} at offset {}", file.size(),
           place.size, place.offset);
  const std::string_view checked = file.substr(place.offset, place.size + 1);
  TR_CHECK(MaskCrc32c(Crc32c(checked)) == LoadFixed32(checked.data() + checked.size()), kDataLoss,
           "the block at offset {} fails its checksum", place.offset);
  if (checked.back() == kUncompressed) return std::string(checked.substr(0, place.size));

  std::string block;
  size_t size = 0;
  TR_CHECK(checked.back() == kSnappy &&
               snappy::GetUncompressedLength(checked.data(), place.size, &size) &&
               size <= place.size * kMaxSnappyRatio &&
               snappy::Uncompress(checked.data(), place.size, &block),
           kDataLoss, "the block at offset {} cannot be decompressed", place.offset);
  return block;
}

// Counts what a file's blocks and keys come to.
class DecodedSize {
 public:
  explicit DecodedSize(size_t file_size) : file_size_(file_size) {}

  void Add(size_t bytes) {
    total_ += bytes;
    TR_CHECK(total_ <= kMaxGrowth * file_size_, kDataLoss,
             "it decodes to over {} times its size of {} bytes", kMaxGrowth, file_size_);
  }

 private:
  size_t file_size_;
  size_t total_ = 0;
};

// Each row's key shares a prefix with the one before. The block ends with a counted array of the
// offsets of rows that share nothing, which only a binary search needs.
void AddRows(std::string_view block, SortedTable& table, DecodedSize& decoded) {
  decoded.Add(block.size());
  TR_CHECK(block.size() >= 4, kDataLoss, "a block has only {} bytes", block.size());
  const uint64_t tail = 4 * (uint64_t{LoadFixed32(block.data() + block.size() - 4)} + 1);
  TR_CHECK(tail <= block.size(), kDataLoss, "a block is smaller than its list of rows");
  block.remove_suffix(tail);
  for (std::string key; !block.empty();) {
    const uint64_t shared = wire::Reader::TakeVarint(block);
    const uint64_t added = wire::Reader::TakeVarint(block);
    const uint64_t value_size = wire::Reader::TakeVarint(block);
    TR_CHECK(shared <= key.size() && added <= block.size() && value_size <= block.size() - added,
             kDataLoss, "a row does not fit in its block");
    decoded.Add(shared);
    key.resize(shared);
    key += block.substr(0, added);
    table.emplace_hint(table.end(), key, block.substr(added, value_size));
    block.remove_prefix(added + value_size);
  }
}

class BlockBuilder {
 public:
  size_t size() const { return rows_.size(); }

  void Add(std::string_view key, std::string_view value) {
    offsets_.push_back(rows_.size());
    for (size_t number : {size_t{0}, key.size(), value.size()}) AppendVarint(rows_, number);
    rows_.append(key).append(value);
  }

  // Moves the block to the end of `file`, and returns its encoded place.
  std::string Flush(std::string& file) {
    if (offsets_.empty()) offsets_.push_back(0);
    for (uint32_t offset : offsets_) AppendFixed32(rows_, offset);
    AppendFixed32(rows_, offsets_.size());
    std::string place;
    AppendVarint(place, file.size());
    AppendVarint(place, rows_.size());
    rows_ += kUncompressed;
    file += rows_;
    AppendFixed32(file, MaskCrc32c(Crc32c(rows_)));
    rows_.clear();
    offsets_.clear();
    return place;
  }

 private:
  std::string rows_;
  std::vector<uint32_t> offsets_;
};

}  // namespace

SortedTable DecodeSortedTable(std::string_view file) {
  TR_CHECK(file.size() >= kFooterSize, kDataLoss,
           "it is cut short: it has {} bytes, and needs at least {}", file.size(), kFooterSize);
  TR_CHECK(
      file.ends_with(kMagic), kDataLoss,
      "its {} bytes do not end as an index does, so it is cut short or is another kind of file",
      file.size());
  std::string_view footer = file.substr(file.size() - kFooterSize);
  TakePlace(footer);
  SortedTable blocks, table;
  DecodedSize decoded(file.size());
  AddRows(ReadBlock(file, TakePlace(footer)), blocks, decoded);
  for (const auto& block : blocks) {
    std::string_view place = block.second;
    AddRows(ReadBlock(file, TakePlace(place)), table, decoded);
  }
  return table;
}

std::string EncodeSortedTable(const SortedTable& table) {
  std::string file;
  BlockBuilder rows, blocks;
  size_t remaining = table.size();
  for (const auto& [key, value] : table) {
    rows.Add(key, value);
    if (--remaining == 0 || rows.size() >= kWrittenBlockSize) blocks.Add(key, rows.Flush(file));
  }
  std::string footer = BlockBuilder().Flush(file);
  footer += blocks.Flush(file);
  footer.resize(kFooterSize - kMagic.size());
  return file.append(footer).append(kMagic);
}

}  // namespace tailrace
