// Data-parallel loops on the process's one thread pool.
#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace tailrace {

// Threads that a loop started here may use, the caller included. It is 1 inside a loop's body.
int ThreadCount();

// Sets the process-wide default. 0 restores TAILRACE_NUM_THREADS, or else the usable cores.
void SetDefaultThreadCount(int threads);

// Overrides the default on this thread within a scope. 0 changes nothing.
class ScopedThreadCount {
 public:
  explicit ScopedThreadCount(int threads);
  ~ScopedThreadCount();
  ScopedThreadCount(const ScopedThreadCount&) = delete;
  ScopedThreadCount& operator=(const ScopedThreadCount&) = delete;

 private:
  int saved_ = -1;
};

// Calls body(task) for each task in [0, count). Threads claim tasks in order, one at a time.
// The first exception is rethrown in the caller.
void ParallelTasks(int64_t count, FunctionRef<void(int64_t task)> body);

// Below this many cycles in all, handing work to another thread costs more than it saves.
inline constexpr double kMinParallelCycles = 20'000;

namespace internal {
void ParallelRanges(int64_t count, double cycles, FunctionRef<void(int64_t, int64_t)> body);
}

// Calls body(begin, end) on ranges that cover [0, count). The ranges depend on the thread count,
// so results must not: split a reduction by its outputs, or into blocks of a fixed size.
inline void ParallelFor(int64_t count, double cycles_per_item,
                        FunctionRef<void(int64_t begin, int64_t end)> body) {
  const double cycles = static_cast<double>(count) * cycles_per_item;
  if (count > 1 && cycles >= kMinParallelCycles) {
    internal::ParallelRanges(count, cycles, body);
  } else if (count > 0) {
    body(0, count);
  }
}

}  // namespace tailrace
