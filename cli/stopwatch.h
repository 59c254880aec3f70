#pragma once

#include <time.h>

namespace tailrace::cli {

class Stopwatch {
 public:
  double milliseconds() const { return static_cast<double>(Now() - start_) / 1e6; }

 private:
  static long long Now() {
    timespec now = {};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1'000'000'000LL + now.tv_nsec;
  }

  long long start_ = Now();
};

}  // namespace tailrace::cli
