#include "analysis/dumps/record_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "debug/tfdbg_format.h"

namespace tailrace::dumps {
namespace {

constexpr uint64_t kReadAhead = 1 << 16;

uint64_t RoundDownToPage(uint64_t place) {
  static const uint64_t page_size = sysconf(_SC_PAGESIZE);
  return place - place % page_size;
}

template <class Number>
Number NumberAt(std::string_view bytes, size_t at) {
  Number number = 0;
  std::memcpy(&number, bytes.data() + at, sizeof(number));
  return number;
}

uint32_t Checksum(const Bytes& bytes) {
  uint32_t crc = 0;
  for (size_t at = 0; at < bytes.view.size(); at += kStretchSize) {
    const std::string_view stretch = bytes.view.substr(at, kStretchSize);
    crc = Crc32c(stretch, crc);
    bytes.Release(at, stretch.size());
  }
  return MaskCrc32c(crc);
}

}  // namespace

void Bytes::Release(size_t begin, size_t size) const {
  if (!is_mapped) return;
  char* start = const_cast<char*>(view.data()) + begin;
  const auto address = reinterpret_cast<uintptr_t>(start);
  const size_t into_page = address - RoundDownToPage(address);
  madvise(start - into_page, into_page + size, MADV_DONTNEED);
}

std::string ToString(const Damage& damage) {
  if (damage.kind == Damage::kMissing) {
    return Format("{} cannot be read: {}", Quote(damage.path), damage.reason);
  }
  return Format("{} was read only up to byte {}: {}", Quote(damage.path), damage.offset,
                damage.reason);
}

RecordFile::~RecordFile() {
  Unmap();
  if (descriptor_ >= 0) close(descriptor_);
}

void RecordFile::Unmap() {
  if (mapping_) munmap(mapping_, mapping_size_);
  mapping_ = nullptr;
}

void RecordFile::Refresh() {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  if (descriptor_ < 0) descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status = {};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) {
    open_failure_ = std::strerror(errno);
  } else {
    open_failure_ = S_ISREG(status.st_mode) ? "" : "it is not a regular file";
  }
  size_ = open_failure_.empty() ? status.st_size : 0;
  buffer_.clear();
}

std::optional<Bytes> RecordFile::Load(uint64_t offset, uint64_t size) {
  if (offset > size_ || size > size_ - offset) return std::nullopt;
  if (size > kStretchSize) {
    // Touching a mapping past the file's end is fatal, and the file may have shrunk.
    if (lseek(descriptor_, 0, SEEK_END) < static_cast<off_t>(offset + size)) return std::nullopt;
    Unmap();
    const uint64_t start = RoundDownToPage(offset);
    mapping_size_ = offset + size - start;
    void* mapping = mmap(nullptr, mapping_size_, PROT_READ, MAP_SHARED, descriptor_, start);
    if (mapping == MAP_FAILED) FailWithErrno("map", path_);
    mapping_ = mapping;
    return Bytes{{static_cast<const char*>(mapping) + (offset - start), size}, true};
  }
  const auto is_buffered = [&] {
    return offset >= buffer_offset_ && offset + size <= buffer_offset_ + buffer_.size();
  };
  if (!is_buffered()) {
    buffer_offset_ = offset;
    buffer_.resize(std::min(std::max(size, kReadAhead), size_ - offset));
    const ssize_t count = pread(descriptor_, buffer_.data(), buffer_.size(), offset);
    buffer_.resize(std::max<ssize_t>(count, 0));
    if (count < 0) FailWithErrno("read", path_);
    if (!is_buffered()) return std::nullopt;
  }
  return Bytes{{buffer_.data() + (offset - buffer_offset_), size}};
}

std::optional<Bytes> RecordFile::Read(uint64_t offset, std::optional<Damage>& damage) {
  using tfdbg::kChecksumSize, tfdbg::kLengthSize, tfdbg::kRecordHeaderSize;
  constexpr const char* kUnfinished = "a record is cut short, or is still being written";
  const auto stop = [&](Damage::Kind kind, const char* reason) {
    damage = {kind, path_, offset, reason};
    return std::nullopt;
  };
  if (!open_failure_.empty()) return stop(Damage::kMissing, open_failure_.c_str());

  const std::optional<Bytes> header = Load(offset, kRecordHeaderSize);
  if (!header) return stop(Damage::kCutShort, kUnfinished);
  if (tfdbg::RecordChecksum(header->view.substr(0, kLengthSize)) !=
      NumberAt<uint32_t>(header->view, kLengthSize)) {
    return stop(Damage::kCorrupt, "a record's length has the wrong checksum");
  }
  const uint64_t length = std::min(NumberAt<uint64_t>(header->view, 0), size_);
  const std::optional<Bytes> body = Load(offset + kRecordHeaderSize, length + kChecksumSize);
  if (!body) return stop(Damage::kCutShort, kUnfinished);
  const Bytes data = body->Part(body->view.substr(0, length));
  if (Checksum(data) != NumberAt<uint32_t>(body->view, length)) {
    return stop(Damage::kCorrupt, "a record has the wrong checksum");
  }
  return data;
}

bool RecordFile::Next(FunctionRef<void(Bytes, uint64_t)> visit) {
  damage_.reset();
  if (next_ == size_ && open_failure_.empty()) return false;
  try {
    const std::optional<Bytes> record = Read(next_, damage_);
    if (!record) return false;
    visit(*record, next_);
    next_ += tfdbg::kRecordHeaderSize + record->view.size() + tfdbg::kChecksumSize;
    return true;
  } catch (const Error& error) {
    damage_ = {Damage::kCorrupt, path_, next_, error.message()};
    return false;
  }
}

Bytes RecordFile::At(uint64_t offset) {
  if (offset >= next_) Refresh();
  std::optional<Damage> damage;
  const std::optional<Bytes> record = Read(offset, damage);
  if (record) return *record;
  Fail(Code::kDataLoss, "cannot read byte {} of {}: {}", offset, Quote(path_),
       damage ? damage->reason : "");
}

}  // namespace tailrace::dumps
