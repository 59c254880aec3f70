// Matrix multiplication for the element types that gemm.h does not take. It is plainer and slower.
#pragma once

#include <cstddef>

#include "simd/gemm.h"

namespace tailrace::simd {

// Integers wrap around, so their signedness makes no difference.
enum class GemmElement { kFloat64, kComplex64, kComplex128, kInt8, kInt16, kInt32, kInt64 };

// C must not overlap the other operands. Results do not depend on the thread count.
void GenericGemm(GemmElement element, const GemmShape& shape, const void* a, const void* b,
                 void* c);

}  // namespace tailrace::simd
