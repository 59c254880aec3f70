#include "simd/density_limit.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <limits>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "simd/zero_skipping.h"

namespace tailrace::simd {
namespace {

constexpr int kIsas = static_cast<int>(Isa::kAvx512) + 1;
// 0 until it is measured. Threads that measure at once do no harm.
std::atomic<float> limits[kIsas][kMostSparsePanels + 1];

// A small product, done both ways.
class Trial {
 public:
  Trial(Isa isa, int64_t panels)
      : isa_(isa),
        kernels_(GemmKernelsFor(isa)),
        columns_(panels * kernels_.panel_width),
        memory_(((kDepth + kRows) * columns_ + 2 * kRows * kDepth) * sizeof(float)) {
    std::fill_n(memory_.data<float>(), kDepth * columns_, 1.0f);
    float* a = memory_.data<float>() + (kDepth + kRows) * columns_;
    uint32_t random = 1;
    for (int i = 0; i < 2 * kRows; ++i) {
      starts_[i] = a;
      for (int k = 0; k < kDepth; ++k) {
        random = random * 1664525 + 1013904223;
        *a++ = random < (i < kRows ? kLow : kHigh) * 0x1p32 ? 1 : 0;
      }
    }
  }

  double FindLimit() const {
    // The first round warms the caches, and others may be interrupted.
    constexpr int kRounds = 4;
    // Real operands come from further away, which costs the shorter loop more.
    constexpr double kMargin = 0.04, kLowest = 0.05, kHighest = 0.8;
    double plain = std::numeric_limits<double>::max(), low = plain, high = plain;
    for (int round = 0; round < kRounds; ++round) {
      plain = std::min(plain, Time(starts_, false));
      low = std::min(low, Time(starts_, true));
      high = std::min(high, Time(starts_ + kRows, true));
    }
    if (high <= low) return kLowest;
    return std::clamp(kLow + (kHigh - kLow) * (plain - low) / (high - low) - kMargin, kLowest,
                      kHighest);
  }

 private:
  // The rows are a whole number of tiles with every instruction set.
  static constexpr int kRows = 48, kDepth = 128;
  static constexpr double kLow = 0.3, kHigh = 0.7;

  double Time(const float* const* starts, bool skips) const {
    static constexpr int64_t kOneRun[] = {0};
    const float* b = memory_.data<float>();
    Tile tile = {.a = {starts, kOneRun, 1, kDepth},
                 .b = b,
                 .b_stride = kernels_.panel_width,
                 .panel_stride = int64_t{kDepth} * kernels_.panel_width,
                 .columns = columns_,
                 .b_is_padded = true,
                 .c = memory_.data<float>() + kDepth * columns_,
                 .c_stride = columns_,
                 .prefetch = reinterpret_cast<uintptr_t>(b)};
    const auto start = std::chrono::steady_clock::now();
    if (skips) MultiplySkippingZeros(isa_, tile, kRows, 1, nullptr);
    for (int row = 0; !skips && row < kRows; row += kernels_.tile_rows) {
      kernels_.multiply[kernels_.tile_rows - 1](tile);
      tile.a.starts += kernels_.tile_rows;
      tile.c += kernels_.tile_rows * columns_;
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  Isa isa_;
  const GemmKernels& kernels_;
  int64_t columns_;
  // B, C, and A at both densities.
  AlignedBytes memory_;
  const float* starts_[2 * kRows];
};

}  // namespace

double DensityLimit(Isa isa, int64_t panels) {
  if (isa == Isa::kBaseline || panels < kFewestSparsePanels) return 0;
  const int64_t group = panels / CeilDiv(panels, kMostSparsePanels);
  std::atomic<float>& known = limits[static_cast<int>(isa)][group];
  if (known.load(std::memory_order_relaxed) == 0) known = Trial(isa, group).FindLimit();
  return known.load(std::memory_order_relaxed);
}

void SetDensityLimit(double limit) {
  for (auto& of_isa : limits) {
    for (std::atomic<float>& known : of_isa) known.store(limit);
  }
}

}  // namespace tailrace::simd
