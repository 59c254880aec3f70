// Functions of one float, applied to arrays on the calling thread.
#pragma once

#include <cstdint>

namespace tailrace::simd {

enum class UnaryOp {
  kAbs,
  kAcos,
  kAsin,
  kAtan,
  kAtanh,
  kCeil,
  kCos,
  kElu,
  kErf,
  kErfc,
  kErfinv,
  kExp,
  kExpm1,
  kFloor,
  kLog,
  kLog1p,
  kNeg,
  kReciprocal,
  kRelu,
  kRelu6,
  kRound,
  kRsqrt,
  kSelu,
  kSigmoid,
  kSign,
  kSin,
  kSoftplus,
  kSoftsign,
  kSqrt,
  kSquare,
  kTanh
};

// The pointers are untyped so that loops for every dtype share a signature. They may be equal.
using UnaryLoop = void (*)(const void* in, void* out, int64_t count);

// The float loop for the active instruction set.
UnaryLoop FindUnaryLoop(UnaryOp op);

inline constexpr double kSeluScale = 1.0507009873554804934;
inline constexpr double kSeluAlpha = 1.6732632423543772848;

}  // namespace tailrace::simd
