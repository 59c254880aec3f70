#include "kernels/linalg/matrix.h"

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "simd/gemm.h"

namespace tailrace {
namespace {

// Loops of a fixed size, unrolled, keep their sums in vector registers.
template <class T, int kRows, int kColumns>
void SubtractTile(const Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b, int64_t top,
                  int64_t left) {
  T sums[kRows][kColumns] = {};
  for (int64_t k = 0; k < a.columns; ++k) {
    const T* from = b[k] + left;
#pragma GCC unroll 4
    for (int i = 0; i < kRows; ++i) {
      const T factor = a[top + i][k];
#pragma GCC unroll 8
      for (int j = 0; j < kColumns; ++j) sums[i][j] += Times(factor, from[j]);
    }
  }
  for (int i = 0; i < kRows; ++i) {
    for (int j = 0; j < kColumns; ++j) c[top + i][left + j] -= sums[i][j];
  }
}

template <class T, int kRows>
void SubtractRows(const Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b, int64_t top) {
  constexpr int kColumns = 32 / sizeof(T);
  int64_t left = 0;
  for (; left + kColumns <= c.columns; left += kColumns) {
    SubtractTile<T, kRows, kColumns>(c, a, b, top, left);
  }
  for (; left < c.columns; ++left) SubtractTile<T, kRows, 1>(c, a, b, top, left);
}

void SubtractGemm(const Matrix<float>& c, const Matrix<float>& a, const Matrix<float>& b) {
  const ScratchMatrix<float> product(c.rows, c.columns);
  simd::Gemm({.m = c.rows,
              .n = c.columns,
              .k = a.columns,
              .a_row_stride = a.stride,
              .b_row_stride = b.stride,
              .c_row_stride = product.stride},
             {.a = a.data, .b = b.data, .c = product.data});
  for (int64_t i = 0; i < c.rows; ++i) SubtractMultiple(c[i], 1.0f, product[i], c.columns);
}

}  // namespace

template <class T>
void SubtractMultiple(T* y, T factor, const T* x, int64_t count) {
  constexpr int kBlock = 16 / sizeof(T);
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
    T block[kBlock];
    for (int j = 0; j < kBlock; ++j) block[j] = y[i + j] - Times(factor, x[i + j]);
    std::memcpy(y + i, block, sizeof(block));
  }
  for (; i < count; ++i) y[i] -= Times(factor, x[i]);
}

template <class T>
void SubtractProduct(const Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b) {
  if constexpr (std::is_same_v<T, float>) {
    if (1.0 * c.rows * c.columns * a.columns >= 2048) return SubtractGemm(c, a, b);
  }
  constexpr int kRows = 4;
  // Deep enough to repay the loads of c, shallow enough for a slice of b to stay in the cache.
  constexpr int64_t kDepth = 64;
  const double cycles = 0.1 * sizeof(T) * kRows * c.columns * a.columns;
  ParallelFor(CeilDiv(c.rows, kRows), cycles, [&](int64_t begin, int64_t end) {
    const int64_t bottom = std::min(c.rows, end * kRows);
    for (int64_t k = 0; k < a.columns; k += kDepth) {
      const int64_t stop = std::min(a.columns, k + kDepth);
      const Matrix<T> a_slice = a.Columns(k, stop), b_slice = b.Rows(k, stop);
      int64_t top = begin * kRows;
      for (; top + kRows <= bottom; top += kRows) SubtractRows<T, kRows>(c, a_slice, b_slice, top);
      for (; top < bottom; ++top) SubtractRows<T, 1>(c, a_slice, b_slice, top);
    }
  });
}

#define TR_INSTANTIATE(T)                                   \
  template void SubtractMultiple(T*, T, const T*, int64_t); \
  template void SubtractProduct(const Matrix<T>&, const Matrix<T>&, const Matrix<T>&);
TR_INSTANTIATE(float)
TR_INSTANTIATE(double)
TR_INSTANTIATE(Complex64)
TR_INSTANTIATE(Complex128)
#undef TR_INSTANTIATE

}  // namespace tailrace
