// Aligned memory for tensors, packed weights and scratch space.
#pragma once

#include <cstddef>
#include <memory>

namespace tailrace {

inline constexpr size_t kAlignment = 64;

// Small blocks come from bounded per-thread free lists. Fails with RESOURCE_EXHAUSTED.
void* AllocateBlock(size_t bytes);
// `bytes` is the size that was asked for. Any thread may free any block.
void FreeBlock(void* block, size_t bytes) noexcept;

// A base class whose objects are allocated with AllocateBlock.
struct Pooled {
  static void* operator new(size_t bytes) { return AllocateBlock(bytes); }
  static void operator delete(void* block, size_t bytes) { FreeBlock(block, bytes); }
};

// Owns uninitialised aligned memory.
class AlignedBytes {
 public:
  AlignedBytes() = default;
  explicit AlignedBytes(size_t size) : block_(AllocateBlock(size), Deleter{size}) {}

  size_t size() const { return block_ ? block_.get_deleter().size : 0; }
  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(block_.get());
  }

 private:
  struct Deleter {
    size_t size;
    void operator()(void* block) const { FreeBlock(block, size); }
  };
  std::unique_ptr<void, Deleter> block_;
};

// Uninitialised aligned memory for one scope. It comes from a per-thread stack that is kept
// between calls, so a warm kernel allocates nothing. Scopes may nest.
class Scratch {
 public:
  explicit Scratch(size_t bytes);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  template <class T>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_;
};

}  // namespace tailrace
