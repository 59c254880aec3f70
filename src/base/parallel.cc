#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/per_thread.h"
#include "base/thread_pool.h"
#include "base/usage.h"

namespace tailrace {
namespace {

constexpr int kMaxThreads = 1024;
// More ranges than threads, so that a thread that starts late takes fewer.
constexpr int kRangesPerThread = 4;

std::atomic<int> default_threads{0};
thread_local int threads_used = 1;

struct Scope {
  int threads;
};

// The numbers at the start of a small file; those that are missing stay 0.
std::pair<long, long> ReadNumbers(const char* path) {
  std::pair<long, long> numbers;
  if (FILE* file = std::fopen(path, "re")) {
    if (std::fscanf(file, "%ld %ld", &numbers.first, &numbers.second) < 1) numbers = {};
    std::fclose(file);
  }
  return numbers;
}

int UsableCores() {
  cpu_set_t cpus;
  int cores = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
  auto [quota, period] = ReadNumbers("/sys/fs/cgroup/cpu.max");
  if (period == 0) {
    quota = ReadNumbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").first;
    period = ReadNumbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us").first;
  }
  if (quota > 0 && period > 0) cores = std::min<int64_t>(cores, CeilDiv(quota, period));
  return std::max(cores, 1);
}

int ThreadsFromEnvironment() {
  const char* text = std::getenv("TAILRACE_NUM_THREADS");
  if (!text || !*text) return UsableCores();
  char* end = nullptr;
  const long threads = std::strtol(text, &end, 10);
  if (*end == '\0' && threads > 0) return std::min<long>(threads, kMaxThreads);
  if (*end != '\0' || threads < 0) {
    Warn(Format("TAILRACE_NUM_THREADS is {}, not a positive number: using all cores", Quote(text)));
  }
  return UsableCores();
}

}  // namespace

int ThreadCount() {
  if (const int threads = PerThread<Scope>().threads) return threads;
  if (const int threads = default_threads.load(std::memory_order_relaxed)) return threads;
  static const int from_environment = ThreadsFromEnvironment();
  return from_environment;
}

int TakeThreadsUsed() { return std::exchange(threads_used, 1); }

void SetDefaultThreadCount(int threads) { default_threads = std::clamp(threads, 0, kMaxThreads); }

ScopedThreadCount::ScopedThreadCount(int threads) {
  if (threads > 0)
    saved_ = std::exchange(PerThread<Scope>().threads, std::min(threads, kMaxThreads));
}

ScopedThreadCount::~ScopedThreadCount() {
  if (saved_ >= 0) PerThread<Scope>().threads = saved_;
}

void ParallelTasks(int64_t count, FunctionRef<void(int64_t)> body) {
  const int threads = count > 1 ? ThreadCount() : 1;
  if (threads > 1) {
    const ScopedThreadCount no_nesting(1);
    const int64_t group = CeilDiv(count, ThreadPool::kMaxTasks);
    const auto run_group = [&](int64_t index) {
      const int64_t end = std::min(count, (index + 1) * group);
      for (int64_t task = index * group; task < end; ++task) body(task);
    };
    if (ThreadPool::Instance().TryRun(CeilDiv(count, group), threads, run_group)) {
      threads_used = std::max<int>(threads_used, std::min<int64_t>(threads, count));
      return;
    }
  }
  for (int64_t task = 0; task < count; ++task) body(task);
}

void internal::ParallelRanges(int64_t count, double cycles,
                              FunctionRef<void(int64_t, int64_t)> body) {
  const int threads = ThreadCount();
  if (threads == 1) return body(0, count);
  auto ranges = static_cast<int64_t>(
      std::min<double>(threads * kRangesPerThread, cycles / (kMinParallelCycles / 2)));
  if (ranges > threads) ranges -= ranges % threads;
  ranges = std::min(ranges, count);
  const int64_t size = count / ranges;
  const int64_t longer = count % ranges;
  ParallelTasks(ranges, [&](int64_t i) {
    body(i * size + std::min(i, longer), (i + 1) * size + std::min(i + 1, longer));
  });
}

}  // namespace tailrace
