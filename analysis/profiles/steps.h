// Divides each step's time into computing, communication, their overlap and free time.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <string_view>

#include "analysis/profiles/profile.h"
#include "base/string_map.h"

namespace tailrace::profiles {

// When the host began and ended a step.
struct StepMarker {
  int64_t id = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
};

// The last step that had begun by then. The markers are in order.
std::optional<int64_t> StepAt(std::span<const StepMarker> markers, int64_t time_ns);

class StepBuilder {
 public:
  // A receive is communication that also counts as a pipeline's bubble.
  enum Kind : uint8_t { kComputing, kCommunication, kReceive };

  // Numbers names from 0. Once there are very many, all new ones get kOtherNames.
  static constexpr uint32_t kOtherNames = 1 << 18;
  uint32_t Intern(std::string_view name);

  // In any order.
  void Add(std::optional<int64_t> step, int64_t start_ns, int64_t duration_ns, uint32_t name,
           Kind kind);

  // Gives the rank its steps and its longest gaps.
  void Finish(Rank& rank, std::span<const StepMarker> markers);

 private:
  struct Interval {
    int64_t start;
    int64_t end;
    uint32_t name;
    Kind kind;
  };

  Step Measure(std::optional<int64_t> id, std::deque<Interval>& intervals, std::vector<Gap>& gaps);
  std::string NameOf(uint32_t name) const;

  StringMap<uint32_t> name_ids_;
  std::vector<const std::string*> names_;
  // A cache before the map: most rows repeat a few names.
  std::array<uint32_t, 4096> recent_names_ = {};
  std::map<std::optional<int64_t>, std::deque<Interval>> steps_;
  std::pair<const std::optional<int64_t>, std::deque<Interval>>* latest_step_ = nullptr;
  int64_t shortest_kept_gap_ = 0;
};

inline constexpr size_t kMostGaps = 20;

// Adds a gap, and now and then drops all but the longest. Returns a length that a later gap must
// exceed to be worth adding.
int64_t AddGap(Gap gap, std::vector<Gap>& gaps);

}  // namespace tailrace::profiles
