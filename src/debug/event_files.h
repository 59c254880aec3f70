// The six files of one run, with their buffers, rings and size cap.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "debug/tfdbg_format.h"

namespace tailrace::debug {

// Not safe for concurrent use. It writes only when asked to, never on destruction, so a forked
// child can drop what it inherited. Once made, it does not throw for a file's sake.
class EventFiles {
 public:
  // 0 turns off the ring or the cap. Readers look for the metadata, so it is written last.
  EventFiles(const std::string& root, std::string_view metadata_event, int64_t ring_size,
             int64_t max_bytes);
  EventFiles(const EventFiles&) = delete;
  EventFiles& operator=(const EventFiles&) = delete;

  void Append(tfdbg::File file, std::string_view event);
  // Files are written in order, so that no record refers to one that is still in memory.
  void Flush(bool include_executions);

  // Whether executions and traces wait in rings. They do once most of the cap is used, too.
  bool has_rings() const { return ring_size_ > 0; }
  bool is_full() const { return max_bytes_ > 0 && total_bytes_ >= max_bytes_; }
  bool has_failed() const { return has_failed_; }

 private:
  struct Output {
    ~Output();

    std::string path;
    int descriptor = -1;
    int64_t size = 0;
    std::string pending;
    std::deque<std::string> ring;
    int64_t ring_bytes = 0;
  };

  bool Open(tfdbg::File file, const std::string& stem);
  void AppendToRing(Output& output, std::string_view event);
  void Write(Output& output);

  std::array<Output, tfdbg::kFileCount> outputs_;
  int64_t ring_size_;
  const int64_t max_bytes_;
  // Written or pending, but not in a ring.
  int64_t total_bytes_ = 0;
  bool has_failed_ = false;
};

}  // namespace tailrace::debug
