// Views of row-major matrices, and the product on which the factorisations spend their time.
// T is float, double, Complex64 or Complex128.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>

#include "base/memory.h"
#include "tensor/dispatch.h"
#include "tensor/tensor.h"

namespace tailrace {

template <class T>
T Conjugate(T value) {
  if constexpr (kIsComplex<T>) return std::conj(value);
  return value;
}

// Without the standard's recovery of infinities, which stops loops from vectorising.
template <class T>
T Times(T a, T b) {
  if constexpr (kIsComplex<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

template <class T>
struct Matrix {
  // One matrix of a batch. Those of an op's inputs must only be read.
  static Matrix Of(const Tensor& batch, int64_t item) {
    const int64_t rows = batch.dim(-2), columns = batch.dim(-1);
    return {const_cast<T*>(batch.data<T>()) + item * rows * columns, rows, columns, columns};
  }

  T* operator[](int64_t row) const { return data + row * stride; }
  Matrix Rows(int64_t begin, int64_t end) const {
    return {data + begin * stride, end - begin, columns, stride};
  }
  Matrix Columns(int64_t begin, int64_t end) const {
    return {data + begin, rows, end - begin, stride};
  }
  // Everything from this row and column on.
  Matrix From(int64_t row, int64_t column) const {
    return Rows(row, rows).Columns(column, columns);
  }
  Matrix Corner(int64_t size) const { return {data, size, size, stride}; }

  void Assign(const Matrix& from) const {
    for (int64_t i = 0; i < rows; ++i) std::copy_n(from[i], columns, (*this)[i]);
  }
  void AssignAdjoint(const Matrix& from) const {
    constexpr int64_t kBlock = 16;
    for (int64_t left = 0; left < columns; left += kBlock) {
      const int64_t right = std::min(columns, left + kBlock);
      for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = left; j < right; ++j) (*this)[i][j] = Conjugate(from[j][i]);
      }
    }
  }
  void SetZero() const {
    for (int64_t i = 0; i < rows; ++i) std::fill_n((*this)[i], columns, T(0));
  }
  void SetIdentity() const {
    SetZero();
    for (int64_t i = 0; i < std::min(rows, columns); ++i) (*this)[i][i] = T(1);
  }

  T* data;
  int64_t rows;
  int64_t columns;
  int64_t stride;
};

// An uninitialised matrix for one scope.
template <class T>
class ScratchMatrix : private Scratch, public Matrix<T> {
 public:
  using Matrix<T>::data;

  ScratchMatrix(int64_t rows, int64_t columns)
      : Scratch(rows * columns * sizeof(T)),
        Matrix<T>{Scratch::data<T>(), rows, columns, columns} {}
};

// y -= factor * x, for rows that do not overlap.
template <class T>
void SubtractMultiple(T* y, T factor, const T* x, int64_t count);

// c -= a * b, where c overlaps neither.
template <class T>
void SubtractProduct(const Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b);

}  // namespace tailrace
