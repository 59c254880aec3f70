// What a library must know of the process that hosts it.
#pragma once

#include <csignal>
#include <cstdint>
#include <string>

namespace tailrace {

std::string HostName();

// Whether a file may grow to this size. Writing past the limit raises a signal that ends the
// process.
bool FitsFileSizeLimit(int64_t size);

// Threads started in this scope inherit a mask that leaves the host's signals to its own threads.
class ScopedBlockSignals {
 public:
  ScopedBlockSignals();
  ~ScopedBlockSignals();
  ScopedBlockSignals(const ScopedBlockSignals&) = delete;
  ScopedBlockSignals& operator=(const ScopedBlockSignals&) = delete;

 private:
  sigset_t saved_;
};

}  // namespace tailrace
