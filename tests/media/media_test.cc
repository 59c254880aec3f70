// What recorded cases cannot show: decompositions by reconstruction, long transforms, unseeded
// random numbers and independence of the thread count.

#include <cmath>
#include <numbers>

#include "base/parallel.h"
#include "support/ops.h"

namespace tailrace::test {
namespace {

// A complex matrix, whichever dtype it came from.
struct Dense {
  Dense(int64_t rows, int64_t columns) : rows(rows), columns(columns), values(rows * columns) {}
  explicit Dense(const Tensor& tensor)
      : Dense(tensor.dim(0), tensor.rank() > 1 ? tensor.dim(1) : 1) {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      values[i] = tensor.dtype() == DType::kFloat64 ? tensor.data<double>()[i]
                                                    : tensor.data<Complex128>()[i];
    }
  }

  Complex128& operator()(int64_t i, int64_t j) { return values[i * columns + j]; }

  Tensor As(DType dtype) const {
    Tensor tensor(dtype, {rows, columns});
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (dtype == DType::kFloat64) tensor.data<double>()[i] = values[i].real();
      if (dtype == DType::kComplex128) tensor.data<Complex128>()[i] = values[i];
    }
    return tensor;
  }

  int64_t rows;
  int64_t columns;
  std::vector<Complex128> values;
};

constexpr DType kDTypes[] = {DType::kFloat64, DType::kComplex128};

Dense operator*(Dense a, Dense b) {
  Dense product(a.rows, b.columns);
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < b.columns; ++j) {
      for (int64_t k = 0; k < a.columns; ++k) product(i, j) += a(i, k) * b(k, j);
    }
  }
  return product;
}

Dense Adjoint(Dense a) {
  Dense adjoint(a.columns, a.rows);
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < a.columns; ++j) adjoint(j, i) = std::conj(a(i, j));
  }
  return adjoint;
}

Dense Diagonal(int64_t rows, int64_t columns, const std::vector<Complex128>& values) {
  Dense matrix(rows, columns);
  for (size_t i = 0; i < values.size(); ++i) matrix(i, i) = values[i];
  return matrix;
}

Dense Identity(int64_t size) { return Diagonal(size, size, std::vector<Complex128>(size, 1)); }

Dense RandomDense(int64_t rows, int64_t columns, DType dtype, std::mt19937& random) {
  std::normal_distribution<double> normal;
  Dense matrix(rows, columns);
  for (Complex128& value : matrix.values) value = {normal(random), normal(random)};
  return Dense(matrix.As(dtype));
}

// Generic matrices, and those that stall an iteration: of low rank, constant, zero, shifting, huge.
std::vector<Dense> HardMatrices(int64_t rows, int64_t columns, DType dtype) {
  std::mt19937 random(rows * 100 + columns);
  std::vector<Dense> all(7, Dense(rows, columns));
  all[0] = all[1] = RandomDense(rows, columns, dtype, random);
  for (Complex128& value : all[1].values) value *= 1e100;
  all[2] = RandomDense(rows, 2, dtype, random) * RandomDense(2, columns, dtype, random);
  all[3].values.assign(rows * columns, 1);
  for (int64_t i = 0; i < rows && i + 1 < columns; ++i) all[4](i, i + 1) = 1 + i % 2;
  // The squares of some of these entries underflow.
  all[5] = all[0];
  for (size_t i = 1; i < all[5].values.size(); ++i) all[5].values[i] *= 1e-154;
  return all;
}

void ExpectSame(const Dense& got, const Dense& want) {
  ASSERT_EQ(got.rows, want.rows);
  ASSERT_EQ(got.columns, want.columns);
  double scale = 1;
  for (const Complex128& value : want.values) scale = std::max(scale, std::abs(value));
  for (size_t i = 0; i < want.values.size(); ++i) {
    ASSERT_LE(std::abs(got.values[i] - want.values[i]), 1e-11 * scale) << "at " << i;
  }
}

void ExpectOrthonormal(const Dense& q) { ExpectSame(Adjoint(q) * q, Identity(q.columns)); }

void ForHardMatrices(FunctionRef<void(const Dense&, DType)> check) {
  constexpr std::pair<int, int> kSizes[] = {{1, 1}, {1, 4}, {2, 2}, {6, 3}, {19, 19}, {18, 23}};
  for (const DType dtype : kDTypes) {
    for (const auto& [rows, columns] : kSizes) {
      int kind = 0;
      for (const Dense& a : HardMatrices(rows, columns, dtype)) {
        SCOPED_TRACE(Format("{} {} by {}, kind {}", dtype, rows, columns, kind++));
        check(a, dtype);
      }
    }
  }
}

TEST(Linalg, SvdReconstructs) {
  ForHardMatrices([](const Dense& a, DType dtype) {
    for (const bool full : {false, true}) {
      const auto outputs = RunOp("Svd", {a.As(dtype)}, {{"full_matrices", full}});
      const Dense s(outputs[0]), u(outputs[1]), v(outputs[2]);
      ExpectSame(u * Diagonal(u.columns, v.columns, s.values) * Adjoint(v), a);
      ExpectOrthonormal(u);
      ExpectOrthonormal(v);
      for (int64_t i = 0; i < s.rows; ++i) {
        EXPECT_GE(s.values[i].real(), i + 1 < s.rows ? s.values[i + 1].real() : 0);
      }
    }
  });
}

TEST(Linalg, QrReconstructs) {
  ForHardMatrices([](const Dense& a, DType dtype) {
    for (const bool full : {false, true}) {
      const auto outputs = RunOp("Qr", {a.As(dtype)}, {{"full_matrices", full}});
      ExpectSame(Dense(outputs[0]) * Dense(outputs[1]), a);
      ExpectOrthonormal(Dense(outputs[0]));
    }
  });
}

