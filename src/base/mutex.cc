#include "base/mutex.h"

#include <pthread.h>
#include <sched.h>

#include <atomic>

namespace tailrace {
namespace {

// Threads that hold or await a Mutex, counted in stripes so that they share no cache line.
constexpr unsigned kStripes = 16;
struct alignas(64) Stripe {
  std::atomic<int> threads{0};
};
Stripe stripes[kStripes];
std::atomic<unsigned> next_stripe{0};
std::atomic<bool> forking{false};

struct ThreadLocks {
  Stripe* stripe;
  int depth;
};
thread_local ThreadLocks thread_locks;

void BeforeFork() {
  while (forking.exchange(true)) sched_yield();
  const ThreadLocks& own = thread_locks;
  for (Stripe& stripe : stripes) {
    const int own_count = &stripe == own.stripe && own.depth > 0 ? 1 : 0;
    while (stripe.threads.load() > own_count) sched_yield();
  }
}

void AfterForkInParent() { forking.store(false); }

void AfterForkInChild() {
  // Another thread may have been counted while it backed away from the gate.
  for (Stripe& stripe : stripes) stripe.threads.store(0);
  if (thread_locks.depth > 0) thread_locks.stripe->threads.store(1);
  forking.store(false);
}

void EnterGate(ThreadLocks& locks) {
  if (!locks.stripe) {
    [[maybe_unused]] static const int registered =
        pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild);
    locks.stripe = &stripes[next_stripe++ % kStripes];
  }
  for (;;) {
    locks.stripe->threads.fetch_add(1);
    if (!forking.load()) return;
    locks.stripe->threads.fetch_sub(1);
    while (forking.load()) sched_yield();
  }
}

}  // namespace

void Mutex::lock() {
  ThreadLocks& locks = thread_locks;
  if (locks.depth++ == 0) EnterGate(locks);
  mutex_.lock();
}

void Mutex::unlock() {
  mutex_.unlock();
  ThreadLocks& locks = thread_locks;
  if (--locks.depth == 0) locks.stripe->threads.fetch_sub(1, std::memory_order_release);
}

}  // namespace tailrace
