// Householder reflections H = I - tau v v*, where v[0] is 1.
#pragma once

#include "kernels/linalg/matrix.h"

namespace tailrace {

// Finds the reflection that takes a's first column to a real multiple of the first unit vector, and
// applies it to the other columns. That multiple and the rest of v replace the column, and tau is
// returned. The signs are TensorFlow's: the multiple opposes the old a[0][0], unless the column
// needs no reflection.
template <class T>
T Reflect(const Matrix<T>& a);

// Column k of `vectors` holds a reflection as Reflect left it at row k. Applies them all to
// `target`, first to last, or else undoes them.
template <class T>
void ApplyReflections(const Matrix<T>& vectors, const T* taus, bool undo, const Matrix<T>& target);

// How many reflections are applied together, as matrix products.
inline constexpr int64_t kReflectionsPerPanel = 16;

}  // namespace tailrace
