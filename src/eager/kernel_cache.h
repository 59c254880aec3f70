#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/small_vector.h"
#include "op/bound_op.h"

namespace tailrace {

// All that decides which kernel an eager call runs.
struct KernelKey {
  const OpSchema& schema;
  // As the caller set them: without defaults or inferred values.
  const Attrs& attrs;
  std::span<const DType> input_types;
  std::span<const int> list_lengths;
};

// Checks the call against the op's definition and returns its kernel. Each thread remembers a
// fixed number of recent kernels, so memory is bounded however many attribute values it sees.
std::shared_ptr<const BoundOp> FindKernel(const KernelKey& key);

// Forgets the calling thread's kernels.
void ClearKernelCache();

}  // namespace tailrace
