// Implicitly shifted QR iteration on real tridiagonal and bidiagonal matrices (Golub and Van Loan,
// "Matrix Computations", 8.3 and 8.6).
#pragma once

#include "kernels/linalg/matrix.h"

namespace tailrace {

// `d` is the diagonal and `e` the one beside it, of finite entries that are not huge. The values
// replace d, and the vectors fill the rows of square matrices, which have no columns if the vectors
// are not wanted. Both fail if the iteration does not converge.

// Eigenvalues ascend.
void DiagonalizeTridiagonal(int64_t size, double* d, double* e, const Matrix<double>& vectors);

// The matrix is upper bidiagonal. Singular values descend.
void DiagonalizeBidiagonal(int64_t size, double* d, double* e, const Matrix<double>& left,
                           const Matrix<double>& right);

}  // namespace tailrace
