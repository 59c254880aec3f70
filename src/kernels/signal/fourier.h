// One-dimensional discrete Fourier transforms of any length, in O(n log n) and in double precision.
#pragma once

#include <cstdint>
#include <memory>

#include "tensor/dtype.h"

namespace tailrace {

class FourierPlan;

// None of these scales its result. An object belongs to the thread that made it, and is cheap to
// make again: each thread keeps the tables of its recent lengths. Buffers must not overlap.

class ComplexFourier {
 public:
  explicit ComplexFourier(int64_t length);
  void Forward(const Complex128* in, Complex128* out) const;

 private:
  std::shared_ptr<FourierPlan> plan_;
};

// Between `length` real numbers and the first length / 2 + 1 terms of their spectrum.
class RealFourier {
 public:
  explicit RealFourier(int64_t length);
  void Forward(const double* signal, Complex128* spectrum) const;
  // Ignores the imaginary parts that a real signal's spectrum cannot have.
  void Inverse(const Complex128* spectrum, double* signal) const;

 private:
  int64_t length_;
  std::shared_ptr<FourierPlan> plan_;
};

// A rough cost, for ParallelFor.
double FourierCycles(int64_t length);

}  // namespace tailrace
