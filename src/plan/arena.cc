#include "plan/arena.h"

#include <map>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "op/custom_op_def.h"

namespace tailrace {
namespace {

// A larger value is allocated when its turn comes, so that earlier checks can fail first.
constexpr int64_t kLargestPlacedValue = int64_t{1} << 30;

// Hands out ranges of a block that grows as needed.
class RangeAllocator {
 public:
  int64_t Take(int64_t size) {
    // Looking at only so many keeps planning linear.
    constexpr int kCandidates = 64;
    auto best = free_.end();
    int seen = 0;
    for (auto it = free_.begin(); it != free_.end() && seen < kCandidates; ++it, ++seen) {
      if (it->second >= size && (best == free_.end() || it->second < best->second)) best = it;
    }
    if (best == free_.end()) return Grow(size);
    const auto [offset, available] = *best;
    free_.erase(best);
    if (available > size) free_.emplace(offset + size, available - size);
    return offset;
  }

  void Give(int64_t offset, int64_t size) {
    auto next = free_.lower_bound(offset);
    if (next != free_.end() && next->first == offset + size) {
      size += next->second;
      next = free_.erase(next);
    }
    if (next != free_.begin() && std::prev(next)->first + std::prev(next)->second == offset) {
      std::prev(next)->second += size;
    } else {
      free_.emplace(offset, size);
    }
  }

  int64_t size() const { return end_; }

 private:
  int64_t Grow(int64_t size) {
    int64_t offset = end_;
    if (!free_.empty() && free_.rbegin()->first + free_.rbegin()->second == end_) {
      offset = free_.rbegin()->first;
      free_.erase(offset);
    }
    if (offset + size < end_) free_.emplace(offset + size, end_ - offset - size);
    end_ = std::max(end_, offset + size);
    return offset;
  }

  std::map<int64_t, int64_t> free_;  // Size by offset.
  int64_t end_ = 0;
};

// Whether it may keep its inputs or hand out tensors that it has: see RunContext::input.
bool SharesTensors(const Flow& flow, const Instruction& instruction) {
  const auto has_object = [&](const ValueIds& ids) {
    return std::any_of(ids.begin(), ids.end(),
                       [&](ValueId id) { return kObjectTypes.contains(flow.dtype(id)); });
  };
  return instruction.role != Role::kKernel || instruction.routines || instruction.Has(kStateful) ||
         (instruction.op && IsCustom(instruction.op->schema())) || has_object(instruction.inputs) ||
         has_object(instruction.outputs);
}

std::vector<bool> FindPlaceable(const Flow& flow) {
  std::vector<bool> placeable(flow.values.size());
  for (const Instruction& instruction : flow.instructions) {
    if (!instruction.is_static || SharesTensors(flow, instruction)) continue;
    for (ValueId id : instruction.outputs) {
      const int64_t count = flow.shape(id).num_elements();
      placeable[id] = IsPlain(flow.dtype(id)) && SizeOf(flow.dtype(id)) > 0 && count > 0 &&
                      count <= kLargestPlacedValue / static_cast<int64_t>(SizeOf(flow.dtype(id)));
    }
  }
  for (ValueId id : flow.results) placeable[id] = false;
  // A view is free only when both sides are in the arena, or neither is.
  for (auto it = flow.instructions.rbegin(); it != flow.instructions.rend(); ++it) {
    if (it->Has(kView) && !placeable[it->outputs[0]]) placeable[it->inputs[0]] = false;
    if (!SharesTensors(flow, *it)) continue;
    for (ValueId id : it->inputs) placeable[id] = false;
  }
  for (const Instruction& instruction : flow.instructions) {
    if (instruction.Has(kView) && !placeable[instruction.inputs[0]])
      placeable[instruction.outputs[0]] = false;
  }
  return placeable;
}

class ArenaPlanner {
 public:
  ArenaPlanner(const Flow& flow, const std::vector<int>& last_uses)
      : flow_(flow),
        last_uses_(last_uses),
        placeable_(FindPlaceable(flow)),
        block_of_(flow.values.size(), -1) {
    layout_.offsets.assign(flow.values.size(), ArenaLayout::kOnHeap);
    layout_.is_skipped.resize(flow.instructions.size());
  }

