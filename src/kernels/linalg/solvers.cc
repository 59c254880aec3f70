// Ops built on triangular factors: solving, inverting, determinants and Cholesky's factorisation.
// The algorithms halve their matrices recursively, so that most of the work is in large products.

#include <cmath>
#include <limits>

#include "kernels/kernel_support.h"
#include "kernels/linalg/matrix.h"
#include "kernels/linalg/matrix_kernel.h"

namespace tailrace {
namespace {

// Matrices up to this size are not halved.
constexpr int64_t kSmall = 8;

int64_t Halve(int64_t size) { return RoundUp(size / 2, kSmall); }

enum class Triangle { kLower, kUnitLower, kUpper };

// Replaces b by the solution of a * x = b, reading only one triangle of a.
template <class T>
void SolveTriangle(const Matrix<T>& a, Triangle triangle, const Matrix<T>& b) {
  const int64_t n = a.rows;
  const bool upper = triangle == Triangle::kUpper;
  if (n <= kSmall) {
    for (int64_t step = 0; step < n; ++step) {
      const int64_t i = upper ? n - 1 - step : step, solved = upper ? i + 1 : 0;
      for (int64_t k = solved; k < solved + step; ++k) {
        SubtractMultiple(b[i], a[i][k], b[k], b.columns);
      }
      if (triangle == Triangle::kUnitLower) continue;
      const T diagonal = a[i][i];
      for (T& value : std::span(b[i], b.columns)) value /= diagonal;
    }
    return;
  }
  const int64_t half = Halve(n);
  const Matrix<T> top = b.Rows(0, half), bottom = b.Rows(half, n);
  if (upper) {
    SolveTriangle(a.From(half, half), triangle, bottom);
    SubtractProduct(top, a.Rows(0, half).Columns(half, n), bottom);
    SolveTriangle(a.Corner(half), triangle, top);
  } else {
    SolveTriangle(a.Corner(half), triangle, top);
    SubtractProduct(bottom, a.Rows(half, n).Columns(0, half), top);
    SolveTriangle(a.From(half, half), triangle, bottom);
  }
}

// Gaussian elimination with partial pivoting.
template <class T>
class Lu {
 public:
  Lu(const Matrix<T>& a, bool adjoint) : factors_(a.rows, a.rows), swaps_(a.rows) {
    if (adjoint) {
      factors_.AssignAdjoint(a);
    } else {
      factors_.Assign(a);
    }
    Eliminate(0, a.rows);
  }

  void Solve(const Matrix<T>& b) const {
    TR_REQUIRE(!std::isnan(std::real(factors_[0][0])),
               "the matrix is not invertible: it holds NaN");
    for (int64_t i = 0; i < b.rows; ++i) {
      TR_REQUIRE(factors_[i][i] != T(0), "the matrix is not invertible: pivot {} is zero", i);
      if (swaps_[i] != i) std::swap_ranges(b[i], b[i] + b.columns, b[swaps_[i]]);
    }
    SolveTriangle<T>(factors_, Triangle::kUnitLower, b);
    SolveTriangle<T>(factors_, Triangle::kUpper, b);
  }

  // The determinant is the product of these.
  T SignedPivot(int64_t i) const { return swaps_[i] == i ? factors_[i][i] : -factors_[i][i]; }

 private:
  // Factorises columns [begin, end), to which the earlier columns have been applied.
  void Eliminate(int64_t begin, int64_t end) {
    if (end - begin <= kSmall) {
      for (int64_t k = begin; k < end; ++k) EliminateColumn(k, end);
      return;
    }
    const int64_t half = Halve(end - begin), middle = begin + half, n = factors_.rows;
    Eliminate(begin, middle);
    const Matrix<T> right = factors_.Columns(middle, end);
    SolveTriangle(factors_.From(begin, begin).Corner(half), Triangle::kUnitLower,
                  right.Rows(begin, middle));
    SubtractProduct(right.Rows(middle, n), factors_.Rows(middle, n).Columns(begin, middle),
                    right.Rows(begin, middle));
    Eliminate(middle, end);
  }

