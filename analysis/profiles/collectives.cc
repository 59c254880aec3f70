#include "analysis/profiles/collectives.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/profiles/largest.h"
#include "base/string_map.h"

namespace tailrace::profiles {
namespace {

constexpr size_t kMostCollectives = 50;

struct Call {
  auto key() const { return std::tie(step, group, turn); }

  std::optional<int64_t> step;
  size_t group;
  // Counts one rank's calls of this name within a step, and over the runs that are in the folder.
  int turn;
  size_t rank;
  int64_t duration_ns;
};

// The two ends of a transfer need not meet, and others in their group take no part.
bool IsPointToPoint(std::string_view name) {
  return name.starts_with("hcom_send") || name.starts_with("hcom_receive") ||
         name.starts_with("hcom_batchSendRecv");
}

void KeepLongest(std::vector<Collective>& collectives) {
  KeepLargest(collectives, kMostCollectives,
              [](const Collective& each) { return each.total_wait_ns; });
}

void AddCollective(const std::string& name, std::span<const Call> calls, Profile& profile) {
  const Call& last =
      *std::min_element(calls.begin(), calls.end(),
                        [](const Call& a, const Call& b) { return a.duration_ns < b.duration_ns; });
  profile.waits.resize(profile.ranks.size());
  Collective collective = {name, last.step, static_cast<int>(calls.size()), last.rank};
  for (const Call& call : calls) {
    const int64_t wait = call.duration_ns - last.duration_ns;
    profile.waits[call.rank].waited_ns += wait;
    collective.total_wait_ns += wait;
    collective.longest_wait_ns = std::max(collective.longest_wait_ns, wait);
  }
  if (collective.total_wait_ns == 0) return;
  Waits& waits = profile.waits[last.rank];
  waits.caused_ns += collective.total_wait_ns;
  waits.delay_ns += collective.total_wait_ns / (collective.participants - 1);
  ++waits.times_late;
  profile.collectives.push_back(std::move(collective));
  if (profile.collectives.size() > 4 * kMostCollectives) KeepLongest(profile.collectives);
}

// `identities` has, for each rank, the first one with the same id and device.
void MatchCalls(const std::string& name, std::vector<Call>& calls,
                std::span<const size_t> identities, Profile& profile) {
  const auto has_group = [](const Call& call) { return call.group != 0; };
  const bool knows_groups = std::all_of(calls.begin(), calls.end(), has_group);
  const auto sort = [&] {
    std::stable_sort(calls.begin(), calls.end(),
                     [](const Call& a, const Call& b) { return a.key() < b.key(); });
  };
  const auto for_each_equal = [&](FunctionRef<void(std::span<Call>)> visit) {
    for (auto first = calls.begin(), end = first; first != calls.end(); first = end) {
      while (end != calls.end() && end->key() == first->key()) ++end;
      visit({first, end});
    }
  };
  for (Call& call : calls) call.group = knows_groups ? call.group : 0;
  sort();
  std::vector<int> turns(identities.size());
  for_each_equal([&](std::span<Call> equal) {
    for (Call& call : equal) call.turn = turns[identities[call.rank]]++;
    for (const Call& call : equal) turns[identities[call.rank]] = 0;
  });
  sort();
  for_each_equal([&](std::span<Call> equal) {
    if (equal.size() > 1) AddCollective(name, equal, profile);
  });
}

}  // namespace

void MatchCollectives(Profile& profile) {
  if (profile.ranks.size() < 2) return;
  std::map<std::pair<int64_t, std::optional<int64_t>>, size_t> first_ranks;
  std::vector<size_t> identities;
  StringMap<std::vector<Call>> calls_by_name;
  for (size_t i = 0; i < profile.ranks.size(); ++i) {
    Rank& rank = profile.ranks[i];
    identities.push_back(rank.id ? first_ranks.try_emplace({*rank.id, rank.device}, i).first->second
                                 : i);
    for (const CollectiveCall& call : std::exchange(rank.calls, {})) {
      if (!IsPointToPoint(call.name))
        calls_by_name[call.name].push_back({call.step, call.group, 0, i, call.duration_ns});
    }
  }
  for (auto& [name, calls] : calls_by_name) MatchCalls(name, calls, identities, profile);
  KeepLongest(profile.collectives);
}

const Waits* WaitsOf(const Profile& profile, size_t rank) {
  if (profile.waits.empty()) return nullptr;
  const Waits& waits = profile.waits[rank];
  return waits.waited_ns > 0 || waits.caused_ns > 0 ? &waits : nullptr;
}

}  // namespace tailrace::profiles
