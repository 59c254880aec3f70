// The RunMetadata of a traced run.
#include <algorithm>
#include <chrono>

#include "support/c_client.h"
#include "wire/reader.h"

namespace client {
namespace {

using tailrace::wire::Reader;

struct Step {
  std::string name;
  int64_t start = 0;
  int64_t end = 0;
};

std::vector<std::string_view> Fields(std::string_view message, uint32_t field) {
  std::vector<std::string_view> found;
  for (Reader r(message); r.Next();) {
    if (r.field() == field) found.push_back(r.Bytes());
  }
  return found;
}

std::vector<Step> StepsOf(std::string_view metadata) {
  constexpr uint32_t kStartNanos = 13, kEndNanos = 16;
  std::vector<Step> steps;
  for (std::string_view node : Fields(Fields(Fields(metadata, 1).at(0), 1).at(0), 2)) {
    Step& step = steps.emplace_back(Step{std::string(Fields(node, 1).at(0))});
    for (Reader r(node); r.Next();) {
      if (r.field() == kStartNanos) step.start = r.Int();
      if (r.field() == kEndNanos) step.end = step.start + r.Int();
    }
  }
  return steps;
}

int64_t Now() { return std::chrono::system_clock::now().time_since_epoch().count(); }

bool IsSorted(const Dims& times) { return std::is_sorted(times.begin(), times.end()); }

class Trace : public testing::Test {
 protected:
  std::string MetadataOf(std::string_view options) {
    const TF_Buffer buffer = {options.data(), options.size()};
    const Owned<TF_Buffer> metadata = Own(TF_NewBuffer());
    TF_Tensor* fed = value.get();
    TF_Tensor* result = nullptr;
    TF_SessionRun(session, &buffer, &x, &fed, 1, &y, &result, 1, nullptr, 0, metadata.get(),
                  g.status);
    EXPECT_TRUE(g.status.IsOk());
    EXPECT_EQ(FloatsOf(Own(result)), (Floats{2, 5}));
    return TextOf(metadata);
  }

  Graph g;
  const TF_Output x = g.Placeholder("x", {2});
  const TF_Output y = g.Add("Cumsum", {g.Add("Sqrt", {x}, {}, "root"), g.Int(0)}, {}, "sums");
  const TF_Output unused = g.Add("Exp", {x});
  const Owned<TF_Tensor> value = FloatTensor({2}, {4, 9});
  Session session{g};
};

TEST_F(Trace, TimesTheStepsOfTheRunThatAsked) {
  for (const char* level : {"\x08\x01", "\x08\x03"}) {
    // The trace's clock is set from this one, to well within a millisecond.
    const int64_t before = Now() - 1'000'000;
    const std::vector<Step> steps = StepsOf(MetadataOf(level));
    const int64_t after = Now() + 1'000'000;
    ASSERT_EQ(steps.size(), 2);
    EXPECT_EQ(steps[0].name, "root");
    EXPECT_EQ(steps[1].name, "sums");
    EXPECT_TRUE(
        IsSorted(Dims{before, steps[0].start, steps[0].end, steps[1].start, steps[1].end, after}));
    EXPECT_LT(steps[0].start, steps[0].end);
    EXPECT_EQ(MetadataOf(""), "");
  }
}

}  // namespace
}  // namespace client
