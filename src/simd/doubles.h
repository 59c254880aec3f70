// The commonest functions of unary.h and binary.h, for doubles.
#pragma once

#include "simd/binary.h"
#include "simd/unary.h"

namespace tailrace::simd {

// For the active instruction set. The loops are null if the function has none.
UnaryLoop FindDoubleLoop(UnaryOp op);
BinaryLoops FindDoubleLoops(BinaryOp op);

}  // namespace tailrace::simd
