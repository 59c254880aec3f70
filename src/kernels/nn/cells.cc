// The planner's op for the gates of a recurrent cell. Each operand is `units` of an input's
// columns.

#include "simd/cells.h"

#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

class Cell final : public Kernel {
 public:
  explicit Cell(const Attrs& attrs)
      : formula_(static_cast<simd::CellFormula>(attrs.Int("formula"))),
        units_(attrs.Int("units")),
        first_columns_(attrs.Ints("first_columns")) {
    TR_REQUIRE(InRange(attrs.Int("formula"), static_cast<int>(simd::CellFormula::kGruState) + 1),
               "there is no formula {}", attrs.Int("formula"));
    const int count = simd::OperandCount(formula_);
    TR_REQUIRE(attrs.Int("N") == count && first_columns_.size() == count,
               "the formula takes {} operands", count);
  }

  void InferShapes(ShapeContext& c) const override {
    Shape rows = Shape::Unknown();
    for (int i = 0; i < c.num_inputs(); ++i) {
      const Shape& shape = c.shape(i);
      RequireRankAtLeast(shape, 1, "an operand");
      if (!shape.has_rank()) continue;
      rows = MergeShapes(rows, shape.Slice(0, shape.rank() - 1), "the operands' rows");
      TR_REQUIRE(
          first_columns_[i] >= 0 && (shape[-1] < 0 || units_ <= shape[-1] - first_columns_[i]),
          "the shape {} has no {} columns from {} on", shape, units_, first_columns_[i]);
    }
    c.set_shape(0, rows.Append(units_));
  }

  void Run(RunContext& c) const override {
    Tensor& output = c.output(0);
    ParallelFor(
        output.size() / units_, 1.4 * units_ * (2 + c.num_inputs()),
        [&](int64_t begin, int64_t end) {
          const float* operands[simd::kMostCellOperands];
          for (int64_t row = begin; row < end; ++row) {
            for (int i = 0; i < c.num_inputs(); ++i)
              operands[i] = c.input(i).data<float>() + row * c.shape(i)[-1] + first_columns_[i];
            simd::ComputeCell(formula_, operands, output.data<float>() + row * units_, units_);
          }
        });
  }

 private:
  simd::CellFormula formula_;
  int64_t units_;
  Dims first_columns_;
};

}  // namespace

OpTable CellOps() {
  static constexpr OpDef kOps[] = {
      {"_Cell", "(operands: N * float32) -> (output: float32)",
       "N: int >= 1, formula: int, units: int >= 1, first_columns: list(int)", Make<Cell>},
  };
  return kOps;
}

}  // namespace tailrace
