#include "kernels/reduce/reduce.h"

#include <algorithm>
#include <limits>

#include "base/memory.h"
#include "kernels/math/arithmetic.h"

namespace tailrace {
namespace {

template <class F, class T>
T Identity() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_same_v<F, functions::Maximum>) {
    return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  } else if constexpr (std::is_same_v<F, functions::Minimum>) {
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  } else {
    return T(std::is_same_v<F, functions::Mul> ? 1 : 0);
  }
}

template <class F, class T>
void EachRow(const void* in, void* out, int64_t rows, int64_t columns) {
  // Separate totals, which the compiler keeps in vectors.
  constexpr int64_t kTotals = 64 / sizeof(T);
  const auto* x = static_cast<const T*>(in);
  for (int64_t row = 0; row < rows; ++row, x += columns) {
    T total = Identity<F, T>();
    int64_t i = 0;
    if (columns >= 2 * kTotals) {
      T totals[kTotals];
      std::copy_n(x, kTotals, totals);
      for (i = kTotals; i + kTotals <= columns; i += kTotals) {
#pragma GCC unroll 4
        for (int64_t j = 0; j < kTotals; ++j) totals[j] = F::Apply(totals[j], x[i + j]);
      }
      for (T part : totals) total = F::Apply(total, part);
    }
    for (; i < columns; ++i) total = F::Apply(total, x[i]);
    static_cast<T*>(out)[row] = total;
  }
}

template <class F, class T>
void EachColumn(const void* in, void* out, int64_t rows, int64_t columns, int64_t stride) {
  const auto* x = static_cast<const T*>(in);
  std::copy_n(x, columns, static_cast<T*>(out));
  for (int64_t row = 1; row < rows; ++row) {
    internal::BinaryLoop<F, T>(out, x + row * stride, out, columns);
  }
}

template <class F>
simd::ReduceLoops LoopsOf(DType dtype) {
  constexpr DTypeSet kTypes = internal::kLoopTypes<F> - DType::kFloat32 - DType::kString;
  return Dispatch<kTypes>(internal::LoopType(dtype, F::kTypes, F::kIgnoresSign), []<class T>() {
    return simd::ReduceLoops{EachRow<F, T>, EachColumn<F, T>};
  });
}

simd::ReduceLoops FindLoops(ReduceOp op, DType dtype) {
  if (dtype == DType::kFloat32) return simd::FindReduceLoops(op);
  if (op == ReduceOp::kSum) return LoopsOf<functions::Add>(dtype);
  if (op == ReduceOp::kProduct) return LoopsOf<functions::Mul>(dtype);
  dtype = dtype == DType::kBool ? DType::kUInt8 : StorageType(dtype);
  return op == ReduceOp::kMax ? LoopsOf<functions::Maximum>(dtype)
                              : LoopsOf<functions::Minimum>(dtype);
}

// Reduces the middle axis of [outer, length, inner], none of which is 0.
class AxisReducer {
 public:
  AxisReducer(const simd::ReduceLoops& loops, DType dtype)
      : loops_(loops), size_(static_cast<int64_t>(SizeOf(dtype))) {}

  void Run(const std::byte* in, std::byte* out, int64_t outer, int64_t length,
           int64_t inner) const {
    // A long axis is cut into pieces of a fixed size, for threads and for a sum's accuracy.
    const int64_t piece = std::max<int64_t>(256, 8192 / inner);
    if (length <= piece) return ReducePieces(in, out, outer, length, inner, length);
    const int64_t pieces = CeilDiv(length, piece);
    const Scratch partial(outer * pieces * inner * size_);
    ReducePieces(in, partial.data<std::byte>(), outer, length, inner, piece);
    Run(partial.data<std::byte>(), out, outer, pieces, inner);
  }

