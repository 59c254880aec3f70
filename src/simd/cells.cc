#include "simd/cells.h"

#include "simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/cells.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::simd::HWY_NAMESPACE::floats {
namespace {

template <CellFormula kFormula>
void MapCell(const float* const* operands, float* out, int64_t count) {
  ForEachVector(0, count, [&](int64_t i, auto lanes) TR_SIMD_LAMBDA {
    const auto at = [&](int operand) TR_SIMD_LAMBDA { return lanes.Load(operands[operand] + i); };
    Floats result;
    if constexpr (kFormula == CellFormula::kGruState) {
      const Floats z = QuickSigmoid(at(5) + at(6));
      const Floats candidate = Tanh(hn::MulAdd(QuickSigmoid(at(2) + at(3)), at(4), at(1)));
      result = hn::MulAdd(z, at(0), (Splat(1) - z) * candidate);
    } else {
      result = QuickSigmoid(at(0)) * Tanh(at(1));
    }
    if constexpr (kFormula == CellFormula::kLstmState)
      result = hn::MulAdd(QuickSigmoid(at(2)), at(3), result);
    lanes.Store(result, out + i);
  });
}

void Cell(CellFormula formula, const float* const* operands, float* out, int64_t count) {
  switch (formula) {
    case CellFormula::kGatedTanh:
      return MapCell<CellFormula::kGatedTanh>(operands, out, count);
    case CellFormula::kLstmState:
      return MapCell<CellFormula::kLstmState>(operands, out, count);
    case CellFormula::kGruState:
      return MapCell<CellFormula::kGruState>(operands, out, count);
  }
}

}  // namespace
}  // namespace tailrace::simd::HWY_NAMESPACE::floats
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void tailrace::simd::ComputeCell(CellFormula formula, const float* const* operands, float* out,
                                 int64_t count) {
  TR_SIMD(floats::Cell)(formula, operands, out, count);
}
#endif
