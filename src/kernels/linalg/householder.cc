#include "kernels/linalg/householder.h"

#include <cmath>
#include <limits>

#include "base/arithmetic.h"

namespace tailrace {
namespace {

template <class T>
void ApplyPanel(const Matrix<T>& panel, const T* taus, bool undo, const Matrix<T>& target) {
  if (target.columns == 0) return;
  const int64_t count = panel.columns;
  const ScratchMatrix<T> vectors(panel.rows, count), adjoint(count, panel.rows);
  vectors.Assign(panel);
  for (int64_t i = 0; i < count; ++i) {
    vectors[i][i] = 1;
    std::fill(vectors[i] + i + 1, vectors[i] + count, T(0));
  }
  adjoint.AssignAdjoint(vectors);
  // Both products come out negated.
  const ScratchMatrix<T> overlaps(count, count), weights(count, target.columns);
  overlaps.SetZero();
  weights.SetZero();
  SubtractProduct<T>(overlaps, adjoint, vectors);
  SubtractProduct<T>(weights, adjoint, target);
  // Each reflection sees the target as those before it left it.
  for (int64_t step = 0; step < count; ++step) {
    const int64_t i = undo ? count - 1 - step : step, done = undo ? i + 1 : 0;
    for (int64_t k = done; k < done + step; ++k) {
      SubtractMultiple(weights[i], overlaps[i][k], weights[k], target.columns);
    }
    const T factor = -(undo ? Conjugate(taus[i]) : taus[i]);
    for (T& weight : std::span(weights[i], target.columns)) weight = Times(weight, factor);
  }
  SubtractProduct<T>(target, vectors, weights);
}

}  // namespace

template <class T>
T Reflect(const Matrix<T>& a) {
  using Real = decltype(std::real(T()));
  const T head = a[0][0];
  const auto square = [](double x) { return x * x; };
  double tail = square(std::imag(head));
  for (int64_t i = 1; i < a.rows; ++i)
    tail += square(std::real(a[i][0])) + square(std::imag(a[i][0]));
  // Below 1e-290, a sum may lack squares that underflowed, and the reflection would not be unitary.
  if (tail <= std::max<double>(std::numeric_limits<Real>::min(), 1e-290)) return 0;
  const auto norm = static_cast<Real>(std::sqrt(square(std::real(head)) + tail));
  const Real multiple = std::real(head) >= 0 ? -norm : norm;
  const T tau = Conjugate((multiple - head) / multiple), scale = T(1) / (head - multiple);

  const int64_t rest = a.columns - 1;
  const ScratchMatrix<T> projection(1, rest);
  std::copy_n(a[0] + 1, rest, projection[0]);
  for (int64_t i = 1; i < a.rows; ++i) {
    a[i][0] = Times(a[i][0], scale);
    SubtractMultiple(projection[0], -Conjugate(a[i][0]), a[i] + 1, rest);
  }
  a[0][0] = multiple;
  for (int64_t i = 0; i < a.rows; ++i) {
    SubtractMultiple(a[i] + 1, i == 0 ? tau : Times(tau, a[i][0]), projection[0], rest);
  }
  return tau;
}

template <class T>
void ApplyReflections(const Matrix<T>& vectors, const T* taus, bool undo, const Matrix<T>& target) {
  const int64_t panels = CeilDiv(vectors.columns, kReflectionsPerPanel);
  for (int64_t step = 0; step < panels; ++step) {
    const int64_t k = (undo ? panels - 1 - step : step) * kReflectionsPerPanel;
    const int64_t count = std::min(kReflectionsPerPanel, vectors.columns - k);
    ApplyPanel(vectors.From(k, k).Columns(0, count), taus + k, undo, target.From(k, 0));
  }
}

#define TR_INSTANTIATE(T)               \
  template T Reflect(const Matrix<T>&); \
  template void ApplyReflections(const Matrix<T>&, const T*, bool, const Matrix<T>&);
TR_INSTANTIATE(float)
TR_INSTANTIATE(double)
TR_INSTANTIATE(Complex64)
TR_INSTANTIATE(Complex128)
#undef TR_INSTANTIATE

}  // namespace tailrace
