// Places the values of a flow in one block of memory, reusing the space of those no longer needed.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/flow.h"

namespace tailrace {

struct ArenaLayout {
  static constexpr int64_t kOnHeap = -1;

  int64_t size = 0;
  // For each value.
  std::vector<int64_t> offsets;
  // For each instruction: it is a view whose output is placed on its input, so it need not run.
  std::vector<bool> is_skipped;
};

// For each value, the index of the last instruction that needs it, or of its producer if none does.
// Results have the number of instructions, and unused arguments -1.
std::vector<int> FindLastUses(const Flow& flow);

// Results, values of unknown size, and values that a kernel might keep stay on the heap.
ArenaLayout PlanArena(const Flow& flow, const std::vector<int>& last_uses);

}  // namespace tailrace
