// The QR factorisation, by Householder reflections.

#include "kernels/kernel_support.h"
#include "kernels/linalg/householder.h"
#include "kernels/linalg/matrix_kernel.h"

namespace tailrace {
namespace {

template <class T>
void Factor(const Matrix<T>& input, const Matrix<T>& q, const Matrix<T>& r) {
  const int64_t steps = std::min(input.rows, input.columns);
  const ScratchMatrix<T> a(input.rows, input.columns), taus(1, steps);
  const auto panel_at = [&](int64_t k) {
    return a.From(k, k).Columns(0, std::min(kReflectionsPerPanel, steps - k));
  };
  a.Assign(input);
  for (int64_t k = 0; k < steps; k += kReflectionsPerPanel) {
    const Matrix<T> panel = panel_at(k);
    for (int64_t i = 0; i < panel.columns; ++i) taus[0][k + i] = Reflect(panel.From(i, i));
    ApplyReflections(panel, taus[0] + k, false, a.From(k, k + panel.columns));
  }
  q.SetIdentity();
  for (int64_t k = RoundUp(steps, kReflectionsPerPanel) - kReflectionsPerPanel; k >= 0;
       k -= kReflectionsPerPanel) {
    ApplyReflections(panel_at(k), taus[0] + k, true, q.From(k, k));
  }
  r.SetZero();
  for (int64_t i = 0; i < steps; ++i) std::copy(a[i] + i, a[i] + a.columns, r[i] + i);
}

class Qr final : public MatrixKernel {
 public:
  explicit Qr(const Attrs& attrs) : MatrixKernel(2), full_(attrs.Bool("full_matrices")) {}

  void InferShapes(ShapeContext& c) const override {
    const MatrixShape input(c.shape(0), "the input");
    const int64_t inner = full_ ? input.rows : input.diagonal();
    c.set_shape(0, input.With({input.rows, inner}));
    c.set_shape(1, input.With({inner, input.columns}));
  }

 private:
  void Compute(const Operands& operands, int64_t item) const override {
    Dispatch<kWorkingTypes>(operands.inputs[0].dtype(), [&]<class T>() {
      Factor(Matrix<T>::Of(operands.inputs[0], item), Matrix<T>::Of(operands.outputs[0], item),
             Matrix<T>::Of(operands.outputs[1], item));
    });
  }

  bool full_;
};

}  // namespace

OpTable QrOps() {
  static constexpr OpDef kOps[] = {
      {"Qr", "(input: T) -> (q: T, r: T)", "full_matrices = false, " TR_MATRIX_TYPES, Make<Qr>},
  };
  return kOps;
}

}  // namespace tailrace
