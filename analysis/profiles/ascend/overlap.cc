#include "analysis/profiles/ascend/overlap.h"

#include <algorithm>

namespace tailrace::profiles::ascend {

void OverlapTally::Add(const KernelRow& span) {
  Device& device = devices_[span.device];
  const std::optional<int64_t> id = span.step ? span.step : StepAt(markers_, span.start_ns);
  Step& step = device.steps[id];
  step.id = id;
  step.start_ns = std::min(span.start_ns, step.start_ns.value_or(span.start_ns));
  if (span.name == "Computing") {
    step.computing_ns += span.duration_ns;
  } else if (span.name == "Communication") {
    step.communication_ns += span.duration_ns;
    step.overlapped_ns += span.duration_ns;
  } else if (span.name == "Communication(Not Overlapped)") {
    step.overlapped_ns -= span.duration_ns;
  } else if (span.name == "Free") {
    step.free_ns += span.duration_ns;
    AddGap({id, span.start_ns, span.duration_ns}, device.gaps);
  }
}

void OverlapTally::Finish(std::vector<Rank>& ranks) {
  for (auto& [id, device] : devices_) {
    for (const StepMarker& marker : markers_) {
      const auto found = device.steps.find(marker.id);
      if (found == device.steps.end()) continue;
      found->second.preparing_ns = found->second.start_ns.value_or(0) - marker.start_ns;
    }
    Rank& rank = RankOf(id, ranks);
    rank.gaps = std::move(device.gaps);
    for (auto& [step_id, step] : device.steps) {
      // The spans' lengths are rounded one by one.
      step.overlapped_ns = std::max<int64_t>(step.overlapped_ns, 0);
      rank.steps.push_back(step);
    }
  }
}

}  // namespace tailrace::profiles::ascend
