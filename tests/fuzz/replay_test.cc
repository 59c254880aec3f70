// Replays the inputs that once showed a fault. Each folder of inputs/ is named after its target.
#include <gtest/gtest.h>
#include <unistd.h>

#include "base/file.h"
#include "base/format.h"
#include "fuzz/targets/targets.h"

namespace tailrace::fuzz {
namespace {

TEST(Fuzz, KeptInputsNeitherCrashNorHang) {
  const std::string root = "tests/fuzz/inputs";
  ASSERT_FALSE(ListDirectory(root).empty());
  for (const std::string& target : ListDirectory(root)) {
    for (const std::string& name : ListDirectory(JoinPath(root, target))) {
      const std::string input = ReadFile(Format("{}/{}/{}", root, target, name));
      const auto run = [&] {
        alarm(10);
        fuzz::Run(GetTarget(target), input);
        _exit(0);
      };
      EXPECT_EXIT(run(), testing::ExitedWithCode(0), "") << target << "/" << name;
    }
  }
}

}  // namespace
}  // namespace tailrace::fuzz
