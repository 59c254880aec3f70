#include "debug/event_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <ctime>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"

namespace tailrace::debug {
namespace {

constexpr size_t kLargestPendingBytes = 256 << 10;
constexpr int64_t kRingSizeNearCap = 1000;
// The last quarter of the cap is for the two rings. They are written at the first Inf, at the
// first NaN and at the end, so each may hold this share.
constexpr int64_t kRingSharesInCap = 32;

template <class T>
void AppendNumber(std::string& out, T number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

void AppendRecord(std::string& out, std::string_view data) {
  AppendNumber<uint64_t>(out, data.size());
  AppendNumber(
      out, tfdbg::RecordChecksum(std::string_view(out).substr(out.size() - tfdbg::kLengthSize)));
  out += data;
  AppendNumber(out, tfdbg::RecordChecksum(data));
}

int64_t RecordSize(std::string_view data) {
  return tfdbg::kRecordHeaderSize + data.size() + tfdbg::kChecksumSize;
}

}  // namespace

EventFiles::Output::~Output() {
  if (descriptor >= 0) close(descriptor);
}

EventFiles::EventFiles(const std::string& root, std::string_view metadata_event, int64_t ring_size,
                       int64_t max_bytes)
    : ring_size_(ring_size), max_bytes_(max_bytes) {
  MakeDirectories(root);
  const std::string usual =
      JoinPath(root, Format("{}.{}.{}", tfdbg::kFilePrefix, std::time(nullptr), HostName()));
  // Other runs may start here in the same second. Whoever makes the first file has the name.
  std::string stem = usual;
  for (int attempt = 2; !Open(tfdbg::kTraces, stem); ++attempt)
    stem = Format("{}-{}", usual, attempt);
  for (int file = tfdbg::kTraces - 1; file >= 0; --file) {
    if (!Open(static_cast<tfdbg::File>(file), stem)) FailWithErrno("create", outputs_[file].path);
  }
  Append(tfdbg::kMetadata, metadata_event);
  Flush(false);
}

bool EventFiles::Open(tfdbg::File file, const std::string& stem) {
  Output& output = outputs_[file];
  output.path = Format("{}.{}", stem, tfdbg::kFileSuffixes[file]);
  output.descriptor = open(output.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (output.descriptor < 0 && errno != EEXIST) FailWithErrno("create", output.path);
  return output.descriptor >= 0;
}

void EventFiles::Append(tfdbg::File file, std::string_view event) {
  if (has_failed_) return;
  Output& output = outputs_[file];
  if (!has_rings() && max_bytes_ > 0 && total_bytes_ + RecordSize(event) > max_bytes_ / 4 * 3) {
    Flush(true);
    ring_size_ = kRingSizeNearCap;
    Warn(
        Format("the dump {} is near its cap of {} bytes: from now on it keeps only the first Inf, "
               "the first NaN and the latest records",
               Quote(output.path), max_bytes_));
  }
  if (has_rings() && file >= tfdbg::kExecution) return AppendToRing(output, event);
  AppendRecord(output.pending, event);
  total_bytes_ += RecordSize(event);
  if (output.pending.size() > kLargestPendingBytes) Flush(!has_rings());
}

void EventFiles::AppendToRing(Output& output, std::string_view event) {
  std::string reused;
  output.ring_bytes += RecordSize(event);
  while (!output.ring.empty() &&
         (output.ring.size() >= ring_size_ ||
          (max_bytes_ > 0 && output.ring_bytes > max_bytes_ / kRingSharesInCap))) {
    reused = std::move(output.ring.front());
    output.ring.pop_front();
    output.ring_bytes -= RecordSize(reused);
  }
  // A large buffer must not stay for the sake of a small record.
  if (reused.capacity() > 2 * event.size() + 1024) std::string().swap(reused);
  reused = event;
  output.ring.push_back(std::move(reused));
}

void EventFiles::Flush(bool include_executions) {
  for (int file = 0; file < (include_executions ? tfdbg::kFileCount : tfdbg::kExecution); ++file) {
    Output& output = outputs_[file];
    for (; !output.ring.empty(); output.ring.pop_front()) {
      AppendRecord(output.pending, output.ring.front());
      if (output.pending.size() > kLargestPendingBytes) Write(output);
    }
    total_bytes_ += std::exchange(output.ring_bytes, 0);
    Write(output);
  }
}

void EventFiles::Write(Output& output) {
  for (std::string_view rest = output.pending; !rest.empty() && !has_failed_;) {
    const bool fits = FitsFileSizeLimit(output.size + rest.size());
    const ssize_t written = fits ? write(output.descriptor, rest.data(), rest.size()) : -1;
    if (written > 0) {
      rest.remove_prefix(written);
      output.size += written;
    } else if (!fits || errno != EINTR) {
      has_failed_ = true;
      Warn(Format("the dump has stopped, as {} cannot be written: {}", Quote(output.path),
                  std::strerror(fits ? errno : EFBIG)));
    }
  }
  output.pending.clear();
}

}  // namespace tailrace::debug
