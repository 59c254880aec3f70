#include "kernels/indexing/combine.h"

#include <cmath>
#include <string>

#include "base/parallel.h"
#include "kernels/array/region.h"
#include "tensor/dispatch.h"

namespace tailrace {
namespace {

// One thread's share of the work: pairs [begin, end), as far as their targets are in [low, high).
struct Share {
  const void* from;
  int64_t from_stride;
  void* to;
  int64_t row_size;
  const int64_t* targets;
  const int64_t* sources;
  int64_t begin, end;
  int64_t low, high;
};

using CombineLoop = void (*)(Share);

constexpr int64_t kPrefetchDistance = 8;

template <Combiner kCombiner, class T, class From>
T Combine(const T& old_value, const From& new_value) {
  if constexpr (std::is_same_v<T, TString>) {
    return TString(std::string(old_value.view()).append(new_value.view()));
  } else {
    // Narrow unsigned types would be promoted to int, and could overflow it.
    using Number = std::conditional_t<std::is_unsigned_v<T> && sizeof(T) < 4, unsigned, Wide<T>>;
    const Number a = old_value, b = new_value;
    if constexpr (kCombiner == Combiner::kAdd) return T(a + b);
    if constexpr (kCombiner == Combiner::kSubtract) return T(a - b);
    if constexpr (kCombiner == Combiner::kMultiply) return T(a * b);
    if constexpr (kCombiner == Combiner::kMin) return T(b < a ? b : a);
    if constexpr (kCombiner == Combiner::kMax) return T(b > a ? b : a);
    if constexpr (kCombiner == Combiner::kMinOrNan) return T(((b < a) | std::isnan(b)) ? b : a);
    if constexpr (kCombiner == Combiner::kMaxOrNan) return T(((b > a) | std::isnan(b)) ? b : a);
  }
}

template <Combiner kCombiner, class T, class From = T>
void CombineShare(Share s) {
  // A loop of fixed length is vectorised even at -O2.
  constexpr int kBlock = std::is_arithmetic_v<From> ? 16 / sizeof(T) : 0;
  for (int64_t i = s.begin; i < s.end; ++i) {
    const int64_t target = s.targets[i];
    if (target < s.low || target >= s.high) continue;
    const auto* from = static_cast<const From*>(s.from);
    if (s.sources) {
      __builtin_prefetch(from +
                         s.sources[std::min(i + kPrefetchDistance, s.end - 1)] * s.from_stride);
    }
    from += (s.sources ? s.sources[i] : i) * s.from_stride;
    T* to = static_cast<T*>(s.to) + target * s.row_size;
    if (s.row_size == 1 && !s.sources) {
      // A run of equal targets stays in a register.
      T total = Combine<kCombiner>(*to, *from);
      for (; i + 1 < s.end && s.targets[i + 1] == target; ++i) {
        from += s.from_stride;
        total = Combine<kCombiner>(total, *from);
      }
      *to = total;
      continue;
    }
    int64_t j = 0;
    if constexpr (kBlock > 0) {
      for (; j + kBlock <= s.row_size; j += kBlock) {
        T block[kBlock];
        for (int k = 0; k < kBlock; ++k) block[k] = Combine<kCombiner>(to[j + k], from[j + k]);
        std::memcpy(to + j, block, sizeof(block));
      }
    }
    for (; j < s.row_size; ++j) to[j] = Combine<kCombiner>(to[j], from[j]);
  }
}

// Integers wrap around, so one loop serves both signs.
template <Combiner kCombiner>
CombineLoop ArithmeticLoop(DType dtype) {
  return Dispatch<kNumberTypes>(dtype, []<class T>() -> CombineLoop {
    if constexpr (kIsInteger<T>) {
      return CombineShare<kCombiner, std::make_unsigned_t<T>>;
    } else {
      return CombineShare<kCombiner, T>;
    }
  });
}

template <Combiner kCombiner, DTypeSet kTypes = kRealTypes>
CombineLoop OrderingLoop(DType dtype) {
  return Dispatch<kTypes>(dtype == DType::kBool ? DType::kUInt8 : dtype,
                          []<class T>() -> CombineLoop { return CombineShare<kCombiner, T>; });
}

CombineLoop FindLoop(Combiner combiner, DType from, DType to) {
  using enum Combiner;
  switch (combiner) {
    case kSubtract:
      return ArithmeticLoop<kSubtract>(to);
    case kMultiply:
      return ArithmeticLoop<kMultiply>(to);
    case kMin:
      return OrderingLoop<kMin>(to);
    case kMax:
      return OrderingLoop<kMax>(to);
    case kMinOrNan:
      return kFloatTypes.contains(to) ? OrderingLoop<kMinOrNan, kFloatTypes>(to)
                                      : OrderingLoop<kMin>(to);
    case kMaxOrNan:
      return kFloatTypes.contains(to) ? OrderingLoop<kMaxOrNan, kFloatTypes>(to)
                                      : OrderingLoop<kMax>(to);
    default:
      if (to == DType::kBool) return OrderingLoop<kMax>(to);
      if (to == DType::kString) return CombineShare<kAdd, TString>;
      if (from == to) return ArithmeticLoop<kAdd>(to);
      return from == DType::kFloat16 ? CombineShare<kAdd, float, Half>
                                     : CombineShare<kAdd, float, BFloat16>;
  }
}

}  // namespace

void CombineRows(Combiner combiner, const Tensor& from, const RowPairs& pairs, int64_t row_size,
                 Tensor& to) {
  const Rows targets = pairs.targets;
  if (to.size() == 0 || targets.empty()) return;
  Tensor repeated;
  if (from.size() == 1 && row_size > 1) {
    repeated = Tensor(from.dtype(), {row_size});
    Region(repeated).Fill(from.bytes());
  }
  const Tensor& source = repeated.is_allocated() ? repeated : from;
  const int64_t stride = from.size() == 1 ? 0 : row_size;
  if (combiner == Combiner::kReplace) return ScatterRows(source, stride, targets, row_size, to);

  // Each thread owns a range of target rows, so the order of the arithmetic never changes. With
  // unsorted targets every thread reads them all, which pays only if rows are long.
  const CombineLoop loop = FindLoop(combiner, from.dtype(), to.dtype());
  const int64_t rows = to.size() / row_size, count = std::ssize(targets);
  const bool is_parallel = (pairs.targets_are_sorted || row_size >= 32) &&
                           count * (2 + row_size / 4.0) >= kMinParallelCycles;
  const int64_t shares = is_parallel ? std::min<int64_t>(ThreadCount(), rows) : 1;
  const auto run_share = [&](int64_t index) {
    const int64_t low = rows * index / shares, high = rows * (index + 1) / shares;
    Share share = {source.bytes(), stride, to.bytes(), row_size, targets.data(),
                   pairs.sources,  0,      count,      low,      high};
    if (pairs.targets_are_sorted) {
      share.begin = std::lower_bound(targets.begin(), targets.end(), low) - targets.begin();
      share.end = std::lower_bound(targets.begin(), targets.end(), high) - targets.begin();
    }
    loop(share);
  };
  shares == 1 ? run_share(0) : ParallelTasks(shares, run_share);
}

}  // namespace tailrace
