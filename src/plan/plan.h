// A flow made ready to run: kernels prepared, and memory laid out.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/memory.h"
#include "op/health.h"
#include "op/packed_weights.h"
#include "plan/flow.h"

namespace tailrace {

class WatchedRun;

// The memory of one run in progress. Any plan can use it; the same plan as last time sets it up for
// free.
struct Workspace {
  uint64_t plan_serial = 0;
  AlignedBytes arena;
  // Between runs, only the ones in the arena are allocated.
  std::vector<Tensor> slots;
  std::vector<Tensor*> inputs;
  // By value, for a watched flow.
  std::vector<TensorHealth> health;
};

// Immutable: many threads may run one plan, each with a workspace of its own.
class Plan {
 public:
  Plan(Flow flow, PackedWeightIndex& packed_index);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  // Moves from `arguments`, which must fit the flow's. If it throws, discard the workspace.
  void Run(std::span<Tensor> arguments, std::span<Tensor> results, Workspace& workspace,
           const RunEnvironment& environment) const;

  const Flow& flow() const { return flow_; }

 private:
  friend class WatchedRun;

  static constexpr int kNoSlot = -1;

  struct Step {
    const Instruction* instruction;
    // Where its entries start in input_values_ and in a workspace's inputs and slots.
    int first_input = 0;
    int first_output = 0;
    // The slots to empty afterwards.
    SmallVector<int, 4> releases;
    // For a loop's end, the step to go back to.
    int loop_start = 0;
    // It has an output whose shape later steps were planned for, but that only a run confirms.
    bool checks_outputs = false;
    // A view in the arena, which is a step only so that it can be watched.
    bool is_idle = false;
    CallSite site;
    Params params;
  };

  // plan.cc
  void AssignSlots();
  void AddStep(int index, const std::vector<int>& last_uses);
  void Prepare(Step& step, Instruction& instruction);
  void SetUp(Workspace& workspace) const;

  // executor.cc
  template <bool kObserved>
  void RunSteps(Workspace& workspace, const RunEnvironment& environment, WatchedRun* watched) const;
  template <bool kObserved>
  void RunKernel(const Step& step, Workspace& workspace, const RunEnvironment& environment,
                 WatchedRun* watched) const;
  void CopyResults(const Workspace& workspace, std::span<Tensor> results) const;
  bool IsLive(const Step& step, const Workspace& workspace) const;
  bool Route(const Step& step, Workspace& workspace) const;
  void CheckOutputs(const Step& step, std::span<const Tensor> outputs) const;

  Flow flow_;
  const uint64_t serial_;
  std::vector<Step> steps_;

  // For each value; constants have none.
  std::vector<int> slot_of_;
  std::vector<ValueId> value_in_slot_;
  std::vector<int64_t> arena_offsets_;
  int64_t arena_size_ = 0;

  // For all the steps' inputs, one after another.
  std::vector<ValueId> input_values_;
  std::vector<const Tensor*> input_constants_;
  std::vector<uint8_t> input_is_last_use_;

  // Slots to empty when a run ends: results, and arguments that no step reads.
  std::vector<int> final_releases_;
  mutable PackedWeights packed_;
};

}  // namespace tailrace
