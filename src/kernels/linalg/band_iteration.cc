#include "kernels/linalg/band_iteration.h"

#include <cmath>
#include <limits>

namespace tailrace {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
// Two or three sweeps for each value are usual.
constexpr int64_t kMaxSweepsPerValue = 60;

// The plane rotation that takes (x, y) to (length, 0).
struct Rotation {
  Rotation(double x, double y) : length(std::sqrt(x * x + y * y)) {
    if (length < 1e-140) length = std::hypot(x, y);
    if (length == 0) return;
    cosine = x / length;
    sine = y / length;
  }

  void Apply(double& x, double& y) const {
    const double turned = cosine * x + sine * y;
    y = cosine * y - sine * x;
    x = turned;
  }

  void ApplyToRows(const Matrix<double>& matrix, int64_t first, int64_t second) const {
    // Clang ignores an alignment that follows the type.
    using Pair [[gnu::vector_size(16), gnu::aligned(8)]] = double;
    const double c = cosine, s = sine;
    double* x = matrix[first];
    double* y = matrix[second];
    const int64_t count = matrix.columns;
    for (int64_t i = 0; i + 2 <= count; i += 2) {
      const Pair upper = *reinterpret_cast<Pair*>(x + i), lower = *reinterpret_cast<Pair*>(y + i);
      *reinterpret_cast<Pair*>(x + i) = c * upper + s * lower;
      *reinterpret_cast<Pair*>(y + i) = c * lower - s * upper;
    }
    if (count % 2 == 1) Apply(x[count - 1], y[count - 1]);
  }

  double length;
  double cosine = 1;
  double sine = 0;
};

// The eigenvalue of [[a, b], [b, c]] that is nearer to c.
double WilkinsonShift(double a, double b, double c) {
  const double half_gap = (a - c) / 2;
  const double divisor = half_gap + std::copysign(std::hypot(half_gap, b), half_gap);
  return divisor == 0 ? c : c - b * (b / divisor);
}

// Entries this small are rounding errors.
double Negligible(int64_t size, const double* d, const double* e) {
  double largest = std::abs(d[size - 1]);
  for (int64_t i = 0; i + 1 < size; ++i)
    largest = std::max({largest, std::abs(d[i]), std::abs(e[i])});
  return kEpsilon * largest;
}

// Calls sweep(first, last) on the lowest block that is not yet diagonal, until there is none.
template <class Sweep>
void Iterate(int64_t size, const double* d, double* e, double negligible, const Sweep& sweep) {
  const auto splits_after = [&](int64_t i) {
    const double limit = kEpsilon * (std::abs(d[i]) + std::abs(d[i + 1]));
    if (std::abs(e[i]) <= std::max(limit, negligible)) e[i] = 0;
    return e[i] == 0;
  };
  int64_t sweeps = 0;
  for (int64_t last = size - 1; last > 0; --last) {
    while (!splits_after(last - 1)) {
      int64_t first = last - 1;
      while (first > 0 && !splits_after(first - 1)) --first;
      TR_REQUIRE(++sweeps <= kMaxSweepsPerValue * size, "the decomposition did not converge");
      sweep(first, last);
    }
  }
}

void TridiagonalSweep(double* d, double* e, int64_t first, int64_t last,
                      const Matrix<double>& vectors) {
  double x = d[first] - WilkinsonShift(d[last - 1], e[last - 1], d[last]);
  double bulge = e[first];
  for (int64_t k = first; k < last; ++k) {
    const Rotation turn(x, bulge);
    if (k > first) e[k - 1] = turn.length;
    double below = e[k];
    turn.Apply(d[k], below);
    turn.Apply(e[k], d[k + 1]);
    turn.Apply(d[k], e[k]);
    turn.Apply(below, d[k + 1]);
    turn.ApplyToRows(vectors, k, k + 1);
    x = e[k];
    bulge = 0;
    if (k + 1 < last) turn.Apply(bulge, e[k + 1]);
  }
}

struct Bidiagonal {
  void Sweep(int64_t first, int64_t last) const {
    for (int64_t k = first; k <= last; ++k) {
      if (std::abs(d[k]) > negligible) continue;
      d[k] = 0;
      return k < last ? ClearRow(k, last) : ClearColumn(first, last);
    }
    const double above = last - 1 > first ? e[last - 2] : 0;
    const double shift =
        WilkinsonShift(d[last - 1] * d[last - 1] + above * above, d[last - 1] * e[last - 1],
                       d[last] * d[last] + e[last - 1] * e[last - 1]);
    double x = d[first] * d[first] - shift;
    double bulge = d[first] * e[first];
    for (int64_t k = first; k < last; ++k) {
      const Rotation of_columns(x, bulge);
      if (k > first) e[k - 1] = of_columns.length;
      double below = 0;
      of_columns.Apply(d[k], e[k]);
      of_columns.Apply(below, d[k + 1]);
      of_columns.ApplyToRows(right, k, k + 1);

      const Rotation of_rows(d[k], below);
      d[k] = of_rows.length;
      of_rows.Apply(e[k], d[k + 1]);
      of_rows.ApplyToRows(left, k, k + 1);
      x = e[k];
      bulge = 0;
      if (k + 1 < last) of_rows.Apply(bulge, e[k + 1]);
    }
  }

