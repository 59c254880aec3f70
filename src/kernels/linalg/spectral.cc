// Singular values and Hermitian eigenvalues. Reflections reduce the matrix to a real band, which is
// then diagonalised.

#include <cmath>
#include <limits>

#include "kernels/kernel_support.h"
#include "kernels/linalg/band_iteration.h"
#include "kernels/linalg/householder.h"
#include "kernels/linalg/matrix_kernel.h"

namespace tailrace {
namespace {

// Scales the entries to below 2 in magnitude, so that their squares cannot overflow, and returns
// the factor that undoes it. That is NaN if an entry is not finite.
template <class T>
double Normalize(const ScratchMatrix<T>& a) {
  const std::span<double> parts(reinterpret_cast<double*>(a.data),
                                a.rows * a.columns * (kIsComplex<T> ? 2 : 1));
  double largest = std::numeric_limits<double>::min();
  for (const double part : parts) {
    if (!std::isfinite(part)) return std::numeric_limits<double>::quiet_NaN();
    largest = std::max(largest, std::abs(part));
  }
  const double scale = std::ldexp(1.0, std::ilogb(largest));
  for (double& part : parts) part /= scale;
  return scale;
}

// Puts the rows of `from` in the first columns of an identity matrix.
template <class T>
void EmbedTransposed(const Matrix<double>& from, const Matrix<T>& to) {
  to.SetIdentity();
  for (int64_t i = 0; i < from.rows; ++i) {
    for (int64_t j = 0; j < from.rows; ++j) to[i][j] = from[j][i];
  }
}

// The vector that Reflect left in a column, and its conjugate.
template <class T>
void ReadReflection(const Matrix<T>& column, T* v, T* v_conjugate) {
  for (int64_t i = 0; i < column.rows; ++i) {
    v[i] = i == 0 ? T(1) : column[i][0];
    v_conjugate[i] = Conjugate(v[i]);
  }
}

// Four sums, so that each addition need not wait for the last.
template <class T>
T Dot(const T* x, const T* y, int64_t count) {
  T sums[4] = {};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) sums[j] += Times(x[i + j], y[i + j]);
  }
  for (; i < count; ++i) sums[0] += Times(x[i], y[i]);
  return sums[0] + sums[1] + sums[2] + sums[3];
}

// Reflects a Hermitian matrix from both sides until it is tridiagonal. The reflections are left
// below the diagonal.
template <class T>
void Tridiagonalize(const Matrix<T>& a, T* taus, double* d, double* e) {
  const int64_t n = a.rows;
  const ScratchMatrix<T> work(4, n);
  T *v = work[0], *v_conjugate = work[1], *w = work[2], *w_conjugate = work[3];
  for (int64_t k = 0; k + 1 < n; ++k) {
    const Matrix<T> column = a.From(k + 1, k).Columns(0, 1), rest = a.From(k + 1, k + 1);
    const T tau = taus[k] = Reflect(column);
    e[k] = std::real(column[0][0]);
    ReadReflection(column, v, v_conjugate);
    // H A H* is A - v w* - w v*.
    const int64_t size = rest.rows;
    for (int64_t i = 0; i < size; ++i) w[i] = Times(Conjugate(tau), Dot(rest[i], v, size));
    SubtractMultiple(w, 0.5 * Times(tau, Dot(v_conjugate, w, size)), v, size);
    std::transform(w, w + size, w_conjugate, Conjugate<T>);
    for (int64_t i = 0; i < size; ++i) {
      SubtractMultiple(rest[i], v[i], w_conjugate, size);
      SubtractMultiple(rest[i], w[i], v_conjugate, size);
    }
  }
  for (int64_t k = 0; k < n; ++k) d[k] = std::real(a[k][k]);
}

// `vectors` has no columns if they are not wanted.
template <class T>
void DecomposeHermitian(const Matrix<T>& input, T* values, const Matrix<T>& vectors) {
  const int64_t n = input.rows;
  const ScratchMatrix<T> a(n, n), taus(1, n);
  for (int64_t i = 0; i < n; ++i) {
    a[i][i] = std::real(input[i][i]);
    for (int64_t j = 0; j < i; ++j) a[j][i] = Conjugate(a[i][j] = input[i][j]);
  }
  const double scale = n == 1 ? 1 : Normalize(a);
  TR_REQUIRE(!std::isnan(scale), "a matrix that holds NaN or infinity has no eigenvalues");

  const ScratchMatrix<double> band(2, n), rotations(n, vectors.columns);
  Tridiagonalize<T>(a, taus[0], band[0], band[1]);
  DiagonalizeTridiagonal(n, band[0], band[1], rotations);
  for (int64_t i = 0; i < n; ++i) values[i] = band[0][i] * scale;
  if (vectors.columns == 0) return;
  EmbedTransposed(rotations, vectors);
  ApplyReflections(a.Rows(1, n).Columns(0, n - 1), taus[0], true, vectors.Rows(1, n));
}

// Reflects a matrix that is not wide until it is upper bidiagonal. The reflections from the left
// stay in its columns, and those from the right go in the columns of `right`.
template <class T>
void Bidiagonalize(const Matrix<T>& a, T* left_taus, const Matrix<T>& right, T* right_taus,
                   double* d, double* e) {
  const ScratchMatrix<T> work(2, a.columns);
  for (int64_t k = 0; k < a.columns; ++k) {
    left_taus[k] = Reflect(a.From(k, k));
    d[k] = std::real(a[k][k]);
    if (k + 1 == a.columns) break;

    const Matrix<T> column = right.From(k, k).Columns(0, 1), rest = a.From(k, k + 1);
    column.AssignAdjoint(rest);
    const T tau = right_taus[k] = Reflect(column);
    e[k] = std::real(column[0][0]);
    ReadReflection(column, work[0], work[1]);
    for (int64_t i = 1; i < rest.rows; ++i) {
      const T factor = Times(Conjugate(tau), Dot(rest[i], work[0], rest.columns));
      SubtractMultiple(rest[i], factor, work[1], rest.columns);
    }
  }
}

