#include "kernels/signal/fourier.h"

#include <algorithm>
#include <bit>
#include <kissfft/kissfft.hh>
#include <numbers>
#include <vector>

#include "base/memory.h"

namespace tailrace {
namespace {

// KissFFT's time grows with the sum of the length's prime factors.
bool HasLargePrimeFactor(int64_t length) {
  for (int factor = 2; factor <= 31; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

// exp(-i pi numerator / denominator).
Complex128 HalfTurns(int64_t numerator, int64_t denominator) {
  return std::polar(1.0, -std::numbers::pi * numerator / denominator);
}

}  // namespace

// A length that suits KissFFT goes straight to it. Bluestein's algorithm turns any other into a
// convolution with a chirp, done by transforms whose length is a power of two.
class FourierPlan {
 public:
  explicit FourierPlan(int64_t length)
      : length_(length),
        padded_(HasLargePrimeFactor(length) ? std::bit_ceil<uint64_t>(2 * length - 1) : length),
        kiss_(padded_, false) {
    if (padded_ == length) return;
    chirp_.resize(length);
    std::vector<Complex128> filter(padded_);
    for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k++ + 1) % (2 * length)) {
      chirp_[k] = HalfTurns(square, length);
      filter[k] = filter[(padded_ - k) % padded_] = std::conj(chirp_[k]) / double(padded_);
    }
    filter_spectrum_.resize(padded_);
    kiss_.transform(filter.data(), filter_spectrum_.data());
  }

  int64_t length() const { return length_; }
  int64_t table_size() const { return padded_ + chirp_.size() + filter_spectrum_.size(); }

  void Forward(const Complex128* in, Complex128* out) const {
    if (padded_ == length_) return kiss_.transform(in, out);
    const Scratch scratch(2 * padded_ * sizeof(Complex128));
    Complex128* signal = scratch.data<Complex128>();
    Complex128* spectrum = signal + padded_;
    for (int64_t k = 0; k < length_; ++k) signal[k] = in[k] * chirp_[k];
    std::fill(signal + length_, signal + padded_, 0.0);
    kiss_.transform(signal, spectrum);
    // Conjugating before and after makes a forward transform an inverse one.
    for (int64_t k = 0; k < padded_; ++k)
      spectrum[k] = std::conj(spectrum[k] * filter_spectrum_[k]);
    kiss_.transform(spectrum, signal);
    for (int64_t k = 0; k < length_; ++k) out[k] = std::conj(signal[k]) * chirp_[k];
  }

  // A real signal of twice this length is transformed with its even and odd samples packed as one
  // complex signal. This turns the spectrum of either into that of the other, apart from the ends.
  // `in` may be `out`.
  void Unpack(const Complex128* in, Complex128* out, bool inverse) {
    if (twiddles_.empty()) {
      twiddles_.resize(length_ / 2 + 1);
      for (int64_t k = 0; k <= length_ / 2; ++k) twiddles_[k] = HalfTurns(k, length_);
    }
    for (int64_t k = 1; k <= length_ / 2; ++k) {
      const Complex128 mirrored = std::conj(in[length_ - k]);
      const Complex128 even = 0.5 * (in[k] + mirrored), difference = 0.5 * (in[k] - mirrored);
      const Complex128 turn(twiddles_[k].imag(), (inverse ? 1 : -1) * twiddles_[k].real());
      const Complex128 odd = difference * turn;
      out[k] = even + odd;
      out[length_ - k] = std::conj(even - odd);
    }
  }

 private:
  int64_t length_;
  int64_t padded_;
  kissfft<double> kiss_;
  std::vector<Complex128> chirp_;
  std::vector<Complex128> filter_spectrum_;
  std::vector<Complex128> twiddles_;
};

namespace {

// Plans are per thread because KissFFT's have scratch space inside.
std::shared_ptr<FourierPlan> PlanFor(int64_t length) {
  constexpr size_t kMaxPlans = 8;
  constexpr int64_t kMaxTableSize = int64_t{1} << 21;
  thread_local std::vector<std::shared_ptr<FourierPlan>> recent;
  int64_t table_size = 0;
  for (const auto& plan : recent) {
    if (plan->length() == length) return plan;
    table_size += plan->table_size();
  }
  auto plan = std::make_shared<FourierPlan>(length);
  if (plan->table_size() > kMaxTableSize) return plan;
  if (recent.size() == kMaxPlans || table_size + plan->table_size() > kMaxTableSize) recent.clear();
  return recent.emplace_back(std::move(plan));
}

}  // namespace

ComplexFourier::ComplexFourier(int64_t length) : plan_(PlanFor(length)) {}

void ComplexFourier::Forward(const Complex128* in, Complex128* out) const {
  plan_->Forward(in, out);
}

RealFourier::RealFourier(int64_t length)
    : length_(length), plan_(PlanFor(length % 2 == 0 ? length / 2 : length)) {}

void RealFourier::Forward(const double* signal, Complex128* spectrum) const {
  const int64_t half = length_ / 2;
  if (length_ % 2 == 0) {
    plan_->Forward(reinterpret_cast<const Complex128*>(signal), spectrum);
    plan_->Unpack(spectrum, spectrum, false);
    spectrum[half] = spectrum[0].real() - spectrum[0].imag();
    spectrum[0] = spectrum[0].real() + spectrum[0].imag();
    return;
  }
  const Scratch scratch(2 * length_ * sizeof(Complex128));
  Complex128* whole = scratch.data<Complex128>();
  std::copy_n(signal, length_, whole);
  plan_->Forward(whole, whole + length_);
  std::copy_n(whole + length_, half + 1, spectrum);
  spectrum[0].imag(0);
}

void RealFourier::Inverse(const Complex128* spectrum, double* signal) const {
  const int64_t half = length_ / 2;
  const Scratch scratch(2 * plan_->length() * sizeof(Complex128));
  Complex128* terms = scratch.data<Complex128>();
  Complex128* result = terms + plan_->length();
  if (length_ % 2 == 0) {
    const double first = spectrum[0].real(), last = spectrum[half].real();
    terms[0] = 0.5 * Complex128(first + last, first - last);
    plan_->Unpack(spectrum, terms, true);
    // A forward transform read backwards is an inverse one.
    plan_->Forward(terms, result);
    auto* pairs = reinterpret_cast<Complex128*>(signal);
    for (int64_t k = 0; k < half; ++k) pairs[k] = 2.0 * result[k == 0 ? 0 : half - k];
    return;
  }
  terms[0] = spectrum[0].real();
  for (int64_t k = 1; k <= half; ++k) {
    terms[k] = std::conj(spectrum[k]);
    terms[length_ - k] = spectrum[k];
  }
  plan_->Forward(terms, result);
  for (int64_t k = 0; k < length_; ++k) signal[k] = result[k].real();
}

double FourierCycles(int64_t length) { return 4.0 * length * std::bit_width<uint64_t>(length); }

}  // namespace tailrace
