// The part of Gemm for batches of products that scalar loops finish before a vector kernel would
// have started.
#pragma once

#include "simd/gemm.h"

namespace tailrace::simd {

bool IsBatchOfTinyItems(const GemmShape& shape, const GemmOperands& operands);
void MultiplyTinyItems(const GemmShape& shape, const GemmOperands& operands);

}  // namespace tailrace::simd
