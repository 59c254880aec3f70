#include "analysis/profiles/findings.h"

#include <algorithm>

#include "analysis/profiles/largest.h"
#include "analysis/text/units.h"
#include "base/format.h"

namespace tailrace::profiles {
namespace {

// A rank is slow if it causes this many times its share of the waiting, and that is at least this
// much of its own time. Without collectives, it is slow if it computes so much longer than the
// median.
constexpr double kSlowShare = 1.5;
constexpr double kSlowDelay = 0.005;
constexpr double kSlowComputing = 1.05;
constexpr size_t kTopOps = 3;

struct Candidate {
  Finding finding;
  // Summed over ranks.
  int64_t cost_ns = 0;
};

using Candidates = std::vector<Candidate>;

void AddWaitedFor(Profile& profile, Candidates& found) {
  const auto worst =
      std::max_element(profile.waits.begin(), profile.waits.end(),
                       [](const Waits& a, const Waits& b) { return a.caused_ns < b.caused_ns; });
  const size_t index = worst - profile.waits.begin();
  const Rank& rank = profile.ranks[index];
  int64_t all = 0;
  int64_t involved = 0;
  for (const Waits& waits : profile.waits) {
    all += waits.caused_ns;
    involved += waits.caused_ns > 0 || waits.waited_ns > 0;
  }
  if (all == 0 || worst->caused_ns * involved < kSlowShare * all ||
      worst->delay_ns < kSlowDelay * Total(rank.steps).span_ns()) {
    return;
  }
  profile.slow_rank = index;
  std::string text = Format(
      "The straggler is {}: it came last to {} and held the others up for {}, which is {} of all "
      "waiting.",
      Label(rank), FormatCount(worst->times_late, "collective"), FormatTime(worst->delay_ns),
      FormatShare(worst->caused_ns, all));
  for (const Collective& collective : profile.collectives) {
    if (collective.late_rank != index) continue;
    text += Format(" They waited most in {}, up to {}.", collective.name,
                   FormatTime(collective.longest_wait_ns));
    break;
  }
  // It explains the others' exposed communication, so it leads.
  found.push_back({{"straggler", text}, INT64_MAX});
}

void AddLongestComputing(Profile& profile, Candidates& found) {
  std::vector<std::pair<int64_t, size_t>> times;
  for (size_t i = 0; i < profile.ranks.size(); ++i) {
    const Rank& rank = profile.ranks[i];
    if (rank.source != Source::kAscend || rank.steps.empty()) continue;
    times.emplace_back(Total(rank.steps).computing_ns / std::ssize(rank.steps), i);
  }
  if (times.size() < 2) return;
  std::sort(times.begin(), times.end());
  const int64_t median = times[(times.size() - 1) / 2].first;
  const auto [longest, index] = times.back();
  if (longest <= kSlowComputing * median) return;
  profile.slow_rank = index;
  found.push_back(
      {{"straggler", Format("The straggler is {}, judging by computing alone: {} a step, where the "
                            "median rank takes {}.",
                            Label(profile.ranks[index]), FormatTime(longest), FormatTime(median))},
       INT64_MAX});
}

void AddStepFindings(const Profile& profile, Candidates& found) {
  std::vector<Step> totals;
  int64_t steps = 0;
  const Rank* idlest = nullptr;
  for (const Rank& rank : profile.ranks) {
    totals.push_back(Total(rank.steps));
    steps += std::ssize(rank.steps);
    if (!rank.gaps.empty() && (!idlest || rank.gaps[0].duration_ns > idlest->gaps[0].duration_ns))
      idlest = &rank;
  }
  const Step total = Total(totals);
  if (total.exposed_ns() > 0) {
    found.push_back({{"exposed_communication",
                      Format("Exposed communication takes {} of the time, {} a step; computing "
                             "hides {} of all communication.",
                             FormatShare(total.exposed_ns(), total.span_ns()),
                             FormatTime(total.exposed_ns() / steps),
                             FormatShare(total.overlapped_ns, total.communication_ns))},
                     total.exposed_ns()});
  }
  if (total.free_ns <= 0) return;
  std::string text =
      Format("Idle gaps take {} of the time, {} a step.",
             FormatShare(total.free_ns, total.span_ns()), FormatTime(total.free_ns / steps));
  if (idlest) {
    const Gap& gap = idlest->gaps[0];
    text += Format(" The longest is {}", FormatTime(gap.duration_ns));
    if (profile.ranks.size() > 1) text += ", on " + Label(*idlest);
    text += gap.before.empty() ? "." : Format(", before {}.", gap.before);
  }
  found.push_back({{"idle", text}, total.free_ns});
}

void AddTopOps(const Profile& profile, Candidates& found) {
  std::vector<Op> ops = OpsOfAllRanks(profile);
  for (Op& op : ops) op.core.clear();
  ops = MergeOps(std::move(ops));
  const int64_t total = TotalTime(ops);
  if (total <= 0) return;
  ops.resize(std::min(ops.size(), kTopOps));
  std::vector<std::string> shares;
  for (const Op& op : ops)
    shares.push_back(Format("{} ({})", op.type, FormatShare(op.time.total_ns, total)));
  found.push_back({{"top_ops", Format("The top ops by computing time: {}.", Join(shares))}, total});
}

}  // namespace

void AddFindings(Profile& profile) {
  Candidates found;
  if (profile.waits.empty()) {
    AddLongestComputing(profile, found);
  } else {
    AddWaitedFor(profile, found);
  }
  AddStepFindings(profile, found);
  AddTopOps(profile, found);
  KeepLargest(found, found.size(), [](const Candidate& each) { return each.cost_ns; });
  for (Candidate& each : found) profile.findings.push_back(std::move(each.finding));
}

}  // namespace tailrace::profiles
