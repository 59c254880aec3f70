#pragma once

#include <mutex>

namespace tailrace {

// A lock that is never held across fork(): fork waits until no other thread holds any Mutex, so a
// child can go on using inherited models. Never hold one while waiting for the host program.
class Mutex {
 public:
  void lock();
  void unlock();

 private:
  std::mutex mutex_;
};

using Lock = std::lock_guard<Mutex>;

}  // namespace tailrace