  void EliminateColumn(int64_t k, int64_t end) {
    const Matrix<T> a = factors_;
    const auto magnitude = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
    int64_t best = k;
    auto largest = magnitude(a[k][k]);
    for (int64_t i = k + 1; i < a.rows; ++i) {
      if (magnitude(a[i][k]) > largest) largest = magnitude(a[best = i][k]);
    }
    swaps_[k] = best;
    if (largest == 0) return;
    if (best != k) std::swap_ranges(a[k], a[k] + a.columns, a[best]);
    for (int64_t i = k + 1; i < a.rows; ++i) {
      const T factor = a[i][k] /= a[k][k];
      for (int64_t j = k + 1; j < end; ++j) a[i][j] -= Times(factor, a[k][j]);
    }
  }

  ScratchMatrix<T> factors_;
  SmallVector<int64_t, 64> swaps_;
};

// Replaces the lower triangle by its Cholesky factor and spoils the upper one. Returns whether the
// matrix is positive definite.
template <class T>
bool FactorHermitian(const Matrix<T>& a) {
  const int64_t n = a.rows;
  if (n > kSmall) {
    const int64_t half = Halve(n);
    const Matrix<T> below = a.Rows(half, n).Columns(0, half);
    const Matrix<T> right = a.Rows(0, half).Columns(half, n);
    if (!FactorHermitian(a.Corner(half))) return false;
    right.AssignAdjoint(below);
    SolveTriangle(a.Corner(half), Triangle::kLower, right);
    below.AssignAdjoint(right);
    SubtractProduct(a.From(half, half), below, right);
    return FactorHermitian(a.From(half, half));
  }
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      T rest = a[i][j];
      for (int64_t k = 0; k < j; ++k) rest -= Times(a[i][k], Conjugate(a[j][k]));
      if (i == j && std::real(rest) <= 0) return false;
      a[i][j] = i == j ? T(std::sqrt(std::real(rest))) : rest / std::real(a[j][j]);
    }
  }
  return true;
}

void SameSquareShape(ShapeContext& c) {
  const MatrixShape input = MatrixShape::Square(c.shape(0), "the input");
  c.set_shape(0, input.With({input.rows, input.rows}));
}

class Cholesky final : public MatrixKernel {
 public:
  explicit Cholesky(const Attrs&) : MatrixKernel(2) {}
  void InferShapes(ShapeContext& c) const override { SameSquareShape(c); }

 private:
  void Compute(const Operands& operands, int64_t item) const override {
    Dispatch<kWorkingTypes>(operands.inputs[0].dtype(), [&]<class T>() {
      const auto a = Matrix<T>::Of(operands.outputs[0], item);
      a.Assign(Matrix<T>::Of(operands.inputs[0], item));
      const bool succeeded = FactorHermitian(a);
      for (int64_t i = 0; i < a.rows; ++i) {
        if (!succeeded) std::fill_n(a[i], i + 1, T(std::numeric_limits<float>::quiet_NaN()));
        std::fill(a[i] + i + 1, a[i] + a.columns, T(0));
      }
    });
  }
};

template <class T>
T Sign(T x) {
  if (x == T(0)) return 0;
  if constexpr (!kIsComplex<T>) {
    if (std::isinf(x)) return std::copysign(T(1), x);
  }
  return x / std::abs(x);
}

// With two outputs, gives the sign and the logarithm of the magnitude.
class Determinant final : public MatrixKernel {
 public:
  explicit Determinant(const Attrs&) : MatrixKernel(0) {}

  void InferShapes(ShapeContext& c) const override {
    const MatrixShape input = MatrixShape::Square(c.shape(0), "the input");
    for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, input.batch);
  }

 private:
  void Compute(const Operands& operands, int64_t item) const override {
    Dispatch<kWorkingTypes>(operands.inputs[0].dtype(), [&]<class T>() {
      const auto a = Matrix<T>::Of(operands.inputs[0], item);
      const Lu<T> lu(a, false);
      // Logarithms cannot overflow halfway, as a plain product can.
      T sign = 1;
      double logarithm = 0;
      for (int64_t i = 0; i < a.rows; ++i) {
        sign = Times(sign, Sign(lu.SignedPivot(i)));
        logarithm += std::log(double{std::abs(lu.SignedPivot(i))});
      }
      if (operands.outputs.size() == 1) {
        operands.outputs[0].data<T>()[item] = Times(sign, T(std::exp(logarithm)));
      } else {
        operands.outputs[0].data<T>()[item] = sign;
        operands.outputs[1].data<T>()[item] = T(logarithm);
      }
    });
  }
};

