#include "simd/generic_gemm.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/generic_gemm.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::tile {
namespace {

// The compiler's vectors, because Highway cannot multiply lanes of every width.
template <class T>
using Lanes [[gnu::vector_size(sizeof(Vector))]] = T;

// An element is kParts values of type T: two for a complex number, else one.
template <class T, int kParts>
struct Block {
  static constexpr int kRows = 4;
  static constexpr int64_t kWidth = 2 * sizeof(Vector) / sizeof(T);
  static constexpr int64_t kColumns = kWidth / kParts;
  static constexpr int64_t kDepth = 256 / kParts;

  // A complex row is followed by i times itself, which the imaginary parts of A multiply.
  static void Pack(const GemmShape& shape, const T* b, int64_t depth, int64_t columns, T* panel) {
    if (columns < kColumns) std::memset(panel, 0, depth * kParts * kWidth * sizeof(T));
    for (int64_t k = 0; k < depth;
         ++k, b += shape.b_row_stride * kParts, panel += kParts * kWidth) {
      if (kParts == 1 && columns == kColumns && shape.b_column_stride == 1) {
        std::memcpy(panel, b, kWidth * sizeof(T));
        continue;
      }
      _Pragma("GCC unroll 1") for (int64_t j = 0; j < columns; ++j) {
        const T* element = b + j * shape.b_column_stride * kParts;
        std::memcpy(panel + j * kParts, element, kParts * sizeof(T));
        if constexpr (kParts == 2) {
          panel[kWidth + 2 * j] = -element[1];
          panel[kWidth + 2 * j + 1] = element[0];
        }
      }
    }
  }

  // With fewer than kRows rows, the last one is repeated and its copies are dropped.
  static void MultiplyTile(const GemmShape& shape, const T* a, const Lanes<T>* panel, int64_t depth,
                           int64_t rows, int64_t columns, bool adds, T* c) {
    const T* starts[kRows];
    TR_UNROLLED for (int i = 0; i < kRows; ++i) {
      starts[i] = a + HWY_MIN(i, rows - 1) * shape.a_row_stride * kParts;
    }
    Lanes<T> sums[kRows][2] = {};
    for (int64_t k = 0, at = 0; k < depth; ++k, at += shape.a_column_stride * kParts) {
      TR_UNROLLED for (int part = 0; part < kParts; ++part, panel += 2) {
        TR_UNROLLED for (int i = 0; i < kRows; ++i) {
          sums[i][0] += panel[0] * starts[i][at + part];
          sums[i][1] += panel[1] * starts[i][at + part];
        }
      }
    }
    Lanes<T> results[kRows][2];
    TR_UNROLLED for (int i = 0; i < kRows; ++i) results[i][0] = sums[i][0],
                                                results[i][1] = sums[i][1];
    const size_t bytes = columns * kParts * sizeof(T);
    _Pragma("GCC unroll 1") for (int64_t i = 0; i < rows; ++i, c += shape.c_row_stride * kParts) {
      if (adds) {
        Lanes<T> earlier[2] = {};
        std::memcpy(earlier, c, bytes);
        results[i][0] += earlier[0];
        results[i][1] += earlier[1];
      }
      std::memcpy(c, results[i], bytes);
    }
  }

  // The offsets are those of the block's corner.
  static void Multiply(const GemmShape& shape, const void* a_data, const void* b_data, void* c_data,
                       const BatchAxis& offsets, int64_t rows, int64_t columns) {
    const T* a = static_cast<const T*>(a_data) + offsets.a * kParts;
    const T* b = static_cast<const T*>(b_data) + offsets.b * kParts;
    T* c = static_cast<T*>(c_data) + offsets.c * kParts;
    Lanes<T> panel[2 * kParts * kDepth];
    // A depth of 0 takes one pass too, which writes the zeros.
    for (int64_t k = 0; k == 0 || k < shape.k; k += kDepth) {
      const int64_t depth = HWY_MIN(kDepth, shape.k - k);
      for (int64_t j = 0; j < columns; j += kColumns) {
        const int64_t width = HWY_MIN(kColumns, columns - j);
        Pack(shape, b + (k * shape.b_row_stride + j * shape.b_column_stride) * kParts, depth, width,
             reinterpret_cast<T*>(panel));
        for (int64_t i = 0; i < rows; i += kRows) {
          MultiplyTile(shape, a + (i * shape.a_row_stride + k * shape.a_column_stride) * kParts,
                       panel, depth, HWY_MIN(kRows, rows - i), width, k > 0,
                       c + (i * shape.c_row_stride + j) * kParts);
        }
      }
    }
  }
};

// In the order of GemmElement.
constexpr decltype(&Block<double, 1>::Multiply) kBlockKernels[] = {
    Block<double, 1>::Multiply,  Block<float, 2>::Multiply,    Block<double, 2>::Multiply,
    Block<uint8_t, 1>::Multiply, Block<uint16_t, 1>::Multiply, Block<uint32_t, 1>::Multiply,
    Block<uint64_t, 1>::Multiply};

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void tailrace::simd::GenericGemm(GemmElement element, const GemmShape& shape, const void* a,
                                 const void* b, void* c) {
  constexpr int64_t kRows = 96, kColumns = 128;
  const auto multiply = (*TR_SIMD(tile::kBlockKernels))[static_cast<int>(element)];
  const int64_t down = CeilDiv(shape.m, kRows), across = CeilDiv(shape.n, kColumns);
  const double cycles = 0.3 * std::min(shape.m + 3, kRows) * std::min(shape.n, kColumns) * shape.k;
  ParallelFor(shape.batch_size() * down * across, cycles + 100, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t top = task / across % down * kRows, left = task % across * kColumns;
      BatchAxis offsets = shape.Offsets(task / across / down);
      offsets.a += top * shape.a_row_stride;
      offsets.b += left * shape.b_column_stride;
      offsets.c += top * shape.c_row_stride + left;
      multiply(shape, a, b, c, offsets, std::min(kRows, shape.m - top),
               std::min(kColumns, shape.n - left));
    }
  });
}
#endif
