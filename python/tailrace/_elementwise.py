"""Mathematical functions of each element."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence

from tailrace import _ops, dtypes
from tailrace._array_ops import cast
from tailrace._tensor import Name, Operand, Tensor, TensorLike, convert_to_tensor


def acos(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Acos(x)


def acosh(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Acosh(x)


def asin(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Asin(x)


def asinh(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Asinh(x)


def atan(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Atan(x)


def atanh(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Atanh(x)


def ceil(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Ceil(x)


def cos(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Cos(x)


def cosh(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Cosh(x)


def digamma(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Digamma(x)


def erf(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Erf(x)


def erfc(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Erfc(x)


def erfinv(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Erfinv(x)


def exp(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Exp(x)


def expm1(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Expm1(x)


def floor(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Floor(x)


def is_finite(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.IsFinite(x)


def is_inf(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.IsInf(x)


def is_nan(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.IsNan(x)


def lgamma(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Lgamma(x)


def log(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Log(x)


def log1p(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Log1p(x)


def logical_not(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.LogicalNot(x)


def ndtri(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Ndtri(x)


def negative(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Neg(x)


def reciprocal(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Reciprocal(x)


def rint(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Rint(x)


def round(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Round(x)


def rsqrt(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Rsqrt(x)


def sigmoid(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Sigmoid(x)


def sign(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Sign(x)


def sin(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Sin(x)


def sinh(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Sinh(x)


def sqrt(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Sqrt(x)


def square(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Square(x)


def tan(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Tan(x)


def tanh(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Tanh(x)


def softplus(features: TensorLike, name: Name = None) -> Tensor:
    return _ops.Softplus(features)


def softsign(features: TensorLike, name: Name = None) -> Tensor:
    return _ops.Softsign(features)


def subtract(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Sub(x, y)


def multiply(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Mul(x, y)


def floordiv(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.FloorDiv(x, y)


def floormod(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.FloorMod(x, y)


def truncatediv(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.TruncateDiv(x, y)


def truncatemod(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.TruncateMod(x, y)


def realdiv(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.RealDiv(x, y)


def pow(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Pow(x, y)


def maximum(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Maximum(x, y)


def minimum(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Minimum(x, y)


def squared_difference(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.SquaredDifference(x, y)


def divide_no_nan(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.DivNoNan(x, y)


def multiply_no_nan(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.MulNoNan(x, y)


def xdivy(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Xdivy(x, y)


def xlogy(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Xlogy(x, y)


def xlog1py(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Xlog1py(x, y)


def equal(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Equal(x, y)


def not_equal(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.NotEqual(x, y)


def less(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Less(x, y)


def less_equal(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.LessEqual(x, y)


def greater(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.Greater(x, y)


def greater_equal(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.GreaterEqual(x, y)


def logical_and(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.LogicalAnd(x, y)


def logical_or(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.LogicalOr(x, y)


def atan2(y: TensorLike, x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Atan2(y, x)


def abs(x: TensorLike, name: Name = None) -> Tensor:
    return builtins.abs(convert_to_tensor(x))


def add(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    total: Tensor = convert_to_tensor(x, dtype_hint=y.dtype if isinstance(y, Operand) else None) + y
    return total


def add_n(inputs: Sequence[TensorLike], name: Name = None) -> Tensor:
    if len(inputs) == 0:
        raise ValueError("add_n needs at least one tensor")
    return _ops.AddN(inputs)


def truediv(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    quotient: Tensor = (x if isinstance(y, Operand) else convert_to_tensor(x)) / y
    return quotient


def divide(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return truediv(x, y)


def scalar_mul(scalar: TensorLike, x: TensorLike, name: Name = None) -> Tensor:
    x = convert_to_tensor(x)
    factor = convert_to_tensor(scalar, x.dtype)
    if factor.ndim != 0:
        raise ValueError(f"scalar must be a scalar, but has the shape {factor.shape}")
    return _ops.Mul(factor, x)


def reciprocal_no_nan(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.DivNoNan(1, convert_to_tensor(x))


def log_sigmoid(x: TensorLike, name: Name = None) -> Tensor:
    return -_ops.Softplus(_ops.Neg(x))


def logical_xor(x: TensorLike, y: TensorLike, name: Name = "LogicalXor") -> Tensor:
    return _ops.NotEqual(convert_to_tensor(x, dtypes.bool), y)


def polyval(coeffs: Sequence[TensorLike], x: TensorLike, name: Name = None) -> Tensor:
    if len(coeffs) == 0:
        return _ops.ZerosLike(x)
    value = convert_to_tensor(coeffs[0])
    for coefficient in coeffs[1:]:
        value = value * x + coefficient
    return value


def complex(real: TensorLike, imag: TensorLike, name: Name = None) -> Tensor:
    real = convert_to_tensor(real)
    return _ops.Complex(
        real, imag, dtypes.complex128 if real.dtype is dtypes.float64 else dtypes.complex64
    )


def real(input: TensorLike, name: Name = None) -> Tensor:
    x = convert_to_tensor(input)
    return _ops.Real(x, x.dtype.real_dtype) if x.dtype.is_complex else x


def imag(input: TensorLike, name: Name = None) -> Tensor:
    x = convert_to_tensor(input)
    return _ops.Imag(x, x.dtype.real_dtype) if x.dtype.is_complex else _ops.ZerosLike(x)


def angle(input: TensorLike, name: Name = None) -> Tensor:
    x = convert_to_tensor(input)
    return (
        _ops.Angle(x, x.dtype.real_dtype) if x.dtype.is_complex else cast(x < 0, x.dtype) * math.pi
    )


def conj(x: TensorLike, name: Name = None) -> Tensor:
    tensor = convert_to_tensor(x)
    return _ops.Conj(tensor) if tensor.dtype.is_complex else tensor


mod = floormod


# What tailrace.math has. The others are only at the top level.
__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "add_n",
    "angle",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "ceil",
    "conj",
    "cos",
    "cosh",
    "digamma",
    "divide",
    "divide_no_nan",
    "equal",
    "erf",
    "erfc",
    "erfinv",
    "exp",
    "expm1",
    "floor",
    "floordiv",
    "floormod",
    "greater",
    "greater_equal",
    "imag",
    "is_finite",
    "is_inf",
    "is_nan",
    "less",
    "less_equal",
    "lgamma",
    "log",
    "log1p",
    "log_sigmoid",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "multiply_no_nan",
    "ndtri",
    "negative",
    "not_equal",
    "polyval",
    "pow",
    "real",
    "reciprocal",
    "reciprocal_no_nan",
    "rint",
    "round",
    "rsqrt",
    "scalar_mul",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "softplus",
    "softsign",
    "sqrt",
    "square",
    "squared_difference",
    "subtract",
    "tan",
    "tanh",
    "truediv",
    "xdivy",
    "xlog1py",
    "xlogy",
]
