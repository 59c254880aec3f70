#include "kernels/data/fifo_queue.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "op/environment.h"

namespace tailrace {
namespace {

// Nothing wakes a waiter when its run is cancelled, so it looks this often.
constexpr timespec kPollInterval = {.tv_nsec = 10'000'000};
constexpr std::chrono::seconds kPatience{2};

}  // namespace

size_t FifoQueue::size() const {
  const Lock lock(mutex_);
  return elements_.size();
}

bool FifoQueue::is_closed() const {
  const Lock lock(mutex_);
  return is_closed_;
}

void FifoQueue::Enqueue(const RunContext& c, std::vector<Element> elements) {
  if (elements.empty()) return;
  auto next = elements.begin();
  Attempt(c, enqueues_, [&] {
    TR_CHECK(!is_closed_, kCancelled, "the queue is closed");
    while (next != elements.end() && elements_.size() < layout_.capacity) {
      elements_.push_back(std::move(*next++));
    }
    return next == elements.end();
  });
}

std::vector<FifoQueue::Element> FifoQueue::Dequeue(const RunContext& c, size_t fewest,
                                                   size_t most) {
  std::vector<Element> taken;
  if (most == 0) return taken;
  // They are taken as they come, because a batch may be larger than the capacity.
  const auto take = [&] {
    for (; taken.size() < most && !elements_.empty(); elements_.pop_front()) {
      taken.push_back(std::move(elements_.front()));
    }
    TR_CHECK(!is_closed_ || taken.size() >= fewest, kOutOfRange,
             "the queue is closed and has {} of the {} elements asked for", taken.size(), most);
    return is_closed_ || taken.size() == most;
  };
  Attempt(c, dequeues_, take, [&] {
    elements_.insert(elements_.begin(), std::move_iterator(taken.begin()),
                     std::move_iterator(taken.end()));
  });
  return taken;
}

void FifoQueue::Close(const RunContext& c, bool cancels_enqueues) {
  if (cancels_enqueues) {
    const Lock lock(mutex_);
    is_closed_ = true;
    return WakeWaiters();
  }
  Attempt(c, enqueues_, [&] {
    TR_CHECK(!is_closed_, kCancelled, "the queue is already closed");
    is_closed_ = true;
    return true;
  });
}

void FifoQueue::Attempt(const RunContext& c, Line& line, FunctionRef<bool()> step,
                        FunctionRef<void()> undo) {
  const auto start = Cancellation::Clock::now();
  std::unique_lock lock(mutex_);
  const auto place = line.insert(line.end(), &c);
  const auto leave = [&] {
    line.erase(place);
    WakeWaiters();
  };
  try {
    for (size_t size = elements_.size(); place != line.begin() || !step();
         size = elements_.size()) {
      if (elements_.size() != size) WakeWaiters();
      const uint32_t seen = changes_;
      lock.unlock();
      syscall(SYS_futex, &changes_, FUTEX_WAIT_PRIVATE, seen, &kPollInterval, nullptr, 0);
      c.environment().cancellation.Check();
      if (Cancellation::Clock::now() - start > kPatience && !has_warned_.exchange(true)) {
        Warn(
            Format("{} is waiting for another thread, because its queue is {}. The ops of one run "
                   "execute one after another, so none of them can end the wait",
                   Quote(c.node_name()), &line == &enqueues_ ? "full" : "empty"));
      }
      lock.lock();
    }
  } catch (...) {
    if (!lock) lock.lock();
    leave();
    undo();
    throw;
  }
  leave();
}

void FifoQueue::WakeWaiters() {
  if (enqueues_.empty() && dequeues_.empty()) return;
  ++changes_;
  syscall(SYS_futex, &changes_, FUTEX_WAKE_PRIVATE, INT32_MAX, nullptr, nullptr, 0);
}

}  // namespace tailrace
