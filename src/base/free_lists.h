// AllocateBlock and FreeBlock, inline, for the few callers that would notice a call.
#pragma once

#include <cstdint>
#include <new>

#include "base/memory.h"
#include "base/per_thread.h"

namespace tailrace {

// One thread's freed small blocks, by size.
class FreeLists {
 public:
  [[gnu::always_inline]] static void* Allocate(size_t bytes) {
    const size_t size_class = SizeClass(bytes);
    if (size_class >= kSizeClasses) return AllocateFromSystem(bytes);
    FreeLists& lists = PerThread<FreeLists>();
    Node* node = lists.heads_[size_class];
    if (!node) return AllocateFromSystem(BytesOfClass(size_class));
    lists.heads_[size_class] = node->next;
    ++lists.room_[size_class];
    return node;
  }

  [[gnu::always_inline]] static void Free(void* block, size_t bytes) noexcept {
    const size_t size_class = SizeClass(bytes);
    if (size_class >= kSizeClasses) [[unlikely]] {
      return FreeToSystem(block, bytes);
    }
    FreeLists& lists = PerThread<FreeLists>();
    if (lists.room_[size_class] == 0) return lists.FreeWithoutRoom(block, bytes);
    lists.heads_[size_class] = new (block) Node{lists.heads_[size_class]};
    --lists.room_[size_class];
  }

 private:
  static constexpr size_t kSizeClasses = 72;  // Up to 4.5 KiB: 1,024 floats and a header.

  struct Node {
    Node* next;
  };

  static size_t SizeClass(size_t bytes) {
    // Recycling would hide a use after free or an overrun from AddressSanitizer.
#ifdef __SANITIZE_ADDRESS__
    return kSizeClasses;
#endif
    return (bytes - (bytes > 0)) / kAlignment;
  }
  static size_t BytesOfClass(size_t size_class) { return (size_class + 1) * kAlignment; }

  [[gnu::cold]] static void* AllocateFromSystem(size_t bytes);
  static void FreeToSystem(void* block, size_t bytes) noexcept;
  [[gnu::cold]] void FreeWithoutRoom(void* block, size_t bytes) noexcept;
  void Close();

  Node* heads_[kSizeClasses];
  // How many more blocks each list takes: none until the lists are open, and once they are closed.
  uint16_t room_[kSizeClasses];
  bool was_opened_;
};

}  // namespace tailrace
