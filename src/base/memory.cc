#include "base/memory.h"

#include <vector>

#include "base/free_lists.h"

namespace tailrace {
namespace {

// Keeping scratch space would hide an overrun from AddressSanitizer.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kRecycle = false;
#else
constexpr bool kRecycle = true;
#endif

constexpr size_t kLargestKeptScratch = 64 << 20;

struct ScratchStack {
  std::vector<AlignedBytes> levels;
  size_t depth = 0;
};
thread_local ScratchStack scratch_stack;

}  // namespace

void* AllocateBlock(size_t bytes) { return FreeLists::Allocate(bytes); }

void FreeBlock(void* block, size_t bytes) noexcept { FreeLists::Free(block, bytes); }

Scratch::Scratch(size_t bytes) {
  ScratchStack& stack = scratch_stack;
  if (stack.depth == stack.levels.size()) stack.levels.emplace_back();
  AlignedBytes& level = stack.levels[stack.depth];
  if (level.size() < bytes || !level.data()) {
    level = AlignedBytes();
    level = AlignedBytes(bytes);
  }
  data_ = level.data();
  ++stack.depth;
}

Scratch::~Scratch() {
  ScratchStack& stack = scratch_stack;
  AlignedBytes& level = stack.levels[--stack.depth];
  if (!kRecycle || level.size() > kLargestKeptScratch) level = AlignedBytes();
}

}  // namespace tailrace
