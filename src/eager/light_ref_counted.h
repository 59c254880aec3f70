#pragma once

#include <atomic>
#include <cstdint>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace tailrace {

// RefCounted, for the objects that every eager call retains and releases. It has no virtual
// functions and, like std::shared_ptr, uses no locked instruction until the process has a second
// thread. T is the derived class.
template <class T>
class LightRefCounted {
 public:
  LightRefCounted() = default;
  LightRefCounted(const LightRefCounted&) = delete;
  LightRefCounted& operator=(const LightRefCounted&) = delete;

  void Retain() const { Add(1); }
  void Release() const {
    // A sole owner has nobody to race with.
    if ((!IsSingleThreaded() && is_unique()) || Add(-1) == 1) Destroy();
  }
  bool is_unique() const { return count_.load(std::memory_order_acquire) == 1; }

 private:
  static bool IsSingleThreaded() {
#if __has_include(<sys/single_threaded.h>)
    return __builtin_expect(__libc_single_threaded, 1);
#else
    return false;
#endif
  }

  // Returns the count before.
  int32_t Add(int32_t change) const {
    if (IsSingleThreaded()) {
      const int32_t count = count_.load(std::memory_order_relaxed);
      count_.store(count + change, std::memory_order_relaxed);
      return count;
    }
    return count_.fetch_add(change, std::memory_order_acq_rel);
  }

  [[gnu::noinline]] void Destroy() const { delete static_cast<const T*>(this); }

  mutable std::atomic<int32_t> count_{1};
};

}  // namespace tailrace
