#include "analysis/profiles/steps.h"

#include <algorithm>
#include <cstring>

#include "analysis/profiles/largest.h"

namespace tailrace::profiles {
namespace {

// The length of a union of intervals, which come in the order of their starts.
struct Union {
  void Add(int64_t start, int64_t stop) {
    if (stop <= end) return;
    length += stop - std::max(start, end);
    end = stop;
  }

  int64_t length = 0;
  int64_t end = INT64_MIN;
};

// Of the length and a few words only.
uint32_t RoughHash(std::string_view name) {
  if (name.size() < 8) return StringHash()(name);
  uint64_t hash = name.size();
  for (const size_t at : {size_t{0}, (name.size() - 8) / 2, name.size() - 8}) {
    uint64_t word = 0;
    std::memcpy(&word, name.data() + at, 8);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash >> 20;
}

void ApplyMarkers(std::span<const StepMarker> markers, std::vector<Step>& steps) {
  std::map<int64_t, StepMarker> by_id;
  for (const StepMarker& marker : markers) by_id[marker.id] = marker;
  for (size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    if (!step.id || !by_id.contains(*step.id)) continue;
    const StepMarker& marker = by_id[*step.id];
    const int64_t start = step.start_ns.value_or(0);
    step.preparing_ns = start - marker.start_ns;
    // The vendor gives a step the whole of a pause that begins before the host has left it.
    const int64_t end = start + step.span_ns();
    if (end < marker.end_ns && i + 1 < steps.size()) {
      step.free_ns += std::max<int64_t>(0, steps[i + 1].start_ns.value_or(0) - end);
    }
  }
}

}  // namespace

std::optional<int64_t> StepAt(std::span<const StepMarker> markers, int64_t time_ns) {
  const auto next =
      std::partition_point(markers.begin(), markers.end(),
                           [&](const StepMarker& marker) { return marker.start_ns <= time_ns; });
  if (next == markers.begin()) return std::nullopt;
  return next[-1].id;
}

int64_t AddGap(Gap gap, std::vector<Gap>& gaps) {
  gaps.push_back(std::move(gap));
  if (gaps.size() < 4 * kMostGaps) return 0;
  KeepLargest(gaps, kMostGaps, [](const Gap& each) { return each.duration_ns; });
  return gaps.back().duration_ns;
}

uint32_t StepBuilder::Intern(std::string_view name) {
  uint32_t& recent = recent_names_[RoughHash(name) % recent_names_.size()];
  if (recent < names_.size() && *names_[recent] == name) return recent;
  if (const auto found = name_ids_.find(name); found != name_ids_.end())
    return recent = found->second;
  if (names_.size() == kOtherNames) return kOtherNames;
  const auto added = name_ids_.emplace(name, names_.size()).first;
  names_.push_back(&added->first);
  return recent = added->second;
}

std::string StepBuilder::NameOf(uint32_t name) const {
  return name == kOtherNames ? "" : *names_[name];
}

void StepBuilder::Add(std::optional<int64_t> step, int64_t start_ns, int64_t duration_ns,
                      uint32_t name, Kind kind) {
  if (!latest_step_ || latest_step_->first != step) latest_step_ = &*steps_.try_emplace(step).first;
  latest_step_->second.push_back({start_ns, start_ns + duration_ns, name, kind});
}

Step StepBuilder::Measure(std::optional<int64_t> id, std::deque<Interval>& intervals,
                          std::vector<Gap>& gaps) {
  const auto is_earlier = [](const Interval& a, const Interval& b) { return a.start < b.start; };
  if (!std::is_sorted(intervals.begin(), intervals.end(), is_earlier)) {
    std::sort(intervals.begin(), intervals.end(), is_earlier);
  }
  Step step = {.id = id, .start_ns = intervals.front().start};
  Union computing;
  Union communication;
  Union busy = {.end = intervals.front().start};
  uint32_t last_to_end = intervals.front().name;
  for (const Interval& interval : intervals) {
    if (const int64_t pause = interval.start - busy.end; pause > shortest_kept_gap_) {
      const int64_t bar =
          AddGap({id, busy.end, pause, NameOf(last_to_end), NameOf(interval.name)}, gaps);
      shortest_kept_gap_ = std::max(shortest_kept_gap_, bar);
    }
    if (interval.end > busy.end) last_to_end = interval.name;
    busy.Add(interval.start, interval.end);
    (interval.kind == kComputing ? computing : communication).Add(interval.start, interval.end);
    if (interval.kind == kReceive) step.bubble_ns += interval.end - interval.start;
  }
  step.computing_ns = computing.length;
  step.communication_ns = communication.length;
  step.overlapped_ns = computing.length + communication.length - busy.length;
  step.free_ns = busy.end - intervals.front().start - busy.length;
  return step;
}

void StepBuilder::Finish(Rank& rank, std::span<const StepMarker> markers) {
  for (auto& [id, intervals] : steps_) rank.steps.push_back(Measure(id, intervals, rank.gaps));
  ApplyMarkers(markers, rank.steps);
}

}  // namespace tailrace::profiles
