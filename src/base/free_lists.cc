#include "base/free_lists.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/spare_blocks.h"
#include "base/usage.h"

namespace tailrace {
namespace {

constexpr size_t kBytesPerList = 16 << 10;
constexpr size_t kHugePage = 2 << 20;

// Only calls to the system count, so that a recycled block costs no atomic operation.
alignas(kAlignment) std::atomic<int64_t> held_bytes{0};
std::atomic<int64_t> peak_bytes{0};

void CountTaken(size_t bytes) {
  const auto count = static_cast<int64_t>(bytes);
  const int64_t held = held_bytes.fetch_add(count, std::memory_order_relaxed) + count;
  for (int64_t peak = PeakBytes(); held > peak && !peak_bytes.compare_exchange_weak(peak, held);) {
  }
}

void GiveBack(void* block, size_t bytes) {
  held_bytes.fetch_sub(static_cast<int64_t>(bytes), std::memory_order_relaxed);
  std::free(block);
}

}  // namespace

int64_t HeldBytes() { return held_bytes.load(std::memory_order_relaxed); }

int64_t PeakBytes() { return peak_bytes.load(std::memory_order_relaxed); }

void ResetPeakBytes() { peak_bytes = HeldBytes(); }

void* FreeLists::AllocateFromSystem(size_t bytes) {
  if (const size_t size = SpareBlockSize(bytes)) {
    if (void* spare = TakeSpareBlock(size)) return spare;
    bytes = size;
  }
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

void FreeLists::FreeToSystem(void* block, size_t bytes) noexcept {
  const size_t size = SpareBlockSize(bytes);
  size > 0
      ? KeepSpareBlock(block, size, [](void* old, size_t old_size) { GiveBack(old, old_size); })
      : GiveBack(block, bytes);
}

void FreeLists::FreeWithoutRoom(void* block, size_t bytes) noexcept {
  if (std::exchange(was_opened_, true)) return FreeToSystem(block, BytesOfClass(SizeClass(bytes)));
  struct Closer {
    ~Closer() { PerThread<FreeLists>().Close(); }
  };
  thread_local Closer closer;
  for (size_t i = 0; i < kSizeClasses; ++i) room_[i] = CeilDiv(kBytesPerList, BytesOfClass(i));
  FreeBlock(block, bytes);
}

void FreeLists::Close() {
  for (size_t i = 0; i < kSizeClasses; ++i) {
    while (heads_[i]) FreeToSystem(std::exchange(heads_[i], heads_[i]->next), BytesOfClass(i));
    room_[i] = 0;
  }
}

}  // namespace tailrace