  // A zero on the diagonal stalls the sweeps, so its neighbour is chased out of the block.
  void ClearRow(int64_t row, int64_t last) const {
    double stray = std::exchange(e[row], 0);
    for (int64_t k = row + 1; k <= last; ++k) {
      const Rotation turn(d[k], std::exchange(stray, 0));
      d[k] = turn.length;
      if (k < last) turn.Apply(e[k], stray);
      turn.ApplyToRows(left, k, row);
    }
  }
  void ClearColumn(int64_t first, int64_t column) const {
    double stray = std::exchange(e[column - 1], 0);
    for (int64_t k = column - 1; k >= first; --k) {
      const Rotation turn(d[k], std::exchange(stray, 0));
      d[k] = turn.length;
      if (k > first) turn.Apply(e[k - 1], stray);
      turn.ApplyToRows(right, k, column);
    }
  }

  double* d;
  double* e;
  Matrix<double> left;
  Matrix<double> right;
  double negligible;
};

// A selection sort, which moves each row of vectors at most once.
void SortValues(int64_t size, double* d, bool descending,
                std::initializer_list<Matrix<double>> vectors) {
  for (int64_t i = 0; i < size; ++i) {
    const int64_t next =
        (descending ? std::max_element(d + i, d + size) : std::min_element(d + i, d + size)) - d;
    if (next == i) continue;
    std::swap(d[i], d[next]);
    for (const auto& rows : vectors) std::swap_ranges(rows[i], rows[i] + rows.columns, rows[next]);
  }
}

}  // namespace

void DiagonalizeTridiagonal(int64_t size, double* d, double* e, const Matrix<double>& vectors) {
  vectors.SetIdentity();
  // Small eigenvalues beside large ones keep their digits if only far smaller entries are dropped.
  Iterate(size, d, e, kEpsilon * Negligible(size, d, e),
          [&](int64_t first, int64_t last) { TridiagonalSweep(d, e, first, last, vectors); });
  SortValues(size, d, false, {vectors});
}

void DiagonalizeBidiagonal(int64_t size, double* d, double* e, const Matrix<double>& left,
                           const Matrix<double>& right) {
  left.SetIdentity();
  right.SetIdentity();
  const Bidiagonal band = {d, e, left, right, Negligible(size, d, e)};
  Iterate(size, d, e, band.negligible,
          [&](int64_t first, int64_t last) { band.Sweep(first, last); });
  for (int64_t i = 0; i < size; ++i) {
    if (!std::signbit(d[i])) continue;
    d[i] = -d[i];
    for (double& value : std::span(left[i], left.columns)) value = -value;
  }
  SortValues(size, d, true, {left, right});
}

}  // namespace tailrace
