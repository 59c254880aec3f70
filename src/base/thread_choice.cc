#include "base/thread_choice.h"

#include <algorithm>
#include <chrono>

#include "base/parallel.h"

namespace tailrace {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
// A longer step repays any hand-over.
constexpr double kLongestShortStep = 20'000;
// The share of all the time that trials of the slower way may lose.
constexpr double kTrialBudget = 0.005;
constexpr int kMostRunsBetweenTrials = 4096;

}  // namespace

void ThreadChoice::Run(int64_t steps, FunctionRef<void()> work) {
  if (ThreadCount() == 1) return work();
  const bool is_alone = NextIsAlone();
  const ScopedThreadCount threads(is_alone ? 1 : 0);
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  Record(is_alone, time.count() / static_cast<double>(steps));
}

bool ThreadChoice::PrefersAlone() const {
  const double alone = nanoseconds_[1].load(kRelaxed);
  return alone > 0 && alone < nanoseconds_[0].load(kRelaxed);
}

bool ThreadChoice::NextIsAlone() {
  const bool prefers_alone = PrefersAlone();
  if (runs_until_trial_.fetch_sub(1, kRelaxed) > 0) return prefers_alone;
  runs_until_trial_.store(kFewestRunsBetweenTrials, kRelaxed);
  return !prefers_alone && nanoseconds_[0].load(kRelaxed) < kLongestShortStep;
}

void ThreadChoice::Record(bool was_alone, double nanoseconds_per_step) {
  const bool preferred_alone = PrefersAlone();
  const bool was_trial = was_alone != preferred_alone;
  const double before = nanoseconds_[was_alone].load(kRelaxed);
  const double other = nanoseconds_[!was_alone].load(kRelaxed);
  double now = std::max(nanoseconds_per_step, 1.0);
  // Smoothed, so that one interrupted run does not change the choice.
  if (!was_trial && before > 0) now = before + (std::min(now, 1.5 * before) - before) / 4;
  nanoseconds_[was_alone].store(now, kRelaxed);
  if (other == 0) return;

  if (PrefersAlone() != preferred_alone) {
    runs_until_trial_.store(kFewestRunsBetweenTrials, kRelaxed);
  } else if (was_trial) {
    const double runs = (now / other - 1) / kTrialBudget;
    runs_until_trial_.store(static_cast<int>(std::clamp<double>(runs, kFewestRunsBetweenTrials,
                                                                kMostRunsBetweenTrials)),
                            kRelaxed);
  }
}

}  // namespace tailrace
