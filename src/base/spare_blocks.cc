#include "base/spare_blocks.h"

#include <bit>

#include "base/arithmetic.h"
#include "base/mutex.h"
#include "base/small_vector.h"

namespace tailrace {
namespace {

constexpr size_t kSmallest = 128 << 10;
// Larger blocks get huge pages, and so few faults.
constexpr size_t kLargest = 4 << 20;
constexpr size_t kMaxBytes = 16 << 20;

struct Block {
  void* memory;
  size_t size;
};

struct Spares {
  Mutex mutex;
  // The oldest comes first.
  SmallVector<Block, (kMaxBytes + kLargest) / kSmallest> blocks;
  size_t bytes = 0;
};

// Never destroyed: tensors are freed while the process exits.
Spares& TheSpares() {
  static Spares& spares = *new Spares;
  return spares;
}

}  // namespace

size_t SpareBlockSize(size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  return 0;
#endif
  return bytes < kSmallest || bytes >= kLargest ? 0 : RoundUp(bytes, std::bit_floor(bytes) / 4);
}

void* TakeSpareBlock(size_t size) {
  Spares& spares = TheSpares();
  const Lock lock(spares.mutex);
  for (size_t i = spares.blocks.size(); i-- > 0;) {
    const Block block = spares.blocks[i];
    if (block.size != size) continue;
    spares.blocks.erase_at(i);
    spares.bytes -= size;
    return block.memory;
  }
  return nullptr;
}

void KeepSpareBlock(void* block, size_t size, FunctionRef<void(void*, size_t)> free) {
  Spares& spares = TheSpares();
  const Lock lock(spares.mutex);
  spares.blocks.push_back({block, size});
  for (spares.bytes += size; spares.bytes > kMaxBytes; spares.blocks.erase_at(0)) {
    spares.bytes -= spares.blocks[0].size;
    free(spares.blocks[0].memory, spares.blocks[0].size);
  }
}

}  // namespace tailrace
