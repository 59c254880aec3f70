// Sums the spans of a trace's Overlap Analysis into steps. Each goes, whole, to the step in which
// it starts.
#pragma once

#include "analysis/profiles/ascend/kernels.h"

namespace tailrace::profiles::ascend {

class OverlapTally {
 public:
  explicit OverlapTally(std::span<const StepMarker> markers) : markers_(markers) {}

  void Add(const KernelRow& span);
  // Gives each device's rank its steps and gaps.
  void Finish(std::vector<Rank>& ranks);

 private:
  struct Device {
    std::map<std::optional<int64_t>, Step> steps;
    std::vector<Gap> gaps;
  };

  std::span<const StepMarker> markers_;
  std::map<std::optional<int64_t>, Device> devices_;
};

}  // namespace tailrace::profiles::ascend
