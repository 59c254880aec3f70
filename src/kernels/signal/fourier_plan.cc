// Stockham's algorithm does one pass for each factor of the length. For a length with a large prime
// factor, Bluestein's turns the transform into a longer convolution with a chirp.

#include "kernels/signal/fourier_plan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "base/mutex.h"

namespace tailrace {
namespace {

constexpr int kMaxRadix = 31;

// Fours come first: after one of them, even a single line fills whole vectors.
std::vector<int> SmallFactors(int64_t& length) {
  std::vector<int> factors;
  for (; length % 4 == 0; length /= 4) factors.push_back(4);
  for (int factor = 2; factor <= kMaxRadix; ++factor) {
    for (; length % factor == 0; length /= factor) factors.push_back(factor);
  }
  return factors;
}

int64_t FastLengthAtLeast(int64_t least) {
  int64_t best = std::bit_ceil<uint64_t>(least);
  for (int64_t length : {3, 5, 9, 15}) {
    while (length < least) length *= 2;
    best = std::min(best, length);
  }
  return best;
}

// exp(-2 pi i numerator / denominator).
template <class Real>
std::complex<Real> Turn(int64_t numerator, int64_t denominator) {
  return std::complex<Real>(std::polar(1.0, -2 * std::numbers::pi * numerator / denominator));
}

// A transform of `radix` points: gives emit(k, term) for each k.
template <int kRadix, class V, class Real, class Emit>
[[gnu::always_inline]] inline void Butterfly(int radix, const std::complex<Real>* roots,
                                             SplitArray<Real> in, int64_t first, int64_t step,
                                             const Emit& emit) {
  const auto x = [&](int k) { return in.template Load<V>(first + k * step); };
  if constexpr (kRadix == 2) {
    const Parts<V> a = x(0), b = x(1);
    emit(0, a + b);
    emit(1, a - b);
  } else if constexpr (kRadix == 4) {
    const Parts<V> even_sum = x(0) + x(2), even_gap = x(0) - x(2);
    const Parts<V> odd_sum = x(1) + x(3), odd_gap = (x(1) - x(3)).TimesI();
    emit(0, even_sum + odd_sum);
    emit(1, even_gap - odd_gap);
    emit(2, even_sum - odd_sum);
    emit(3, even_gap + odd_gap);
  } else {
    // With an odd radix, points k and radix - k meet conjugate roots.
    Parts<V> sums[kMaxRadix / 2 + 1], gaps[kMaxRadix / 2 + 1];
    const Parts<V> head = x(0);
    Parts<V> total = head;
#pragma GCC unroll 2
    for (int k = 1; k <= radix / 2; ++k) {
      sums[k] = x(k) + x(radix - k);
      gaps[k] = (x(k) - x(radix - k)).TimesI();
      total = total + sums[k];
    }
    emit(0, total);
#pragma GCC unroll 2
    for (int k = 1; k <= radix / 2; ++k) {
      Parts<V> even = head, odd = {};
#pragma GCC unroll 2
      for (int j = 1, root = 0; j <= radix / 2; ++j) {
        root += root + k < radix ? k : k - radix;
        even = even + sums[j].Scaled(roots[root].real());
        odd = odd + gaps[j].Scaled(roots[root].imag());
      }
      emit(k, even + odd);
      emit(radix - k, even - odd);
    }
  }
}

// Splits each of `lines` signals into `radix` of length `rest`. A kRadix of 0 is any odd radix.
template <int kRadix, class Real>
void Pass(int any_radix, int64_t rest, int64_t lines, const std::complex<Real>* roots,
          SplitArray<Real> in, SplitArray<Real> out) {
  const int radix = kRadix != 0 ? kRadix : any_radix;
  // Local copies stay in registers while the arrays are written.
  std::complex<Real> twiddles[kRadix != 0 ? kRadix : kMaxRadix];
  for (int64_t p = 0; p < rest; ++p) {
#pragma GCC unroll 4
    for (int k = 1; k < radix; ++k) twiddles[k] = roots[radix + p * (radix - 1) + k - 1];
    ForLanes<Real>(
        lines, [&]<class V>(int64_t i) __attribute__((always_inline)) {
          const auto emit = [&](int k, Parts<V> term) __attribute__((always_inline)) {
            out.Store((radix * p + k) * lines + i, k == 0 ? term : term * twiddles[k]);
          };
          Butterfly<kRadix, V>(radix, roots, in, p * lines + i, rest * lines, emit);
        });
  }
}

template <class Real>
void MultiplyLines(SplitArray<Real> data, int64_t lines,
                   const std::vector<std::complex<Real>>& factors) {
  for (int64_t k = 0; k < factors.size(); ++k) {
    ForLanes<Real>(lines, [&]<class V>(int64_t i) {
      data.Store(k * lines + i, data.template Load<V>(k * lines + i) * factors[k]);
    });
  }
}

}  // namespace

template <class Real>
std::shared_ptr<const FourierPlan<Real>> FourierPlan<Real>::For(int64_t length) {
  constexpr size_t kMaxPlans = 16;
  constexpr int64_t kMaxElements = int64_t{1} << 21;
  static Mutex mutex;
  // Never destroyed: pool threads may outlive static objects.
  static auto& recent = *new std::vector<std::shared_ptr<const FourierPlan>>;
  const Lock lock(mutex);
  int64_t elements = 0;
  for (const auto& plan : recent) {
    if (plan->length_ == length) return plan;
    elements += plan->padded_;
  }
  auto plan = std::make_shared<const FourierPlan>(length);
  if (plan->padded_ > kMaxElements) return plan;
  if (recent.size() == kMaxPlans || elements + plan->padded_ > kMaxElements) recent.clear();
  return recent.emplace_back(std::move(plan));
}

template <class Real>
FourierPlan<Real>::FourierPlan(int64_t length) : length_(length), padded_(length) {
  int64_t rest = length;
  radices_ = SmallFactors(rest);
  if (rest > 1) {
    rest = padded_ = FastLengthAtLeast(2 * length - 1);
    radices_ = SmallFactors(rest);
  }
  rest = padded_;
  for (const int radix : radices_) {
    for (int k = 0; k < radix; ++k) twiddles_.push_back(Turn<Real>(k, radix));
    for (int64_t p = 0; p < rest / radix; ++p) {
      for (int k = 1; k < radix; ++k) twiddles_.push_back(Turn<Real>(p * k, rest));
    }
    rest /= radix;
  }
  for (int64_t k = 0; k <= length / 2; ++k) half_turns_.push_back(Turn<Real>(k, 2 * length));
  if (padded_ != length) PrepareChirp();
}

template <class Real>
void FourierPlan<Real>::PrepareChirp() {
  std::vector<Real> memory(4 * padded_);
  SplitArray<Real> filter = {&memory[0], &memory[padded_]};
  SplitArray<Real> spare = {&memory[2 * padded_], &memory[3 * padded_]};
  for (int64_t k = 0, square = 0; k < length_; ++k) {
    chirp_.push_back(Turn<Real>(square, 2 * length_));
    square = (square + 2 * k + 1) % (2 * length_);
    const Parts<Real> tap = {chirp_[k].real() / padded_, -chirp_[k].imag() / padded_};
    filter.Store(k, tap);
    filter.Store((padded_ - k) % padded_, tap);
  }
  RunPasses(filter, spare, 1);
  for (int64_t k = 0; k < padded_; ++k) filter_.emplace_back(filter.re[k], filter.im[k]);
}

template <class Real>
void FourierPlan<Real>::RunPasses(SplitArray<Real>& data, SplitArray<Real>& spare,
                                  int64_t lines) const {
  const Complex* tables = twiddles_.data();
  int64_t rest = padded_;
  for (const int radix : radices_) {
    constexpr std::array kPasses = {Pass<2, Real>, Pass<3, Real>, Pass<4, Real>, Pass<5, Real>};
    rest /= radix;
    (radix <= 5 ? kPasses[radix - 2] : Pass<0, Real>)(radix, rest, lines, tables, data, spare);
    std::swap(data, spare);
    tables += radix + rest * (radix - 1);
    lines *= radix;
  }
}

template <class Real>
void FourierPlan<Real>::Forward(SplitArray<Real>& data, SplitArray<Real>& spare,
                                int64_t lines) const {
  if (chirp_.empty()) return RunPasses(data, spare, lines);
  MultiplyLines(data, lines, chirp_);
  for (Real* part : {data.re, data.im})
    std::fill(part + length_ * lines, part + padded_ * lines, 0);
  RunPasses(data, spare, lines);
  MultiplyLines(data, lines, filter_);
  data = data.Swapped();
  RunPasses(data, spare, lines);
  data = data.Swapped();
  MultiplyLines(data, lines, chirp_);
}

template class FourierPlan<float>;
template class FourierPlan<double>;

}  // namespace tailrace
