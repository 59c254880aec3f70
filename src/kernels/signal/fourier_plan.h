// The discrete Fourier transform of any length, in O(n log n). Real is float or double.
#pragma once

#include <complex>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

namespace tailrace {

// A complex number, or a vector of them.
template <class V>
struct Parts {
  Parts operator+(Parts other) const { return {re + other.re, im + other.im}; }
  Parts operator-(Parts other) const { return {re - other.re, im - other.im}; }
  template <class Real>
  Parts operator*(std::complex<Real> w) const {
    return {re * w.real() - im * w.imag(), re * w.imag() + im * w.real()};
  }
  template <class Real>
  Parts Scaled(Real factor) const {
    return {re * factor, im * factor};
  }
  Parts Conjugate() const { return {re, -im}; }
  Parts TimesI() const { return {-im, re}; }

  V re;
  V im;
};

// An array of complex numbers with the parts kept apart, so that a vector holds several.
template <class Real>
struct SplitArray {
  template <class V>
  Parts<V> Load(int64_t i) const {
    Parts<V> value;
    std::memcpy(&value.re, re + i, sizeof(V));
    std::memcpy(&value.im, im + i, sizeof(V));
    return value;
  }
  template <class V>
  void Store(int64_t i, Parts<V> value) const {
    std::memcpy(re + i, &value.re, sizeof(V));
    std::memcpy(im + i, &value.im, sizeof(V));
  }
  // Swapping the parts before and after makes a forward transform an inverse one.
  SplitArray Swapped() const { return {im, re}; }

  Real* re;
  Real* im;
};

// Covers [0, count) with calls of body<V>(i), where V is a vector of Real or, at the end, a Real.
template <class Real, class Body>
[[gnu::always_inline]] inline void ForLanes(int64_t count, const Body& body) {
  using Vector [[gnu::vector_size(16)]] = Real;
  constexpr int64_t kLanes = 16 / sizeof(Real);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body.template operator()<Vector>(i);
  for (; i < count; ++i) body.template operator()<Real>(i);
}

// The tables for one length. Threads may share it.
template <class Real>
class FourierPlan {
 public:
  using Complex = std::complex<Real>;

  // The tables of recent lengths are kept.
  static std::shared_ptr<const FourierPlan> For(int64_t length);
  explicit FourierPlan(int64_t length);

  int64_t length() const { return length_; }
  // How many elements of each line Forward's arrays must have room for.
  int64_t capacity() const { return padded_; }
  // exp(-i pi k / length), for k up to length / 2.
  const Complex* half_turns() const { return half_turns_.data(); }

  // Transforms `lines` signals whose elements alternate in `data`. May exchange the two arrays.
  void Forward(SplitArray<Real>& data, SplitArray<Real>& spare, int64_t lines) const;

 private:
  void RunPasses(SplitArray<Real>& data, SplitArray<Real>& spare, int64_t lines) const;
  void PrepareChirp();

  int64_t length_;
  int64_t padded_;
  std::vector<int> radices_;
  // For each pass: the roots of unity of its radix, then its twiddle factors.
  std::vector<Complex> twiddles_;
  std::vector<Complex> half_turns_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
};

}  // namespace tailrace
