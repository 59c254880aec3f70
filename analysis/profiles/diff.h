// Two runs side by side. Times are means for one rank, and for one step if both runs have steps,
// so runs of different lengths and sizes can be compared.
#pragma once

#include "analysis/profiles/profile.h"

namespace tailrace::profiles {

struct Change {
  // An op's type, or a part of a step.
  std::string name;
  // The first run's, then the other's.
  double ns[2] = {};
  double count[2] = {};
};

struct Diff {
  bool is_per_step = false;
  // Each is empty unless both runs tell. The ops that changed most come first.
  std::vector<Change> totals;
  std::vector<Change> ops;
};

Diff Compare(const Profile& first, const Profile& other);

}  // namespace tailrace::profiles