// `u` and `v` have no columns if they are not wanted.
template <class T>
void DecomposeSingular(const Matrix<T>& input, T* values, Matrix<T> u, Matrix<T> v) {
  const int64_t m = std::max(input.rows, input.columns), n = std::min(input.rows, input.columns);
  if (n == 0) {
    u.SetIdentity();
    v.SetIdentity();
    return;
  }
  const ScratchMatrix<T> a(m, n), right(n - 1, n - 1), taus(2, n);
  if (input.rows < input.columns) {
    a.AssignAdjoint(input);
    std::swap(u, v);
  } else {
    a.Assign(input);
  }
  const double scale = Normalize(a);
  if (std::isnan(scale)) {
    std::fill_n(values, n, scale);
    for (const Matrix<T>& out : {u, v}) std::fill_n(out.data, out.rows * out.columns, scale);
    return;
  }

  const ScratchMatrix<double> band(2, n), left_turns(n, v.columns), right_turns(n, v.columns);
  Bidiagonalize<T>(a, taus[0], right, taus[1], band[0], band[1]);
  DiagonalizeBidiagonal(n, band[0], band[1], left_turns, right_turns);
  for (int64_t i = 0; i < n; ++i) values[i] = band[0][i] * scale;
  if (v.columns == 0) return;
  EmbedTransposed(left_turns, u);
  ApplyReflections<T>(a, taus[0], true, u);
  EmbedTransposed(right_turns, v);
  ApplyReflections<T>(right, taus[1], true, v.Rows(1, n));
}

// Output 0 has the values and the others the vectors, which are zero scalars if not wanted.
class SpectralKernel : public MatrixKernel {
 protected:
  explicit SpectralKernel(bool wants_vectors) : MatrixKernel(1), wants_vectors_(wants_vectors) {}

  static constexpr DTypeSet kTypes = DType::kFloat64 | DType::kComplex128;

  DType WorkingType(DType dtype) const override {
    return kComplexTypes.contains(dtype) ? DType::kComplex128 : DType::kFloat64;
  }
  Shape VectorShape(const MatrixShape& input, int64_t rows, int64_t columns) const {
    return wants_vectors_ ? input.With({rows, columns}) : Shape();
  }
  template <class T>
  static T* Values(const Operands& operands, int64_t item) {
    return operands.outputs[0].data<T>() + item * operands.outputs[0].dim(-1);
  }
  template <class T>
  Matrix<T> Vectors(const Operands& operands, int output, int64_t item) const {
    return wants_vectors_ ? Matrix<T>::Of(operands.outputs[output], item) : Matrix<T>{};
  }

 private:
  bool wants_vectors_;
};

class SelfAdjointEig final : public SpectralKernel {
 public:
  explicit SelfAdjointEig(const Attrs& attrs) : SpectralKernel(attrs.Bool("compute_v")) {}

  void InferShapes(ShapeContext& c) const override {
    const MatrixShape input = MatrixShape::Square(c.shape(0), "the input");
    c.set_shape(0, input.With({input.rows}));
    c.set_shape(1, VectorShape(input, input.rows, input.rows));
  }

 private:
  void Compute(const Operands& operands, int64_t item) const override {
    Dispatch<kTypes>(operands.inputs[0].dtype(), [&]<class T>() {
      DecomposeHermitian(Matrix<T>::Of(operands.inputs[0], item), Values<T>(operands, item),
                         Vectors<T>(operands, 1, item));
    });
  }
};

class Svd final : public SpectralKernel {
 public:
  explicit Svd(const Attrs& attrs)
      : SpectralKernel(attrs.Bool("compute_uv")), full_(attrs.Bool("full_matrices")) {}

  void InferShapes(ShapeContext& c) const override {
    const MatrixShape input(c.shape(0), "the input");
    c.set_shape(0, input.With({input.diagonal()}));
    c.set_shape(1, VectorShape(input, input.rows, full_ ? input.rows : input.diagonal()));
    c.set_shape(2, VectorShape(input, input.columns, full_ ? input.columns : input.diagonal()));
  }

 private:
  void Compute(const Operands& operands, int64_t item) const override {
    Dispatch<kTypes>(operands.inputs[0].dtype(), [&]<class T>() {
      DecomposeSingular(Matrix<T>::Of(operands.inputs[0], item), Values<T>(operands, item),
                        Vectors<T>(operands, 1, item), Vectors<T>(operands, 2, item));
    });
  }

  bool full_;
};

constexpr std::string_view kSignNote =
    "Each vector is defined only up to its sign or phase, which may not be TensorFlow's.";

}  // namespace

OpTable SpectralOps() {
  static constexpr OpDef kOps[] = {
      {"SelfAdjointEigV2", "(input: T) -> (e: T, v: T)", "compute_v = true, " TR_MATRIX_TYPES,
       Make<SelfAdjointEig>, 0, kSignNote},
      {"Svd", "(input: T) -> (s: T, u: T, v: T)",
       "compute_uv = true, full_matrices = false, " TR_MATRIX_TYPES, Make<Svd>, 0, kSignNote},
  };
  return kOps;
}

}  // namespace tailrace
