#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <random>

namespace tailrace::fuzz {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  int64_t Below(int64_t limit) { return static_cast<int64_t>(engine_() % limit); }
  bool OneIn(int64_t count) { return Below(count) == 0; }

  template <class Items>
  auto Pick(const Items& items) {
    return *std::next(std::begin(items), Below(std::size(items)));
  }
  template <class T>
  T Pick(std::initializer_list<T> items) {
    return items.begin()[Below(items.size())];
  }

  // Small, or near a power of two at which some size overflows.
  int64_t HostileInteger() {
    if (OneIn(2)) return Below(12) - 3;
    const uint64_t power = uint64_t{1} << Pick({4, 6, 8, 16, 30, 31, 31, 32, 40, 61, 62, 63, 63});
    return static_cast<int64_t>((OneIn(4) ? -power : power) + Below(3) - 1);
  }
  double HostileReal() {
    using Limits = std::numeric_limits<float>;
    if (OneIn(2)) return static_cast<double>(HostileInteger());
    const double size = Pick<double>({0, 1e-30, 1e-6, 0.5, 0.999999, 1.5, Limits::denorm_min(),
                                      Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
    return OneIn(3) ? -size : size;
  }

 private:
  std::minstd_rand engine_;
};

}  // namespace tailrace::fuzz
