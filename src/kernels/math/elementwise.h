// Kernels for functions of one or two elements. A function is a struct:
//
//   struct Hypot : Function<kFloatTypes, kCostly> {
//     template <class T>
//     static T Apply(T x, T y) { return std::hypot(x, y); }
//   };
//
// and its op is made by MakeBinary<Hypot>. Half types reach Apply as floats. A member
// `kSimd` names a tuned loop that replaces Apply for floats, and for doubles if there is one.
#pragma once

#include <memory>
#include <type_traits>

#include "kernels/kernel_support.h"
#include "kernels/math/broadcast.h"
#include "kernels/math/cast.h"
#include "simd/binary.h"
#include "simd/doubles.h"
#include "simd/unary.h"

// Says that a loop's output overlaps its inputs exactly or not at all. Clang's assume_safety would
// say so of the loop's temporaries too, which gives wrong results if one stays in memory.
#if defined(__clang__)
#define TR_INDEPENDENT_ITERATIONS
#else
#define TR_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace tailrace {

// Calls step(i) for each i in [0, count), in a form that -O2 vectorises.
template <class Step>
[[gnu::always_inline]] inline void VectorizedFor(int64_t count, Step step) {
  const int64_t whole = count & ~int64_t{15};
  TR_INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < whole; ++i) step(i);
  for (int64_t i = whole; i < count; ++i) step(i);
}

// Rough cycles for one element. Only kCheap functions are worth vectorising.
enum Cost { kCheap = 1, kModerate = 8, kCostly = 40 };

template <DTypeSet kDTypes, Cost kElementCost = kCheap>
struct Function {
  static constexpr DTypeSet kTypes = kDTypes;
  static constexpr Cost kCost = kElementCost;
  // Set it if unsigned integers give the same bits as signed ones, so that they share loops.
  static constexpr bool kIgnoresSign = false;
};

inline constexpr DTypeSet kInexactTypes = kFloatTypes | kComplexTypes;

// The signed dtype of an unsigned one's size; any other dtype is its own.
DType SignedType(DType dtype);

struct UnaryFunction {
  simd::UnaryLoop loop;
  double cycles;
};

struct BinaryFunction {
  simd::BinaryLoops loops;
  double cycles;
};

void Apply(const UnaryFunction& function, const Tensor& x, Tensor& y);
// The inputs broadcast to z's shape.
void Apply(const BinaryFunction& function, const Tensor& x, const Tensor& y, Tensor& z);

// Output 0 has the shape that inputs 0 and 1 broadcast to.
void BroadcastInputShapes(ShapeContext& c);

namespace internal {

template <class F, class T>
void UnaryLoop(const void* in, void* out, int64_t count) {
  const auto* x = static_cast<const T*>(in);
  auto* y = static_cast<decltype(F::Apply(*x))*>(out);
  if constexpr (F::kCost == kCheap && std::is_arithmetic_v<T>) {
    VectorizedFor(count, [=](int64_t i) { y[i] = F::Apply(x[i]); });
  } else {
    for (int64_t i = 0; i < count; ++i) y[i] = F::Apply(x[i]);
  }
}

template <class F, class T>
void BinaryLoop(const void* first, const void* second, void* out, int64_t count) {
  const auto* x = static_cast<const T*>(first);
  const auto* y = static_cast<const T*>(second);
  auto* z = static_cast<decltype(F::Apply(*x, *y))*>(out);
  if constexpr (F::kCost == kCheap && std::is_arithmetic_v<T>) {
    VectorizedFor(count, [=](int64_t i) { z[i] = F::Apply(x[i], y[i]); });
  } else {
    for (int64_t i = 0; i < count; ++i) z[i] = F::Apply(x[i], y[i]);
  }
}

// For strings, whose repetitions the walker cannot write out.
template <class F, class T, bool kScalarFirst>
void ScalarLoop(const void* first, const void* second, void* out, int64_t count) {
  const auto* x = static_cast<const T*>(first);
  const auto* y = static_cast<const T*>(second);
  auto* z = static_cast<decltype(F::Apply(*x, *y))*>(out);
  for (int64_t i = 0; i < count; ++i) z[i] = kScalarFirst ? F::Apply(*x, y[i]) : F::Apply(x[i], *y);
}

// The dtype whose loop serves `dtype`. Fails if it is not supported.
DType LoopType(DType dtype, DTypeSet supported, bool ignores_sign);

template <class F>
inline constexpr DTypeSet kLoopTypes = F::kTypes - kHalfTypes -
                                       (F::kIgnoresSign ? kUnsignedTypes : DTypeSet());

template <class F, class T>
concept HasSimdLoop = std::is_floating_point_v<T> && requires {
  F::kSimd;
};

// How many times faster than Apply a tuned loop is, roughly.
inline constexpr double kSimdGain = 4;

template <class F, class T>
UnaryFunction UnaryFor() {
  if constexpr (HasSimdLoop<F, T> && std::is_same_v<T, float>) {
    return {simd::FindUnaryLoop(F::kSimd), double{F::kCost} / kSimdGain};
  } else {
    simd::UnaryLoop tuned = nullptr;
    if constexpr (HasSimdLoop<F, T>) tuned = simd::FindDoubleLoop(F::kSimd);
    return {tuned ? tuned : UnaryLoop<F, T>, F::kCost};
  }
}

template <class F, class T>
BinaryFunction BinaryFor() {
  if constexpr (HasSimdLoop<F, T> && std::is_same_v<T, float>) {
    return {simd::FindBinaryLoops(F::kSimd), double{F::kCost} / kSimdGain};
  } else if constexpr (std::is_same_v<T, TString>) {
    return {{BinaryLoop<F, T>, ScalarLoop<F, T, true>, ScalarLoop<F, T, false>}, kModerate};
  } else {
    simd::BinaryLoops tuned;
    if constexpr (HasSimdLoop<F, T>) tuned = simd::FindDoubleLoops(F::kSimd);
    return {tuned.vectors ? tuned : simd::BinaryLoops{BinaryLoop<F, T>}, F::kCost};
  }
}

std::unique_ptr<Kernel> MakeUnaryKernel(const UnaryFunction& function);
std::unique_ptr<Kernel> MakeBinaryKernel(const BinaryFunction& function);

}  // namespace internal

template <class F>
UnaryFunction FindUnary(DType dtype) {
  dtype = internal::LoopType(dtype, F::kTypes, F::kIgnoresSign);
  return Dispatch<internal::kLoopTypes<F>>(dtype,
                                           []<class T>() { return internal::UnaryFor<F, T>(); });
}

template <class F>
BinaryFunction FindBinary(DType dtype) {
  dtype = internal::LoopType(dtype, F::kTypes, F::kIgnoresSign);
  return Dispatch<internal::kLoopTypes<F>>(dtype,
                                           []<class T>() { return internal::BinaryFor<F, T>(); });
}

// The attribute T, which is bool for ops that have none. Bools count as int8, whose loops
// vectorise.
DType OperandType(const Attrs& attrs);

template <class F>
std::unique_ptr<Kernel> MakeUnary(const Attrs& attrs) {
  return internal::MakeUnaryKernel(FindUnary<F>(OperandType(attrs)));
}

template <class F>
std::unique_ptr<Kernel> MakeBinary(const Attrs& attrs) {
  return internal::MakeBinaryKernel(FindBinary<F>(OperandType(attrs)));
}

}  // namespace tailrace
