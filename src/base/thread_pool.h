#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

#include "base/function_ref.h"

namespace tailrace {

// Workers that help one caller at a time. They spin briefly between jobs, then sleep.
class ThreadPool {
 public:
  static constexpr int64_t kMaxTasks = (1 << 20) - 1;

  // The process's pool. A forked child gets a new one, as the parent's threads do not follow it.
  static ThreadPool& Instance();

  // Runs the tasks on the caller and at most threads - 1 workers. If another caller has the
  // pool, returns false and runs nothing.
  bool TryRun(int64_t tasks, int threads, FunctionRef<void(int64_t)> body);

  // Whether there are workers and none sleeps, so that a job would reach them in well under a
  // microsecond.
  bool IsAwake() const {
    return wanted_workers_.load(std::memory_order_relaxed) > 0 &&
           sleepers_.load(std::memory_order_relaxed) == 0;
  }

 private:
  void StartWorkers(int count);
  [[noreturn]] void Work(int index);
  void PrefetchJob() const;
  bool RunOneTask();
  void Sleep(uint64_t seen_ticket);

  // Job number, task count and next task in one word, so that a claim cannot straddle two jobs.
  alignas(64) std::atomic<uint64_t> ticket_{0};
  std::atomic<int> wanted_workers_{0};
  std::atomic<const FunctionRef<void(int64_t)>*> body_{nullptr};

  // A job ends when its tasks have, so a worker that was descheduled while idle delays nobody.
  alignas(64) std::atomic<int64_t> unfinished_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;

  alignas(64) std::atomic<uint32_t> wake_count_{0};
  std::atomic<int> sleepers_{0};

  alignas(64) std::atomic<bool> busy_{false};
  int workers_ = 0;
};

}  // namespace tailrace
