// Whether repeated work in short steps should share each step between threads. A hand-over takes
// several times longer between some pairs of cores than others, and a virtual machine's cores
// move, so both ways are timed now and then. No result depends on the choice.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/function_ref.h"

namespace tailrace {

// Callers may overlap: a lost update only loses a timing.
class ThreadChoice {
 public:
  // Calls `work`, which takes so many steps, with the caller's threads or on one.
  void Run(int64_t steps, FunctionRef<void()> work);

  // The two halves of Run, without its clock.
  bool NextIsAlone();
  void Record(bool was_alone, double nanoseconds_per_step);

 private:
  static constexpr int kFewestRunsBetweenTrials = 16;

  bool PrefersAlone() const;

  // Of a step, when shared and when alone. 0 until it has been timed.
  std::atomic<double> nanoseconds_[2] = {0, 0};
  std::atomic<int> runs_until_trial_{kFewestRunsBetweenTrials};
};

}  // namespace tailrace
