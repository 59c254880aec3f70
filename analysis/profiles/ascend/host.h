// What the host did, as a trace or a database tells it.
#pragma once

#include "analysis/profiles/steps.h"

namespace tailrace::profiles::ascend {

class Host {
 public:
  void AddMarker(const StepMarker& marker);
  void AddCall(std::string_view level, std::string_view name, int64_t duration_ns);

  // In order of time.
  const std::vector<StepMarker>& markers() const { return markers_; }
  const std::vector<Api>& apis() const { return apis_; }

 private:
  std::vector<StepMarker> markers_;
  std::vector<Api> apis_;
  StringMap<size_t> api_places_;
  std::string key_;
};

}  // namespace tailrace::profiles::ascend
