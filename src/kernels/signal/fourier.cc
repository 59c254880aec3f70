#include "kernels/signal/fourier.h"

#include <algorithm>
#include <bit>

#include "base/arithmetic.h"

namespace tailrace {
namespace {

constexpr int64_t kFullWidth = 4;

// Calls body(k, j) for each element k of each line j, with the usual counts of lines unrolled.
template <class Body>
void ForElements(int64_t count, int64_t lines, const Body& body) {
  if (lines == kFullWidth) {
    for (int64_t k = 0; k < count; ++k) {
#pragma GCC unroll 4
      for (int64_t j = 0; j < kFullWidth; ++j) body(k, j);
    }
    return;
  }
  for (int64_t j = 0; j < lines; ++j) {
    for (int64_t k = 0; k < count; ++k) body(k, j);
  }
}

}  // namespace

template <class Real>
int64_t Fourier<Real>::Width(int64_t length, int64_t lines) {
  // Several long lines would not fit in the cache together.
  return lines >= kFullWidth && length <= 16384 ? kFullWidth : 1;
}

template <class Real>
double Fourier<Real>::Cycles(int64_t length) {
  return 0.3 * sizeof(Real) * length * std::bit_width<uint64_t>(length);
}

template <class Real>
Fourier<Real>::Fourier(Signal signal, int64_t length, int64_t width)
    : length_(length),
      width_(width),
      packed_(signal == kReal && length % 2 == 0),
      plan_(FourierPlan<Real>::For(packed_ ? length / 2 : length)),
      // The slack holds a packed spectrum's last term, and staggers the parts among the cache's
      // sets.
      part_size_(RoundUp(plan_->capacity() * width, 16) + 80),
      scratch_(4 * part_size_ * sizeof(Real)) {
  Real* memory = scratch_.data<Real>();
  data_ = {memory, memory + part_size_};
  spare_ = {memory + 2 * part_size_, memory + 3 * part_size_};
}

template <class Real>
void Fourier<Real>::Load(const Real* from, Layout layout, bool has_imaginary) {
  if (layout.lines < width_) std::fill_n(scratch_.data<Real>(), 4 * part_size_, Real(0));
  ForElements(layout.count, layout.lines, [=, data = data_, width = width_](int64_t k, int64_t j) {
    const Real* pair = from + j * layout.stride + k * layout.step;
    data.Store(k * width + j, Parts<Real>{pair[0], has_imaginary ? pair[1] : 0});
  });
}

template <class Real>
void Fourier<Real>::Store(Real* to, Layout layout, Real scale, bool has_imaginary) const {
  ForElements(layout.count, layout.lines, [=, data = data_, width = width_](int64_t k, int64_t j) {
    Real* pair = to + j * layout.stride + k * layout.step;
    pair[0] = data.re[k * width + j] * scale;
    if (has_imaginary) pair[1] = data.im[k * width + j] * scale;
  });
}

template <class Real>
void Fourier<Real>::Run(bool inverse) {
  if (inverse) data_ = data_.Swapped();
  plan_->Forward(data_, spare_, width_);
  if (inverse) data_ = data_.Swapped();
}

// Turns the spectrum of the packed signal into the real signal's, or back, apart from the ends.
template <class Real>
void Fourier<Real>::Untangle(bool inverse) {
  const SplitArray<Real> data = data_;
  const int64_t half = length_ / 2, width = width_;
  for (int64_t k = 1; k <= half / 2; ++k) {
    const Complex root = plan_->half_turns()[k];
    const Complex turn(root.imag(), inverse ? root.real() : -root.real());
    ForLanes<Real>(width, [&]<class V>(int64_t j) {
      const int64_t low = k * width + j, high = (half - k) * width + j;
      const Parts<V> term = data.template Load<V>(low).Scaled(Real(0.5));
      const Parts<V> mirrored = data.template Load<V>(high).Scaled(Real(0.5)).Conjugate();
      const Parts<V> even = term + mirrored, odd = (term - mirrored) * turn;
      data.Store(low, even + odd);
      data.Store(high, (even - odd).Conjugate());
    });
  }
}

template <class Real>
void Fourier<Real>::Transform(const Complex* in, Complex* out, int64_t lines, int64_t stride,
                              int64_t step, bool inverse) {
  const Layout layout = {lines, 2 * stride, 2 * step, length_};
  Load(reinterpret_cast<const Real*>(in), layout);
  Run(inverse);
  Store(reinterpret_cast<Real*>(out), layout, inverse ? Real(1) / length_ : 1);
}

template <class Real>
void Fourier<Real>::ToSpectrum(const Real* signals, int64_t lines, int64_t stride,
                               Complex* spectra) {
  const int64_t half = length_ / 2;
  Load(signals, {lines, stride, packed_ ? 2 : 1, plan_->length()}, packed_);
  Run(false);
  if (packed_) {
    Untangle(false);
    for (int64_t j = 0; j < width_; ++j) {
      data_.Store(half * width_ + j, Parts<Real>{data_.re[j] - data_.im[j], 0});
      data_.re[j] += data_.im[j];
    }
  }
  std::fill_n(data_.im, width_, Real(0));
  Store(reinterpret_cast<Real*>(spectra), {lines, 2 * (half + 1), 2, half + 1}, 1);
}

template <class Real>
void Fourier<Real>::ToSignal(const Complex* spectra, int64_t lines, int64_t stride, Real* signals) {
  const int64_t half = length_ / 2;
  Load(reinterpret_cast<const Real*>(spectra), {lines, 2 * stride, 2, half + 1});
  if (packed_) {
    Untangle(true);
    for (int64_t j = 0; j < width_; ++j) {
      const Real first = data_.re[j] / 2, last = data_.re[half * width_ + j] / 2;
      data_.Store(j, Parts<Real>{first + last, first - last});
    }
  } else {
    std::fill_n(data_.im, width_, Real(0));
    ForElements(half, width_, [&](int64_t k, int64_t j) {
      const Parts<Real> term = data_.template Load<Real>((k + 1) * width_ + j);
      data_.Store((length_ - 1 - k) * width_ + j, term.Conjugate());
    });
  }
  Run(true);
  const int64_t count = plan_->length();
  Store(signals, {lines, length_, packed_ ? 2 : 1, count}, Real(1) / count, packed_);
}

template class Fourier<float>;
template class Fourier<double>;

}  // namespace tailrace
