#include "kernels/linalg/matrix_kernel.h"

#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// Between two real dtypes, or two complex ones.
void Convert(const Tensor& from, Tensor& to) {
  if (kComplexTypes.contains(from.dtype())) {
    if (from.dtype() == DType::kComplex64) {
      std::copy_n(from.data<Complex64>(), from.size(), to.data<Complex128>());
    } else {
      std::copy_n(from.data<Complex128>(), from.size(), to.data<Complex64>());
    }
    return;
  }
  Dispatch<kFloatTypes>(from.dtype(), [&]<class From>() {
    Dispatch<kFloatTypes>(to.dtype(), [&]<class To>() {
      const From* in = from.data<From>();
      for (To& out : to.span<To>()) out = To(static_cast<Wide<To>>(*in++));
    });
  });
}

}  // namespace

MatrixShape::MatrixShape(const Shape& shape, std::string_view what) {
  RequireRankAtLeast(shape, 2, what);
  batch = shape.Slice(0, shape.rank() - 2);
  rows = shape[-2];
  columns = shape[-1];
}

MatrixShape MatrixShape::Square(const Shape& shape, std::string_view what) {
  MatrixShape matrix(shape, what);
  TR_REQUIRE(matrix.rows == matrix.columns || matrix.diagonal() < 0,
             "{} must hold square matrices, but has shape {}", what, shape);
  matrix.rows = matrix.columns = std::max(matrix.rows, matrix.columns);
  return matrix;
}

DType MatrixKernel::WorkingType(DType dtype) const {
  return kHalfTypes.contains(dtype) ? DType::kFloat32 : dtype;
}

void MatrixKernel::Run(RunContext& c) const {
  const DType working = WorkingType(c.dtype(0));
  const bool converts = working != c.dtype(0);
  Tensor inputs[2];
  Tensor outputs[3];
  bool has_elements = false;
  for (int i = 0; i < c.num_outputs(); ++i) {
    outputs[i] = converts ? Tensor(working, c.output_shape(i)) : c.output(i);
    // An output without the batch is one that the attributes switched off.
    if (outputs[i].rank() < item_rank_) {
      ZeroElements(working, outputs[i].bytes(), 1);
      ZeroElements(c.output_dtype(i), c.output(i).bytes(), 1);
    } else {
      has_elements |= outputs[i].size() > 0;
    }
  }
  if (!has_elements) return;
  for (int i = 0; i < c.num_inputs(); ++i) {
    inputs[i] = converts ? Tensor(working, c.shape(i)) : c.input(i);
    if (converts) Convert(c.input(i), inputs[i]);
  }

  const Operands operands = {std::span(inputs, c.num_inputs()),
                             std::span(outputs, c.num_outputs())};
  const double rows = inputs[0].dim(-2), columns = inputs[0].dim(-1);
  const double cycles = 100 + rows * columns * inputs[c.num_inputs() - 1].dim(-1);
  const int64_t count = outputs[0].shape().Product(0, outputs[0].rank() - item_rank_);
  ParallelFor(count, cycles, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) Compute(operands, item);
  });
  for (int i = 0; converts && i < c.num_outputs(); ++i) Convert(outputs[i], c.output(i));
}

}  // namespace tailrace
