#include "plan/plan.h"

#include <atomic>

#include "plan/arena.h"
#include "plan/watch.h"

namespace tailrace {
namespace {

std::atomic<uint64_t> next_serial{1};

}  // namespace

Plan::Plan(Flow flow, PackedWeightIndex& packed_index)
    : flow_(std::move(flow)), serial_(next_serial++), packed_(packed_index) {
  const std::vector<int> last_uses = FindLastUses(flow_);
  ArenaLayout layout = PlanArena(flow_, last_uses);
  arena_offsets_ = std::move(layout.offsets);
  arena_size_ = layout.size;
  AssignSlots();

  const int count = static_cast<int>(flow_.instructions.size());
  std::vector<int> loop_starts;
  // A skipped view's input is in the arena, so it has nothing to release.
  std::vector<int> step_of(count, -1);
  for (int index = 0; index < count; ++index) {
    const Role role = flow_.instructions[index].role;
    if (role == Role::kLoopBegin) loop_starts.push_back(static_cast<int>(steps_.size()));
    if (role == Role::kLoopBegin || (layout.is_skipped[index] && !flow_.watch)) {
      step_of[index] = static_cast<int>(steps_.size()) - 1;
      continue;
    }
    step_of[index] = static_cast<int>(steps_.size());
    AddStep(index, last_uses);
    steps_.back().is_idle = layout.is_skipped[index];
    if (role == Role::kLoopEnd) {
      steps_.back().loop_start = loop_starts.back();
      loop_starts.pop_back();
    }
  }

  for (int slot = 0; slot < value_in_slot_.size(); ++slot) {
    const ValueId id = value_in_slot_[slot];
    if (arena_offsets_[id] != ArenaLayout::kOnHeap) continue;
    const int step = last_uses[id] >= 0 && last_uses[id] < count ? step_of[last_uses[id]] : -1;
    if (step >= 0) {
      steps_[step].releases.push_back(slot);
    } else {
      final_releases_.push_back(slot);
    }
  }
  for (Step& step : steps_) {
    Prepare(step, flow_.instructions[step.instruction - flow_.instructions.data()]);
  }
}

void Plan::AssignSlots() {
  slot_of_.assign(flow_.values.size(), kNoSlot);
  const auto assign = [&](ValueId id) {
    if (id == kNoValue || slot_of_[id] != kNoSlot || flow_.constant(id)) return;
    slot_of_[id] = static_cast<int>(value_in_slot_.size());
    value_in_slot_.push_back(id);
  };
  // Outputs go first, so that each instruction's are side by side.
  for (const Instruction& instruction : flow_.instructions) {
    for (ValueId id : instruction.outputs) assign(id);
  }
  for (const Instruction& instruction : flow_.instructions) {
    assign(instruction.done);
    for (ValueId id : instruction.inputs) assign(id);
    for (ValueId id : instruction.guards) assign(id);
  }
  for (ValueId id : flow_.arguments) assign(id);
  for (ValueId id : flow_.results) assign(id);
}

void Plan::AddStep(int index, const std::vector<int>& last_uses) {
  const Instruction& instruction = flow_.instructions[index];
  const ValueIds& inputs = instruction.inputs;
  Step& step = steps_.emplace_back();
  step.instruction = &instruction;
  step.first_input = static_cast<int>(input_values_.size());
  if (!instruction.outputs.empty()) step.first_output = slot_of_[instruction.outputs[0]];
  // Counting repeats is quadratic, and ops with long input lists take none of them over.
  constexpr size_t kLongestListToTakeFrom = 1024;
  for (ValueId id : inputs) {
    input_values_.push_back(id);
    input_constants_.push_back(flow_.constant(id));
    input_is_last_use_.push_back(last_uses[id] == index && !flow_.constant(id) &&
                                 inputs.size() <= kLongestListToTakeFrom &&
                                 std::count(inputs.begin(), inputs.end(), id) == 1);
  }
}

void Plan::Prepare(Step& step, Instruction& instruction) {
  const size_t count = instruction.inputs.size();
  step.site = {
      .node_name = instruction.sources ? std::string_view(instruction.sources->back().name) : "",
      .functions = instruction.routines.get(),
      .is_last_use = std::span(input_is_last_use_).subspan(step.first_input, count)};
  std::vector<Tensor> outputs;
  for (ValueId id : instruction.outputs) {
    outputs.push_back(flow_.values[id]);
    step.checks_outputs |= flow_.shape(id).has_rank();
  }
  if (!instruction.is_static) return;

  SmallVector<Tensor*, 8> inputs;
  for (ValueId id : instruction.inputs) inputs.push_back(&flow_.values[id]);
  PrepareContext context({instruction.attrs(), inputs, outputs}, step.params,
                         std::span(input_constants_).subspan(step.first_input, count), &packed_);
  try {
    instruction.op->kernel().Prepare(context);
  } catch (Error& error) {
    error.Blame(instruction.Describe());
    throw;
  }
}

void Plan::SetUp(Workspace& workspace) const {
  workspace.slots.clear();
  workspace.inputs.clear();
  if (workspace.arena.size() < arena_size_) {
    workspace.arena = AlignedBytes();
    workspace.arena = AlignedBytes(arena_size_);
  }
  workspace.slots.reserve(value_in_slot_.size());
  for (ValueId id : value_in_slot_) {
    const Tensor& value = flow_.values[id];
    const int64_t offset = arena_offsets_[id];
    workspace.slots.push_back(
        offset == ArenaLayout::kOnHeap
            ? value
            : Tensor::Over(value.dtype(), value.shape(), workspace.arena.data() + offset, nullptr));
  }
  for (ValueId id : input_values_) {
    // Kernels do not write to inputs, and a constant is never a last use.
    workspace.inputs.push_back(slot_of_[id] == kNoSlot ? const_cast<Tensor*>(&flow_.values[id])
                                                       : &workspace.slots[slot_of_[id]]);
  }
  if (flow_.watch) workspace.health = flow_.watch->health;
  workspace.plan_serial = serial_;
}

}  // namespace tailrace
