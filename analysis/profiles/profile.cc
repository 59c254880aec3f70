#include "analysis/profiles/profile.h"

#include <map>

#include "analysis/profiles/largest.h"
#include "base/format.h"

namespace tailrace::profiles {

std::string Label(const Rank& rank) {
  const std::string path = rank.path.substr(0, rank.path.find_last_not_of('/') + 1);
  const std::string name = rank.id ? Format("rank {}", *rank.id) : path.substr(path.rfind('/') + 1);
  return rank.qualifier.empty() ? name : Format("{} ({})", name, rank.qualifier);
}

Step Total(std::span<const Step> steps) {
  Step total;
  for (const Step& step : steps) {
    total.computing_ns += step.computing_ns;
    total.communication_ns += step.communication_ns;
    total.overlapped_ns += step.overlapped_ns;
    total.free_ns += step.free_ns;
    total.bubble_ns += step.bubble_ns;
  }
  return total;
}

std::vector<Op> MergeOps(std::vector<Op> ops) {
  std::map<std::pair<std::string, std::string>, size_t> places;
  std::vector<Op> merged;
  for (Op& op : ops) {
    const auto [place, is_new] = places.try_emplace({op.type, op.core}, merged.size());
    if (is_new) {
      merged.push_back(std::move(op));
      continue;
    }
    Op& sum = merged[place->second];
    sum.time.Add(op.time);
    sum.flops += op.flops;
    sum.bytes += op.bytes;
  }
  KeepLargest(merged, merged.size(), [](const Op& op) { return op.time.total_ns; });
  return merged;
}

std::vector<Op> OpsOfAllRanks(const Profile& profile) {
  std::vector<Op> ops;
  for (const Rank& rank : profile.ranks) ops.insert(ops.end(), rank.ops.begin(), rank.ops.end());
  return MergeOps(std::move(ops));
}

int64_t TotalTime(std::span<const Op> ops) {
  int64_t total = 0;
  for (const Op& op : ops) total += op.time.total_ns;
  return total;
}

}  // namespace tailrace::profiles
