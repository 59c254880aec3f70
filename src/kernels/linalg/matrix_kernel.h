// What the ops on batches of matrices share.
#pragma once

#include <span>
#include <string_view>

#include "op/kernel.h"

namespace tailrace {

// The dtypes that most of these ops allow, in the op notation.
#define TR_MATRIX_TYPES "T: {complex, float16, float32, float64}"

// A shape read as [batch..., rows, columns]. Any part may be unknown.
struct MatrixShape {
  MatrixShape(const Shape& shape, std::string_view what);
  static MatrixShape Square(const Shape& shape, std::string_view what);

  int64_t diagonal() const { return std::min(rows, columns); }
  // The batch followed by these dimensions.
  Shape With(const Shape& tail) const { return Shape(batch).Append(tail); }

  Shape batch;
  int64_t rows;
  int64_t columns;
};

// Runs a computation on each matrix of a batch, in parallel, in a dtype at least as wide as the
// op's. Output 0 gives the batch.
class MatrixKernel : public Kernel {
 public:
  void Run(RunContext& c) const final;

 protected:
  struct Operands {
    std::span<const Tensor> inputs;
    std::span<Tensor> outputs;
  };

  // `item_rank` is the rank that output 0 has for a single matrix.
  explicit MatrixKernel(int item_rank) : item_rank_(item_rank) {}

  // By default, only the 16-bit floats are widened.
  virtual DType WorkingType(DType dtype) const;
  // Computes one item of the batch. The operands hold the whole batch.
  virtual void Compute(const Operands& operands, int64_t item) const = 0;

 private:
  int item_rank_;
};

inline constexpr DTypeSet kWorkingTypes = kComplexTypes | DType::kFloat32 | DType::kFloat64;

}  // namespace tailrace
