#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "op/observer.h"

namespace tailrace::capi {

// Times the steps of one run, for its RunMetadata. A fused step goes by the name of the node that
// makes its outputs, and its label lists the others.
class StepStats final : public Observer {
 public:
  StepStats();

  void Before(const OpEvent& event) override;
  void After(const OpEvent& event) override;

  std::string EncodeRunMetadata() const;

 private:
  // Nanoseconds since 1970, which never go back.
  int64_t Now() const;

  std::chrono::nanoseconds clock_offset_;
  // Of the steps in progress, which nest in calls and loops.
  std::vector<int64_t> starts_;
  // A DeviceStepStats message.
  std::string device_stats_;
  int steps_ = 0;
};

}  // namespace tailrace::capi
