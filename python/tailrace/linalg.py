"""Linear algebra on matrices, and on batches of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tailrace import _namespace, _ops, dtypes
from tailrace._array_ops import cast, int_list, positive_axis
from tailrace._elementwise import conj
from tailrace._reductions import l2_normalize, reduce_max, reduce_sum
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike


def matmul(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: DTypeLike | None = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: Name = None,
) -> Tensor:
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("a matrix cannot be both transposed and adjoint")
    a = convert_to_tensor(a)
    b = convert_to_tensor(b, dtype_hint=a.dtype)
    flips = transpose_a or adjoint_a, transpose_b or adjoint_b
    if a.ndim <= 2 and b.ndim <= 2 and output_type is None:
        return _ops.MatMul(conj(a) if adjoint_a else a, conj(b) if adjoint_b else b, *flips)
    a, b = conj(a) if transpose_a else a, conj(b) if transpose_b else b
    if output_type is None:
        return _ops.BatchMatMulV2(a, b, *flips)
    return _ops.BatchMatMulV3(a, b, output_type, *flips)


def matvec(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: Name = None,
) -> Tensor:
    return matmul(a, _ops.ExpandDims(b, -1), transpose_a, adjoint_a=adjoint_a)[..., 0]


def tensordot(a: TensorLike, b: TensorLike, axes: TensorLike, name: Name = None) -> Tensor:
    a, b = convert_to_tensor(a), convert_to_tensor(b)
    if isinstance(axes, int):
        if not 0 <= axes <= min(a.ndim, b.ndim):
            raise ValueError(f"cannot contract {axes} axes of {a.shape} and {b.shape}")
        axes = list(range(a.ndim - axes, a.ndim)), list(range(axes))
    a_axes, b_axes = axes
    left, a_dims = _as_matrix(a, int_list(a_axes))
    right, b_dims = _as_matrix(b, int_list(b_axes))
    return _ops.Reshape(matmul(left, right, transpose_b=True), a_dims + b_dims)


def _as_matrix(tensor: Tensor, axes: list[int]) -> tuple[Tensor, list[int]]:
    """A matrix whose rows run along `axes`, and the other axes' dimensions."""
    axes = [positive_axis(axis, tensor.ndim) for axis in axes]
    others = [axis for axis in range(tensor.ndim) if axis not in axes]
    dims = [tensor._dims[axis] for axis in others]
    size = math.prod(dims), math.prod(tensor._dims[axis] for axis in axes)
    return _ops.Reshape(_ops.Transpose(tensor, others + axes), size), dims


def einsum(
    equation: str, *inputs: TensorLike, optimize: str = "greedy", name: Name = None
) -> Tensor:
    left, arrow, output = "".join(equation.split()).partition("->")
    terms = left.split(",")
    if len(terms) != len(inputs):
        raise ValueError(f"the equation {equation!r} does not have {len(inputs)} inputs")
    if not arrow:
        singles = sorted(label for label in left if label.isalpha() and left.count(label) == 1)
        output = ("..." if "..." in left else "") + "".join(singles)
    operands = list(inputs)
    # The op takes two inputs at most, so the others are contracted in from the left.
    while len(operands) > 2:
        pair, later = terms[0] + terms[1], "".join(terms[2:]) + output
        kept = "".join(label for label in dict.fromkeys(pair) if label.isalpha() and label in later)
        kept = ("..." if "..." in pair else "") + kept
        operands[:2] = [_ops.Einsum(operands[:2], f"{terms[0]},{terms[1]}->{kept}")]
        terms[:2] = [kept]
    return _ops.Einsum(operands, f"{','.join(terms)}->{output}")