  ArenaLayout Plan() && {
    for (int step = 0; step < flow_.instructions.size(); ++step) {
      const Instruction& instruction = flow_.instructions[step];
      for (ValueId id : instruction.outputs) {
        if (placeable_[id]) Place(id, step);
      }
      for (ValueId id : instruction.inputs) FreeIfDone(id, step);
      for (ValueId id : instruction.outputs) FreeIfDone(id, step);
    }
    layout_.size = ranges_.size();
    return std::move(layout_);
  }

 private:
  // A range of the arena, shared by a value with its views and with what overwrites it.
  struct Block {
    int64_t offset;
    int64_t size;
    int last_use;
  };

  void Place(ValueId id, int step) {
    const Instruction& instruction = flow_.instructions[step];
    int block = -1;
    if (id == instruction.outputs[0] && instruction.Has(kView)) {
      block = block_of_[instruction.inputs[0]];
      layout_.is_skipped[step] = true;
    } else if (id == instruction.outputs[0] && instruction.Has(kInPlace)) {
      block = OverwritableBlock(instruction, step);
    }
    if (block < 0) {
      const int64_t size =
          RoundUp(flow_.shape(id).num_elements() * SizeOf(flow_.dtype(id)), kAlignment);
      block = static_cast<int>(blocks_.size());
      blocks_.push_back({ranges_.Take(size), size, step});
    }
    block_of_[id] = block;
    blocks_[block].last_use = std::max(blocks_[block].last_use, last_uses_[id]);
    layout_.offsets[id] = blocks_[block].offset;
  }

  int OverwritableBlock(const Instruction& instruction, int step) const {
    const Tensor& output = flow_.values[instruction.outputs[0]];
    for (ValueId candidate : instruction.inputs) {
      const int block = block_of_[candidate];
      if (block < 0 || blocks_[block].last_use != step) continue;
      const auto is_safe = [&](ValueId id) {
        return block_of_[id] != block ||
               (flow_.dtype(id) == output.dtype() && flow_.shape(id) == output.shape());
      };
      if (std::all_of(instruction.inputs.begin(), instruction.inputs.end(), is_safe)) return block;
    }
    return -1;
  }

  void FreeIfDone(ValueId id, int step) {
    if (block_of_[id] < 0) return;
    Block& block = blocks_[block_of_[id]];
    if (block.last_use != step) return;
    ranges_.Give(block.offset, block.size);
    block.last_use = -1;
  }

  const Flow& flow_;
  const std::vector<int>& last_uses_;
  const std::vector<bool> placeable_;
  std::vector<int> block_of_;
  std::vector<Block> blocks_;
  RangeAllocator ranges_;
  ArenaLayout layout_;
};

}  // namespace

std::vector<int> FindLastUses(const Flow& flow) {
  std::vector<int> last_uses(flow.values.size(), -1);
  const int count = static_cast<int>(flow.instructions.size());
  for (int step = 0; step < count; ++step) {
    const Instruction& instruction = flow.instructions[step];
    for (ValueId id : instruction.inputs) last_uses[id] = step;
    for (ValueId id : instruction.guards) last_uses[id] = step;
    if (instruction.done != kNoValue) last_uses[instruction.done] = step;
    for (ValueId id : instruction.outputs) {
      // A back edge's use comes before its producer.
      if (last_uses[id] < 0) last_uses[id] = step;
    }
  }
  for (ValueId id : flow.results) last_uses[id] = count;
  return last_uses;
}

ArenaLayout PlanArena(const Flow& flow, const std::vector<int>& last_uses) {
  return ArenaPlanner(flow, last_uses).Plan();
}

}  // namespace tailrace
