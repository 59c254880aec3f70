// The gates of recurrent cells, element by element, on the calling thread.
#pragma once

#include <cstdint>

namespace tailrace::simd {

// With s for the sigmoid, and the operands in the order of their names.
enum class CellFormula : int32_t {
  kGatedTanh,  // s(gate) * tanh(value)
  kLstmState,  // s(gate) * tanh(value) + s(forget) * old
  kGruState,   // z * old + (1 - z) * tanh(x + s(x_r + h_r) * h), where z = s(x_z + h_z)
};
inline constexpr int kMostCellOperands = 7;

constexpr int OperandCount(CellFormula formula) {
  return formula == CellFormula::kGatedTanh ? 2 : formula == CellFormula::kLstmState ? 4 : 7;
}

void ComputeCell(CellFormula formula, const float* const* operands, float* out, int64_t count);

}  // namespace tailrace::simd
