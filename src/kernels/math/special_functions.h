// Scalar functions that the standard library lacks.
#pragma once

#include <cmath>

#include "tensor/dispatch.h"

namespace tailrace {

// NaN at the poles.
double Digamma(double x);
double InverseErf(double x);
// The inverse of the standard normal distribution function.
double NormalQuantile(double probability);

// log(1 + z) and exp(z) - 1, accurate near 0, for complex numbers too.
Complex128 ComplexLog1p(Complex128 z);
Complex128 ComplexExpm1(Complex128 z);

template <class T>
T LogOfOnePlus(T x) {
  if constexpr (kIsComplex<T>) {
    return T(ComplexLog1p(x));
  } else {
    return std::log1p(x);
  }
}

}  // namespace tailrace
