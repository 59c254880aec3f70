#include "base/thread_choice.h"

#include <gtest/gtest.h>

#include <set>

#include "base/parallel.h"

namespace tailrace::test {
namespace {

constexpr int kRuns = 10'000;

// Feeds it made-up times for a step, and counts the runs that it gives one thread.
int CountAlone(ThreadChoice& choice, double shared, double alone, int runs = kRuns) {
  int count = 0;
  for (int run = 0; run < runs; ++run) {
    const bool is_alone = choice.NextIsAlone();
    choice.Record(is_alone, is_alone ? alone : shared);
    count += is_alone;
  }
  return count;
}

TEST(ThreadChoice, FollowsTheFasterWayAsCoresMove) {
  ThreadChoice choice;
  EXPECT_LT(CountAlone(choice, 2000, 4000), kRuns / 100);
  EXPECT_GT(CountAlone(choice, 8000, 4000), kRuns * 99 / 100);
  EXPECT_LT(CountAlone(choice, 2000, 4000), kRuns * 3 / 100);
}

TEST(ThreadChoice, NeverTriesLongStepsAlone) {
  ThreadChoice choice;
  EXPECT_EQ(CountAlone(choice, 1e5, 2e5), 0);
}

TEST(ThreadChoice, IgnoresOneInterruptedRun) {
  ThreadChoice choice;
  ASSERT_EQ(CountAlone(choice, 2000, 4000, 50), 1);
  EXPECT_EQ(CountAlone(choice, 1e9, 1e9, 1), 0);
  EXPECT_EQ(CountAlone(choice, 2000, 4000, 50), 0);
}

TEST(ThreadChoice, RunsTheWorkOnceAndRestoresTheThreadCount) {
  const ScopedThreadCount scope(3);
  ThreadChoice choice;
  std::multiset<int> counts;
  // So many steps that each is short on any machine.
  for (int run = 0; run < 100; ++run) choice.Run(1LL << 40, [&] { counts.insert(ThreadCount()); });
  EXPECT_GT(counts.count(1), 0);
  EXPECT_GT(counts.count(3), 0);
  EXPECT_EQ(counts.count(1) + counts.count(3), 100);
  EXPECT_EQ(ThreadCount(), 3);
}

}  // namespace
}  // namespace tailrace::test
