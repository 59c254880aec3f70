// Recently freed blocks of middling size. malloc would hand their pages back to the kernel, and a
// run whose shapes depend on its data would then spend longer in page faults than in its ops.
#pragma once

#include <cstddef>

#include "base/function_ref.h"

namespace tailrace {

// The size to allocate for a request, so that the block can serve similar ones. It is 0 for a size
// that is not kept.
size_t SpareBlockSize(size_t bytes);

// These take a SpareBlockSize. Null if there is none.
void* TakeSpareBlock(size_t size);
// Calls `free` for the oldest blocks that no longer fit.
void KeepSpareBlock(void* block, size_t size, FunctionRef<void(void* block, size_t size)> free);

}  // namespace tailrace