TEST(Linalg, EigenvectorsReconstruct) {
  ForHardMatrices([](const Dense& factor, DType dtype) {
    const Dense a = factor * Adjoint(factor);
    const auto outputs = RunOp("SelfAdjointEigV2", {a.As(dtype)});
    const Dense v(outputs[1]);
    ExpectSame(v * Diagonal(a.rows, a.rows, Dense(outputs[0]).values) * Adjoint(v), a);
    ExpectOrthonormal(v);
  });
}

TEST(Linalg, SolvesMatricesThatAreHalved) {
  std::mt19937 random(1);
  for (const DType dtype : kDTypes) {
    const Dense a = RandomDense(43, 43, dtype, random), b = RandomDense(43, 5, dtype, random);
    ExpectSame(a * Dense(RunOp("MatrixInverse", {a.As(dtype)})[0]), Identity(43));
    const Tensor x = RunOp("MatrixSolve", {a.As(dtype), b.As(dtype)}, {{"adjoint", true}})[0];
    ExpectSame(Adjoint(a) * Dense(x), b);
    const Dense l(RunOp("Cholesky", {(a * Adjoint(a)).As(dtype)})[0]);
    ExpectSame(l * Adjoint(l), a * Adjoint(a));
    ExpectSame(l * Dense(RunOp("MatrixTriangularSolve", {l.As(dtype), b.As(dtype)})[0]), b);
  }
}

TEST(Linalg, FloatSolveInvertsAProduct) {
  std::mt19937 random(2);
  Tensor a = RandomTensor({70, 70}, random);
  for (int i = 0; i < 70; ++i) a.data<float>()[i * 70 + (i + 9) % 70] += 20;
  const Tensor x = RandomTensor({70, 33}, random);
  EXPECT_TRUE(IsClose(RunOp("MatrixSolve", {a, RunOp("MatMul", {a, x})[0]})[0], x));
}

TEST(Fourier, MatchesTheDefinition) {
  std::mt19937 random(3);
  for (const int32_t n : {1, 2, 9, 31, 37, 60, 74, 77, 128, 202}) {
    SCOPED_TRACE(n);
    Dense roots(n, n);
    for (int i = 0; i < n * n; ++i) {
      roots.values[i] = std::polar(1.0, -2 * std::numbers::pi * (i / n * (i % n) % n) / n);
    }
    // Five lines fill one group of lanes and part of another.
    const Dense signal = RandomDense(5, n, DType::kComplex128, random);
    const Tensor spectrum = RunOp("FFT", {signal.As(DType::kComplex128)})[0];
    ExpectSame(Dense(spectrum), signal * roots);
    ExpectSame(Dense(RunOp("IFFT", {spectrum})[0]), signal);

    const Tensor real = signal.As(DType::kFloat64), length = Tensor::Of<int32_t>({1}, {n});
    const Tensor half = RunOp("RFFT", {real, length}, {{"Tcomplex", DType::kComplex128}})[0];
    const Dense first_terms = Diagonal(n, n / 2 + 1, std::vector<Complex128>(n / 2 + 1, 1));
    ExpectSame(Dense(half), Dense(real) * roots * first_terms);
    EXPECT_TRUE(
        IsClose(RunOp("IRFFT", {half, length}, {{"Treal", DType::kFloat64}})[0], real, 1e-12));
  }
}

// A quadratic transform of this prime length would take minutes.
TEST(Fourier, FindsAToneInALongPrimeSignal) {
  constexpr int64_t kLength = 200'003, kTone = 1234;
  Dense signal(1, kLength), want(1, kLength);
  for (int64_t k = 0; k < kLength; ++k) {
    signal(0, k) = std::polar(1.0, 2 * std::numbers::pi * (k * kTone % kLength) / kLength);
  }
  want(0, kTone) = kLength;
  ExpectSame(Dense(RunOp("FFT", {signal.As(DType::kComplex128)})[0]), want);
}

TEST(Random, UnseededDrawsDiffer) {
  const auto draw = [] {
    return RunOp("RandomUniform", {Tensor::Of<int32_t>({1}, {16})},
                 {{"dtype", DType::kFloat32}})[0];
  };
  EXPECT_FALSE(Identical(draw(), draw()));
}

TEST(Media, ResultsDoNotDependOnTheThreadCount) {
  std::mt19937 random(4);
  const Tensor images = RandomTensor({2, 61, 67, 3}, random),
               rows = RandomTensor({67, 201}, random);
  const Tensor size = Tensor::Of<int32_t>({2}, {90, 101}), seed = Tensor::Of<int32_t>({2}, {1, 2});
  const std::pair<std::string_view, std::vector<Tensor>> calls[] = {
      {"ResizeBilinear", {images, size}},
      {"ResizeBicubic", {images, size}},
      {"ResizeNearestNeighbor", {images, size}},
      {"StatelessTruncatedNormal", {size, seed}},
      {"StatelessMultinomial", {rows, Tensor::Scalar<int32_t>(7), seed}},
      {"RFFT", {rows, Tensor::Of<int32_t>({1}, {200})}},
      {"Qr", {rows}},
  };
  for (const auto& [op, inputs] : calls) {
    const auto run = [&op = op, &inputs = inputs](int threads) {
      const ScopedThreadCount scope(threads);
      return RunOp(op, inputs)[0];
    };
    EXPECT_TRUE(Identical(run(1), run(3))) << op;
  }
}

}  // namespace
}  // namespace tailrace::test
