// The basic functions of two elements, which reductions and other ops build on.
#pragma once

#include "kernels/math/elementwise.h"

namespace tailrace::functions {

struct Add : Function<kNumberTypes | DType::kString> {
  static constexpr auto kSimd = simd::BinaryOp::kAdd;
  static constexpr bool kIgnoresSign = true;
  template <class T>
  static T Apply(T x, T y) {
    return x + y;
  }
  static TString Apply(const TString& x, const TString& y) {
    TString sum;
    char* text = sum.Allocate(x.size() + y.size());
    y.view().copy(text + x.view().copy(text, x.size()), y.size());
    return sum;
  }
};

struct Mul : Function<kNumberTypes> {
  static constexpr auto kSimd = simd::BinaryOp::kMul;
  static constexpr bool kIgnoresSign = true;
  template <class T>
  static T Apply(T x, T y) {
    if constexpr (kIsComplex<T>) {
      // The operator calls a slow routine that tries to recover infinities.
      return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
    } else {
      return x * y;
    }
  }
};

struct SquaredDifference : Function<kInexactTypes | kIndexTypes> {
  static constexpr auto kSimd = simd::BinaryOp::kSquaredDifference;
  template <class T>
  static T Apply(T x, T y) {
    if constexpr (kIsComplex<T>) {
      return Mul::Apply(std::conj(x - y), x - y);
    } else {
      return (x - y) * (x - y);
    }
  }
};

// These two give NaN if either argument is.
struct Maximum : Function<kRealTypes> {
  static constexpr auto kSimd = simd::BinaryOp::kMaximum;
  template <class T>
  static T Apply(T x, T y) {
    return ((x < y) | (y != y)) ? y : x;
  }
};

struct Minimum : Function<kRealTypes> {
  static constexpr auto kSimd = simd::BinaryOp::kMinimum;
  template <class T>
  static T Apply(T x, T y) {
    return ((y < x) | (y != y)) ? y : x;
  }
};

}  // namespace tailrace::functions
