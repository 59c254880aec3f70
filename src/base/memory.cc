#include "base/memory.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "base/usage.h"

namespace tailrace {
namespace {

// Recycling would hide a use after free or an overrun from AddressSanitizer.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kRecycle = false;
#else
constexpr bool kRecycle = true;
#endif

constexpr size_t kSizeClasses = 72;  // Up to 4.5 KiB: 1,024 floats and a header.
constexpr size_t kBytesPerList = 16 << 10;
constexpr size_t kHugePage = 2 << 20;
constexpr size_t kLargestKeptScratch = 64 << 20;

// Only calls to the system count, so that a recycled block costs no atomic operation.
alignas(kAlignment) std::atomic<int64_t> held_bytes{0};
std::atomic<int64_t> peak_bytes{0};

void CountTaken(size_t bytes) {
  const auto count = static_cast<int64_t>(bytes);
  const int64_t held = held_bytes.fetch_add(count, std::memory_order_relaxed) + count;
  for (int64_t peak = PeakBytes(); held > peak && !peak_bytes.compare_exchange_weak(peak, held);) {
  }
}

void FreeToSystem(void* block, size_t bytes) {
  held_bytes.fetch_sub(static_cast<int64_t>(bytes), std::memory_order_relaxed);
  std::free(block);
}

struct FreeNode {
  FreeNode* next;
};

// Trivially destructible, so that blocks freed during thread exit still find it.
struct FreeLists {
  FreeNode* heads[kSizeClasses];
  uint16_t lengths[kSizeClasses];
  enum : uint8_t { kUnused, kOpen, kClosed } state;
};
thread_local FreeLists free_lists;

struct FreeListCloser {
  ~FreeListCloser() {
    free_lists.state = FreeLists::kClosed;
    size_t bytes = 0;
    for (FreeNode*& head : free_lists.heads) {
      bytes += kAlignment;
      while (head) FreeToSystem(std::exchange(head, head->next), bytes);
    }
  }
};

[[gnu::noinline]] bool OpenFreeLists(FreeLists& lists) {
  if (lists.state == FreeLists::kClosed) return false;
  thread_local FreeListCloser closer;
  lists.state = FreeLists::kOpen;
  return true;
}

size_t SizeClass(size_t bytes) { return bytes == 0 ? 0 : (bytes - 1) / kAlignment; }

void* AllocateFromSystem(size_t bytes) {
  void* block = nullptr;
  TR_CHECK(posix_memalign(&block, kAlignment, bytes) == 0, kResourceExhausted,
           "out of memory: could not allocate {} bytes", bytes);
  CountTaken(bytes);
  if (bytes >= 2 * kHugePage) {
    // Fewer page faults on first touch and fewer TLB misses after it.
    const size_t skip = -reinterpret_cast<uintptr_t>(block) % kHugePage;
    madvise(static_cast<char*>(block) + skip, (bytes - skip) / kHugePage * kHugePage,
            MADV_HUGEPAGE);
  }
  return block;
}

struct ScratchStack {
  std::vector<AlignedBytes> levels;
  size_t depth = 0;
};
thread_local ScratchStack scratch_stack;

}  // namespace

void* AllocateBlock(size_t bytes) {
  const size_t size_class = SizeClass(bytes);
  if (!kRecycle || size_class >= kSizeClasses) return AllocateFromSystem(bytes);
  FreeLists& lists = free_lists;
  FreeNode* node = lists.heads[size_class];
  if (!node) return AllocateFromSystem((size_class + 1) * kAlignment);
  lists.heads[size_class] = node->next;
  --lists.lengths[size_class];
  return node;
}

void FreeBlock(void* block, size_t bytes) noexcept {
  const size_t size_class = SizeClass(bytes);
  if (!kRecycle || size_class >= kSizeClasses) return FreeToSystem(block, bytes);
  FreeLists& lists = free_lists;
  const bool is_open = lists.state == FreeLists::kOpen || OpenFreeLists(lists);
  if (!is_open || lists.lengths[size_class] * (size_class + 1) * kAlignment >= kBytesPerList) {
    return FreeToSystem(block, (size_class + 1) * kAlignment);
  }
  lists.heads[size_class] = new (block) FreeNode{lists.heads[size_class]};
  ++lists.lengths[size_class];
}

int64_t HeldBytes() { return held_bytes.load(std::memory_order_relaxed); }

int64_t PeakBytes() { return peak_bytes.load(std::memory_order_relaxed); }

void ResetPeakBytes() { peak_bytes = HeldBytes(); }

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
