// Gives concurrent callers state of their own, so that a warm run writes no shared cache line.
#pragma once

#include <array>
#include <atomic>
#include <memory>

namespace tailrace {

inline constexpr unsigned kLanes = 16;

// The calling thread's lane. Threads share lanes when there are many.
inline unsigned OwnLane() {
  static std::atomic<unsigned> next{0};
  thread_local const unsigned lane = next++ % kLanes;
  return lane;
}

// Keeps at most one object for each lane.
template <class T>
class Lanes {
 public:
  ~Lanes() { Clear(); }

  // Null if there is none.
  std::unique_ptr<T> Take() { return Put(nullptr); }
  // Returns the one that was there.
  std::unique_ptr<T> Put(std::unique_ptr<T> object) {
    return std::unique_ptr<T>(slots_[OwnLane()].object.exchange(object.release()));
  }
  void Clear() {
    for (Slot& slot : slots_) delete slot.object.exchange(nullptr);
  }

 private:
  struct alignas(64) Slot {
    std::atomic<T*> object{nullptr};
  };
  std::array<Slot, kLanes> slots_;
};

}  // namespace tailrace
