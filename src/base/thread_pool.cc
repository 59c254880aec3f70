#include "base/thread_pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <system_error>
#include <thread>

#include "base/denormals.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/process.h"

namespace tailrace {
namespace {

constexpr int kFieldBits = 20;
constexpr auto kSpinTime = std::chrono::microseconds(100);

int64_t NextTask(uint64_t ticket) { return ticket & ThreadPool::kMaxTasks; }
int64_t TaskCount(uint64_t ticket) { return (ticket >> kFieldBits) & ThreadPool::kMaxTasks; }
uint64_t JobNumber(uint64_t ticket) { return ticket >> (2 * kFieldBits); }

// Spins until `done`, for kSpinTime at most.
template <class Condition>
bool SpinUntil(Condition done) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 64; ++i) {
      if (done()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#else
      asm volatile("yield");
#endif
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

std::atomic<ThreadPool*> instance{nullptr};

}  // namespace

ThreadPool& ThreadPool::Instance() {
  ThreadPool* pool = instance.load(std::memory_order_acquire);
  if (pool) return *pool;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { instance.store(nullptr); });
  // Never destroyed: its workers outlive static destructors.
  auto* fresh = new ThreadPool;
  if (instance.compare_exchange_strong(pool, fresh)) return *fresh;
  delete fresh;
  return *pool;
}

bool ThreadPool::TryRun(int64_t tasks, int threads, FunctionRef<void(int64_t)> body) {
  if (busy_.exchange(true, std::memory_order_acquire)) return false;
  if (workers_ < threads - 1) StartWorkers(threads - 1);

  body_.store(&body, std::memory_order_relaxed);
  unfinished_.store(tasks, std::memory_order_relaxed);
  wanted_workers_.store(threads - 1, std::memory_order_relaxed);
  const uint64_t job = JobNumber(ticket_.load(std::memory_order_relaxed)) + 1;
  ticket_.store(job << (2 * kFieldBits) | tasks << kFieldBits);
  if (sleepers_.load() > 0) {
    wake_count_.fetch_add(1);
    syscall(SYS_futex, &wake_count_, FUTEX_WAKE_PRIVATE, INT32_MAX, nullptr, nullptr, 0);
  }

  while (RunOneTask()) {
  }
  while (!SpinUntil([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
    std::this_thread::yield();
  }

  std::exception_ptr failure;
  if (failed_.load(std::memory_order_relaxed)) {
    std::swap(failure, failure_);
    failed_.store(false, std::memory_order_relaxed);
  }
  busy_.store(false, std::memory_order_release);
  if (failure) std::rethrow_exception(failure);
  return true;
}

void ThreadPool::StartWorkers(int count) {
  const ScopedBlockSignals blocked;
  try {
    for (; workers_ < count; ++workers_) std::thread(&ThreadPool::Work, this, workers_).detach();
  } catch (const std::exception&) {
    // At the process's thread limit, the threads that did start do all the work.
    workers_ = count;
  }
}

// A body reaches its operands through a chain of references into its callers' stack frames. Each
// link would be a miss in this core's cache, so they are fetched together.
void ThreadPool::PrefetchJob() const {
  constexpr uintptr_t kFrameBytes = 20 * kAlignment;
  const auto frames = reinterpret_cast<uintptr_t>(body_.load(std::memory_order_relaxed));
  __builtin_prefetch(&failed_);
  for (uintptr_t offset = 0; offset < kFrameBytes; offset += kAlignment) {
    __builtin_prefetch(reinterpret_cast<const void*>(frames + offset));
  }
}

bool ThreadPool::RunOneTask() {
  uint64_t ticket = ticket_.load(std::memory_order_acquire);
  do {
    if (NextTask(ticket) >= TaskCount(ticket)) return false;
  } while (!ticket_.compare_exchange_weak(ticket, ticket + 1, std::memory_order_acquire));
  try {
    if (!failed_.load(std::memory_order_relaxed)) {
      (*body_.load(std::memory_order_relaxed))(NextTask(ticket));
    }
  } catch (...) {
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
  unfinished_.fetch_sub(1, std::memory_order_release);
  return true;
}

void ThreadPool::Work(int index) {
  pthread_setname_np(pthread_self(), "tailrace");
  const ScopedFlushDenormals flush;
  const ScopedThreadCount no_nesting(1);
  for (;;) {
    const uint64_t seen = ticket_.load(std::memory_order_acquire);
    const bool is_wanted = index < wanted_workers_.load(std::memory_order_relaxed);
    if (is_wanted && RunOneTask()) continue;
    const auto has_new_job = [&] {
      return JobNumber(ticket_.load(std::memory_order_relaxed)) != JobNumber(seen);
    };
    if (is_wanted && SpinUntil(has_new_job)) {
      PrefetchJob();
    } else {
      Sleep(seen);
    }
  }
}

void ThreadPool::Sleep(uint64_t seen_ticket) {
  const uint32_t wakes = wake_count_.load();
  sleepers_.fetch_add(1);
  if (JobNumber(ticket_.load()) == JobNumber(seen_ticket)) {
    syscall(SYS_futex, &wake_count_, FUTEX_WAIT_PRIVATE, wakes, nullptr, nullptr, 0);
  }
  sleepers_.fetch_sub(1);
}

}  // namespace tailrace
