// One file of checksummed records, which another process may still be appending to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace tailrace::dumps {

// Part of a record. It lasts until its file is next read.
struct Bytes {
  std::string_view view;
  // Large records are mapped, not copied.
  bool is_mapped = false;

  Bytes Part(std::string_view part) const { return {part, is_mapped}; }
  // Gives back the memory behind a stretch that has been looked at. It stays readable.
  void Release(size_t begin, size_t size) const;
};

// How much of a large record is looked at between calls of Release.
inline constexpr size_t kStretchSize = 1 << 20;

struct Damage {
  enum Kind { kMissing, kCutShort, kCorrupt };

  Kind kind;
  std::string path;
  // Everything before this was read.
  uint64_t offset;
  std::string reason;
};
std::string ToString(const Damage& damage);

class RecordFile {
 public:
  explicit RecordFile(std::string path) : path_(std::move(path)) {}
  ~RecordFile();
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;

  // Notes how long the file is now. Next goes no further.
  void Refresh();

  // Visits the next record. False at the end or at damage, which a later call looks at again. A
  // record is damaged too if `visit` fails on it.
  bool Next(FunctionRef<void(Bytes record, uint64_t offset)> visit);

  // Fails with DATA_LOSS unless a sound record starts there.
  Bytes At(uint64_t offset);

  // What stopped the last call of Next, unless it was the end.
  const std::optional<Damage>& damage() const { return damage_; }

 private:
  std::optional<Bytes> Read(uint64_t offset, std::optional<Damage>& damage);
  std::optional<Bytes> Load(uint64_t offset, uint64_t size);
  void Unmap();

  std::string path_;
  int descriptor_ = -1;
  std::string open_failure_;
  uint64_t size_ = 0;
  uint64_t next_ = 0;
  std::optional<Damage> damage_;

  std::string buffer_;
  uint64_t buffer_offset_ = 0;
  void* mapping_ = nullptr;
  size_t mapping_size_ = 0;
};

}  // namespace tailrace::dumps
