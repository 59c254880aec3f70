// Fourier transforms of complex and real signals, a few lines at a time. Real is float or double.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>

#include "base/memory.h"
#include "kernels/signal/fourier_plan.h"

namespace tailrace {

// The working space of one thread. Inverse transforms divide by the length.
template <class Real>
class Fourier {
 public:
  using Complex = std::complex<Real>;
  enum Signal { kComplex, kReal };

  // How many lines to give each call, when there are `lines` in all.
  static int64_t Width(int64_t length, int64_t lines);
  // A rough cost of one line, for ParallelFor.
  static double Cycles(int64_t length);

  // Each call then takes up to `width` lines.
  Fourier(Signal signal, int64_t length, int64_t width);

  // Element k of line j is at j * stride + k * step. `in` may be `out`.
  void Transform(const Complex* in, Complex* out, int64_t lines, int64_t stride, int64_t step,
                 bool inverse);

  // Between real signals and the first length / 2 + 1 terms of their spectra. The input's lines are
  // `stride` apart, and the output's are adjacent.
  void ToSpectrum(const Real* signals, int64_t lines, int64_t stride, Complex* spectra);
  // Ignores the imaginary parts that a real signal's spectrum cannot have.
  void ToSignal(const Complex* spectra, int64_t lines, int64_t stride, Real* signals);

 private:
  // Where lines of pairs lie, counted in Reals.
  struct Layout {
    int64_t lines;
    int64_t stride;
    int64_t step;
    int64_t count;
  };

  void Load(const Real* from, Layout layout, bool has_imaginary = true);
  void Store(Real* to, Layout layout, Real scale, bool has_imaginary = true) const;
  void Run(bool inverse);
  void Untangle(bool inverse);

  int64_t length_;
  int64_t width_;
  // A real signal of even length is transformed as half as many complex numbers.
  bool packed_;
  std::shared_ptr<const FourierPlan<Real>> plan_;
  int64_t part_size_;
  Scratch scratch_;
  SplitArray<Real> data_;
  SplitArray<Real> spare_;
};

}  // namespace tailrace