 private:
  void ReducePieces(const std::byte* in, std::byte* out, int64_t outer, int64_t length,
                    int64_t inner, int64_t piece) const {
    const double cycles = static_cast<double>(size_ * piece) / 16;
    if (inner == 1 && piece == length) {
      return ParallelFor(outer, cycles + 10, [&](int64_t begin, int64_t end) {
        loops_.each_row(in + begin * length * size_, out + begin * size_, end - begin, length);
      });
    }
    constexpr int64_t kStrip = 512;
    const int64_t pieces = CeilDiv(length, piece), strips = CeilDiv(inner, kStrip);
    ParallelFor(outer * pieces * strips, cycles * std::min(inner, kStrip) + 20,
                [&](int64_t begin, int64_t end) {
                  int64_t strip = begin % strips, index = begin / strips % pieces,
                          matrix = begin / strips / pieces;
                  for (int64_t task = begin; task < end; ++task) {
                    const int64_t top = index * piece, left = strip * kStrip;
                    const int64_t rows = std::min(piece, length - top);
                    const std::byte* from = in + ((matrix * length + top) * inner + left) * size_;
                    std::byte* to = out + ((matrix * pieces + index) * inner + left) * size_;
                    if (inner == 1) {
                      loops_.each_row(from, to, 1, rows);
                    } else {
                      loops_.each_column(from, to, rows, std::min(kStrip, inner - left), inner);
                    }
                    if (++strip < strips) continue;
                    strip = 0;
                    if (++index < pieces) continue;
                    index = 0;
                    ++matrix;
                  }
                });
  }

  simd::ReduceLoops loops_;
  int64_t size_;
};

// Reduces the groups at odd places in `groups`, the longest first, as that leaves least to do.
void ReduceGroups(const AxisReducer& reducer, size_t element_size, Dims groups, const std::byte* in,
                  std::byte* out) {
  size_t longest = 1;
  for (size_t i = 3; i < groups.size(); i += 2) {
    if (groups[i] > groups[longest]) longest = i;
  }
  int64_t outer = 1, inner = 1;
  for (size_t i = 0; i < groups.size(); ++i) {
    if (i != longest) (i < longest ? outer : inner) *= groups[i];
  }
  if (groups.size() == 3) return reducer.Run(in, out, outer, groups[1], inner);
  const Scratch partial(outer * inner * element_size);
  reducer.Run(in, partial.data<std::byte>(), outer, groups[longest], inner);
  groups[longest - 1] *= groups[longest + 1];
  groups.erase_at(longest);
  groups.erase_at(longest);
  ReduceGroups(reducer, element_size, groups, partial.data<std::byte>(), out);
}

}  // namespace

void Reduce(ReduceOp op, const Tensor& input, const AxisSet& axes, Tensor& output) {
  const DType dtype = input.dtype();
  if (kHalfTypes.contains(dtype)) {
    return ComputeAs(DType::kFloat32, output,
                     [&](Tensor& wide) { Reduce(op, Widened(input), axes, wide); });
  }
  const simd::ReduceLoops loops = FindLoops(op, dtype);
  if (input.size() == 0) {
    if (dtype != DType::kBool)
      return loops.each_row(input.bytes(), output.bytes(), output.size(), 0);
    std::fill_n(output.data<bool>(), output.size(), op == ReduceOp::kMin);
    return;
  }
  // Neighbouring axes merge into groups that are kept and reduced in turn, first and last kept.
  Dims groups = {1};
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input.dim(axis) == 1) continue;
    if (axes[axis] != (groups.size() % 2 == 0)) groups.push_back(1);
    groups.back() *= input.dim(axis);
  }
  if (groups.size() == 1) return CopyElements(dtype, input.bytes(), output.bytes(), input.size());
  if (groups.size() % 2 == 0) groups.push_back(1);
  ReduceGroups(AxisReducer(loops, dtype), SizeOf(dtype), groups, input.bytes(), output.bytes());
}

void ReduceMean(const Tensor& input, const AxisSet& axes, Tensor& output) {
  if (output.size() == 0) return;
  const int64_t count = input.size() / output.size();
  // Integers are summed in 64 bits, so that the sum seldom overflows.
  const DType dtype = kSignedTypes.contains(input.dtype())     ? DType::kInt64
                      : kUnsignedTypes.contains(input.dtype()) ? DType::kUInt64
                                                               : WideType(input.dtype());
  ComputeAs(dtype, output, [&](Tensor& mean) {
    Reduce(ReduceOp::kSum, CastTensor(input, dtype), axes, mean);
    Dispatch<(kInexactTypes - kHalfTypes) | DType::kInt64 | DType::kUInt64>(dtype, [&]<class T>() {
      if (!kIsFloat<T> && count == 0) return;
      const auto divisor = static_cast<std::conditional_t<kIsComplex<T>, double, T>>(count);
      T* values = mean.data<T>();
      VectorizedFor(mean.size(), [=](int64_t i) { values[i] /= divisor; });
    });
  });
}

}  // namespace tailrace
