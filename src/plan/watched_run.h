#pragma once

#include "plan/plan.h"
#include "plan/watch.h"

namespace tailrace {

// One run of a watched flow's plan: measures what each step makes, and tells the observer.
class WatchedRun {
 public:
  WatchedRun(const Plan& plan, Workspace& workspace, const RunEnvironment& environment);
  ~WatchedRun();
  WatchedRun(const WatchedRun&) = delete;
  WatchedRun& operator=(const WatchedRun&) = delete;

  // Once the arguments are in their slots.
  void ReportSettled();
  void BeforeStep(const Plan::Step& step);
  void AfterStep(const Plan::Step& step);
  void ReportResults(std::span<const Tensor> results);

 private:
  const Tensor& TensorOf(ValueId id) const;
  void Measure(const ValueIds& ids);
  // The most that a step's output can be in magnitude, going by its inputs; infinite if unknown.
  double OutputBound(const Instruction& instruction) const;
  void RedoWithoutWinograd(const Plan::Step& step);
  void Report(int node, const OpSchema* schema, const ValueIds& inputs, const ValueIds& outputs);

  const Plan& plan_;
  const Watch& watch_;
  Workspace& workspace_;
  const RunEnvironment& environment_;
  Observer& observer_;
  const bool wants_signs_;
  const bool wants_elements_;
  WatchedPlace place_;
  // By value: it was proved finite without being read, so its range is only a bound.
  std::vector<bool> is_bounded_;
};

}  // namespace tailrace
