#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <list>
#include <vector>

#include "base/mutex.h"
#include "op/kernel.h"

namespace tailrace {

// A queue between threads. A call that cannot finish waits for other threads' calls, until its run
// is cancelled. Waiting calls are served in the order of their arrival.
class FifoQueue final : public Object {
 public:
  static constexpr std::string_view kKind = "queue";

  // A tensor for each component.
  using Element = std::vector<Tensor>;

  struct Layout {
    std::vector<DType> types;
    // Empty if elements may have any shapes.
    std::vector<Shape> shapes;
    size_t capacity = 0;

    bool operator==(const Layout&) const = default;
  };

  explicit FifoQueue(Layout layout) : layout_(std::move(layout)) {}

  std::string_view kind() const override { return kKind; }
  const Layout& layout() const { return layout_; }
  size_t size() const;
  bool is_closed() const;

  // Fails with CANCELLED once the queue is closed.
  void Enqueue(const RunContext& c, std::vector<Element> elements);
  // If the queue is closed with fewer than `most` elements, gives those. Fails with OUT_OF_RANGE,
  // and takes none, if they are fewer than `fewest`.
  std::vector<Element> Dequeue(const RunContext& c, size_t fewest, size_t most);
  // Waits for the enqueues that came first, unless it cancels them.
  void Close(const RunContext& c, bool cancels_enqueues);

 private:
  // The calls in progress at one end.
  using Line = std::list<const RunContext*>;

  // Calls `step` under the lock, when `c` is first in line, until it returns true. After a
  // failure, it calls `undo` under the lock.
  void Attempt(
      const RunContext& c, Line& line, FunctionRef<bool()> step, FunctionRef<void()> undo = [] {});
  void WakeWaiters();

  const Layout layout_;
  // Waiters sleep on it.
  std::atomic<uint32_t> changes_{0};
  std::atomic<bool> has_warned_{false};
  // Guards the rest.
  mutable Mutex mutex_;
  std::deque<Element> elements_;
  Line enqueues_;
  Line dequeues_;
  bool is_closed_ = false;
};

}  // namespace tailrace