// Without a right-hand side, inverts.
class Solve final : public MatrixKernel {
 public:
  explicit Solve(const Attrs& attrs) : MatrixKernel(2), adjoint_(attrs.Bool("adjoint")) {}

  void InferShapes(ShapeContext& c) const override {
    if (c.num_inputs() == 1) return SameSquareShape(c);
    const MatrixShape a = MatrixShape::Square(c.shape(0), "matrix"), b(c.shape(1), "rhs");
    Shape batch = MergeShapes(a.batch, b.batch, "the batches of matrix and rhs");
    c.set_shape(
        0, batch.Append(MergeDims(a.rows, b.rows, "the rows of matrix and rhs")).Append(b.columns));
  }

 private:
  void Compute(const Operands& operands, int64_t item) const override {
    Dispatch<kWorkingTypes>(operands.inputs[0].dtype(), [&]<class T>() {
      const auto x = Matrix<T>::Of(operands.outputs[0], item);
      if (operands.inputs.size() == 1) {
        x.SetIdentity();
      } else {
        x.Assign(Matrix<T>::Of(operands.inputs[1], item));
      }
      Lu<T>(Matrix<T>::Of(operands.inputs[0], item), adjoint_).Solve(x);
    });
  }

  bool adjoint_;
};

// Which of an input's matrices is broadcast to an item of the output.
int64_t BroadcastItem(const Shape& input, const Shape& output, int64_t item) {
  int64_t index = 0, stride = 1;
  for (int axis = -3; axis >= -input.rank(); --axis) {
    if (input[axis] > 1) index += item % output[axis] * stride;
    stride *= input[axis];
    item /= output[axis];
  }
  return index;
}

class TriangularSolve final : public MatrixKernel {
 public:
  explicit TriangularSolve(const Attrs& attrs)
      : MatrixKernel(2),
        adjoint_(attrs.Bool("adjoint")),
        triangle_(attrs.Bool("lower") != adjoint_ ? Triangle::kLower : Triangle::kUpper) {}

  void InferShapes(ShapeContext& c) const override {
    const MatrixShape a = MatrixShape::Square(c.shape(0), "matrix"), b(c.shape(1), "rhs");
    Shape batch = BroadcastShapes(a.batch, b.batch);
    c.set_shape(
        0, batch.Append(MergeDims(a.rows, b.rows, "the rows of matrix and rhs")).Append(b.columns));
  }

 private:
  void Compute(const Operands& operands, int64_t item) const override {
    Dispatch<kWorkingTypes>(operands.inputs[0].dtype(), [&]<class T>() {
      const auto input = [&](int i) {
        const Tensor& batch = operands.inputs[i];
        return Matrix<T>::Of(batch,
                             BroadcastItem(batch.shape(), operands.outputs[0].shape(), item));
      };
      const auto x = Matrix<T>::Of(operands.outputs[0], item);
      x.Assign(input(1));
      if (!adjoint_) return SolveTriangle(input(0), triangle_, x);
      const ScratchMatrix<T> adjoint(x.rows, x.rows);
      adjoint.AssignAdjoint(input(0));
      SolveTriangle<T>(adjoint, triangle_, x);
    });
  }

  bool adjoint_;
  Triangle triangle_;
};

constexpr std::string_view kUnary = "(input: T) -> (output: T)";
constexpr std::string_view kSystem = "(matrix: T, rhs: T) -> (output: T)";

}  // namespace

OpTable SolverOps() {
  static constexpr OpDef kOps[] = {
      {"Cholesky", kUnary, TR_MATRIX_TYPES, Make<Cholesky>, 0,
       "A complex matrix that is not positive definite gives NaN, as a real one does."},
      {"LogMatrixDeterminant", "(input: T) -> (sign: T, log_abs_determinant: T)", TR_MATRIX_TYPES,
       Make<Determinant>},
      {"MatrixDeterminant", kUnary, TR_MATRIX_TYPES, Make<Determinant>},
      {"MatrixInverse", kUnary, "adjoint = false, " TR_MATRIX_TYPES, Make<Solve>},
      {"MatrixSolve", kSystem, "adjoint = false, " TR_MATRIX_TYPES, Make<Solve>},
      {"MatrixTriangularSolve", kSystem, "lower = true, adjoint = false, T: {floating, complex}",
       Make<TriangularSolve>},
  };
  return kOps;
}

}  // namespace tailrace
