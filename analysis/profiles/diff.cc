#include "analysis/profiles/diff.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/profiles/largest.h"

namespace tailrace::profiles {
namespace {

bool HasSteps(const Rank& rank) { return !rank.steps.empty(); }

// TensorFlow's optimiser renames MatMul to _FusedMatMul or _MklNativeFusedMatMul.
std::string PlainType(std::string_view type) {
  if (!type.starts_with("_Mkl") && !type.starts_with("_Fused")) return std::string(type);
  for (const std::string_view prefix : {"_", "Mkl", "Native", "Fused"}) {
    if (type.starts_with(prefix) && !type.starts_with("FusedBatchNorm"))
      type.remove_prefix(prefix.size());
  }
  return std::string(type);
}

void AddTotals(const Profile& profile, int side, std::vector<Change>& totals) {
  std::vector<Step> steps;
  for (const Rank& rank : profile.ranks)
    steps.insert(steps.end(), rank.steps.begin(), rank.steps.end());
  const Step sum = Total(steps);
  const std::pair<const char*, int64_t> parts[] = {{"step", sum.span_ns()},
                                                   {"computing", sum.computing_ns},
                                                   {"communication", sum.communication_ns},
                                                   {"overlapped", sum.overlapped_ns},
                                                   {"exposed", sum.exposed_ns()},
                                                   {"free", sum.free_ns}};
  totals.resize(std::size(parts));
  for (size_t i = 0; i < totals.size(); ++i) {
    totals[i].name = parts[i].first;
    totals[i].ns[side] = static_cast<double>(parts[i].second) / static_cast<double>(steps.size());
  }
}

// Returns whether there are any.
bool AddOps(const Profile& profile, int side, bool is_per_step,
            std::map<std::string, Change>& changes) {
  const auto weight = [&](const Rank& rank) -> int64_t {
    if (rank.ops.empty()) return 0;
    return is_per_step ? std::ssize(rank.steps) + rank.unlisted_steps : 1;
  };
  double divisor = 0;
  for (const Rank& rank : profile.ranks) divisor += static_cast<double>(weight(rank));
  for (const Rank& rank : profile.ranks) {
    if (weight(rank) == 0) continue;
    for (const Op& op : rank.ops) {
      Change& change = changes[PlainType(op.type)];
      change.ns[side] += static_cast<double>(op.time.total_ns) / divisor;
      change.count[side] += static_cast<double>(op.time.count) / divisor;
    }
  }
  return divisor > 0;
}

}  // namespace

Diff Compare(const Profile& first, const Profile& other) {
  Diff diff = {.is_per_step = std::any_of(first.ranks.begin(), first.ranks.end(), HasSteps) &&
                              std::any_of(other.ranks.begin(), other.ranks.end(), HasSteps)};
  if (diff.is_per_step) {
    AddTotals(first, 0, diff.totals);
    AddTotals(other, 1, diff.totals);
  }
  std::map<std::string, Change> changes;
  if (!AddOps(first, 0, diff.is_per_step, changes) || !AddOps(other, 1, diff.is_per_step, changes))
    return diff;
  for (const auto& [type, change] : changes) diff.ops.emplace_back(change).name = type;
  KeepLargest(diff.ops, diff.ops.size(),
              [](const Change& op) { return std::abs(op.ns[1] - op.ns[0]); });
  return diff;
}

}  // namespace tailrace::profiles