def matrix_transpose(
    a: TensorLike, name: Name = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    a = conj(a) if conjugate else convert_to_tensor(a)
    if a.ndim < 2:
        raise ValueError(f"expected matrices, not a tensor of shape {a.shape}")
    return _ops.Transpose(a, [*range(a.ndim - 2), a.ndim - 1, a.ndim - 2])


def adjoint(matrix: TensorLike, name: Name = None) -> Tensor:
    return matrix_transpose(matrix, conjugate=True)


def eye(
    num_rows: TensorLike,
    num_columns: TensorLike = None,
    batch_shape: TensorLike = None,
    dtype: DTypeLike = dtypes.float32,
    name: Name = None,
) -> Tensor:
    dims = [int(num_rows), int(num_rows if num_columns is None else num_columns)]
    batch = [] if batch_shape is None else int_list(batch_shape)
    ones = _ops.Fill([*batch, min(dims)], convert_to_tensor(True, dtype))
    return set_diag(_ops.Fill(batch + dims, convert_to_tensor(False, dtype)), ones)


def diag(
    diagonal: TensorLike,
    name: Name = "diag",
    k: TensorLike = 0,
    num_rows: int = -1,
    num_cols: int = -1,
    padding_value: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    return _ops.MatrixDiagV3(diagonal, k, num_rows, num_cols, padding_value, align)


def diag_part(
    input: TensorLike,
    name: Name = "diag_part",
    k: TensorLike = 0,
    padding_value: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    return _ops.MatrixDiagPartV3(input, k, padding_value, align)


def set_diag(
    input: TensorLike,
    diagonal: TensorLike,
    name: Name = "set_diag",
    k: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    return _ops.MatrixSetDiagV3(input, diagonal, k, align)


def band_part(
    input: TensorLike, num_lower: TensorLike, num_upper: TensorLike, name: Name = None
) -> Tensor:
    return _ops.MatrixBandPart(input, num_lower, num_upper)


def trace(x: TensorLike, name: Name = None) -> Tensor:
    return reduce_sum(diag_part(x), -1)


def tensor_diag(diagonal: TensorLike, name: Name = None) -> Tensor:
    return _ops.Diag(diagonal)


def tensor_diag_part(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.DiagPart(input)


def cholesky(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.Cholesky(input)


def det(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.MatrixDeterminant(input)


def cross(a: TensorLike, b: TensorLike, name: Name = None) -> Tensor:
    return _ops.Cross(a, b)


def slogdet(input: TensorLike, name: Name = None) -> Any:
    return _ops.find("LogMatrixDeterminant")(input)


def logdet(matrix: TensorLike, name: Name = None) -> Tensor:
    return 2 * reduce_sum(_ops.Log(abs(diag_part(cholesky(matrix)))), -1)


def inv(input: TensorLike, adjoint: bool = False, name: Name = None) -> Tensor:
    return _ops.MatrixInverse(input, adjoint)


def solve(matrix: TensorLike, rhs: TensorLike, adjoint: bool = False, name: Name = None) -> Tensor:
    return _ops.MatrixSolve(matrix, rhs, adjoint)


def triangular_solve(
    matrix: TensorLike,
    rhs: TensorLike,
    lower: bool = True,
    adjoint: bool = False,
    name: Name = None,
) -> Tensor:
    return _ops.MatrixTriangularSolve(matrix, rhs, lower, adjoint)


def cholesky_solve(chol: TensorLike, rhs: TensorLike, name: Name = None) -> Tensor:
    return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True)


def qr(input: TensorLike, full_matrices: bool = False, name: Name = None) -> Any:
    return _ops.find("Qr")(input, full_matrices)


def svd(
    tensor: TensorLike, full_matrices: bool = False, compute_uv: bool = True, name: Name = None
) -> Any:
    values, left, right = _ops.find("Svd")(tensor, compute_uv, full_matrices)
    values = cast(values, values.dtype.real_dtype)
    return (values, left, right) if compute_uv else values


def eigh(tensor: TensorLike, name: Name = None) -> tuple[Tensor, Tensor]:
    values, vectors = _ops.find("SelfAdjointEigV2")(tensor, True)
    return values, vectors


def eigvalsh(tensor: TensorLike, name: Name = None) -> Tensor:
    values: Tensor = _ops.find("SelfAdjointEigV2")(tensor, False).e
    return values


def pinv(
    a: TensorLike, rcond: TensorLike = None, validate_args: bool = False, name: Name = None
) -> Tensor:
    a = convert_to_tensor(a)
    values, left, right = svd(a)
    if rcond is None:
        rcond = 10 * max(a._dims[-2:]) * float(a.dtype._limits().eps)
    cutoff = (reduce_max(values, -1) * rcond)[..., None]
    values = _ops.SelectV2(values > cutoff, values, math.inf)
    return matmul(right / values[..., None, :], left, adjoint_b=True)


def matrix_rank(
    a: TensorLike, tol: TensorLike = None, validate_args: bool = False, name: Name = None
) -> Tensor:
    a = convert_to_tensor(a)
    values = svd(a, compute_uv=False)
    if tol is None:
        tol = reduce_max(values, -1, True) * (max(a._dims[-2:]) * float(a.dtype._limits().eps))
    return reduce_sum(cast(values > tol, dtypes.int32), -1)


def _matrix_norm(x: Tensor, ord: Any, axes: list[int]) -> Tensor:
    if ord in (1, math.inf):
        summed, greatest = axes if ord == 1 else axes[::-1]
        return reduce_max(reduce_sum(abs(x), summed, True), greatest, True)
    if ord != 2:
        raise ValueError(
            f"a matrix norm's ord must be 'euclidean', 'fro', 1, 2 or inf, not {ord!r}"
        )
    matrices = _ops.Transpose(x, [axis for axis in range(x.ndim) if axis not in axes] + axes)
    dims = [1 if axis in axes else dim for axis, dim in enumerate(x._dims)]
    return _ops.Reshape(reduce_max(svd(matrices, compute_uv=False), -1), dims)


def norm(
    tensor: TensorLike,
    ord: Any = "euclidean",
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: Name = None,
) -> Tensor:
    x = convert_to_tensor(tensor)
    axes = (
        list(range(x.ndim)) if axis is None else [positive_axis(i, x.ndim) for i in int_list(axis)]
    )
    is_matrix = axis is not None and len(axes) == 2
    if ord == "euclidean" or ord == ("fro" if is_matrix else 2):
        result = _ops.Sqrt(reduce_sum(x * conj(x), axes, True))
    elif is_matrix:
        result = _matrix_norm(x, ord, axes)
    elif isinstance(ord, str) or ord <= 0:
        raise ValueError(f"a vector norm's ord must be 'euclidean' or positive, not {ord!r}")
    elif ord == math.inf:
        result = reduce_max(abs(x), axes, True)
    elif ord == 1:
        result = reduce_sum(abs(x), axes, True)
    else:
        result = reduce_sum(abs(x) ** ord, axes, True) ** (1 / ord)
    return result if keepdims else _ops.Squeeze(result, axes)


def normalize(
    tensor: TensorLike, ord: Any = "euclidean", axis: TensorLike = None, name: Name = None
) -> tuple[Tensor, Tensor]:
    x = convert_to_tensor(tensor)
    length = cast(norm(x, ord, axis, True), x.dtype)
    return x / length, length


def global_norm(t_list: Sequence[TensorLike], name: Name = None) -> Tensor:
    return _ops.Sqrt(2 * _ops.AddN([_ops.L2Loss(t) for t in t_list if t is not None]))


__all__ = [
    "adjoint",
    "band_part",
    "cholesky",
    "cholesky_solve",
    "cross",
    "det",
    "diag",
    "diag_part",
    "eigh",
    "eigvalsh",
    "einsum",
    "eye",
    "global_norm",
    "inv",
    "l2_normalize",
    "logdet",
    "matmul",
    "matrix_rank",
    "matrix_transpose",
    "matvec",
    "norm",
    "normalize",
    "pinv",
    "qr",
    "set_diag",
    "slogdet",
    "solve",
    "svd",
    "tensor_diag",
    "tensor_diag_part",
    "tensordot",
    "trace",
    "triangular_solve",
]

if not TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
