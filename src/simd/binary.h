// Functions of two floats, applied to arrays on the calling thread.
#pragma once

#include <cstdint>

namespace tailrace::simd {

// kMaximum and kMinimum give NaN if either argument is.
enum class BinaryOp {
  kAdd,
  kAtan2,
  kDiv,
  kDivNoNan,
  kFloorDiv,
  kMaximum,
  kMinimum,
  kMul,
  kMulNoNan,
  kPow,
  kSquaredDifference,
  kSub,
  kXdivy,
  kXlog1py,
  kXlogy
};

// The pointers are untyped so that loops for every dtype share a signature. `out` may equal an
// input.
using BinaryLoop = void (*)(const void* a, const void* b, void* out, int64_t count);

struct BinaryLoops {
  BinaryLoop vectors = nullptr;
  // These repeat the first element of one input. Both may be missing.
  BinaryLoop scalar_first = nullptr;
  BinaryLoop scalar_second = nullptr;
};

// The float loops for the active instruction set.
BinaryLoops FindBinaryLoops(BinaryOp op);

}  // namespace tailrace::simd
