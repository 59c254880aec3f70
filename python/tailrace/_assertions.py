"""Assertions about tensors. Those about values raise InvalidArgumentError."""

from __future__ import annotations

from collections.abc import Sequence

from tailrace import _ops, dtypes, errors
from tailrace._array_ops import int_list
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike


def check_numerics(tensor: TensorLike, message: str, name: Name = None) -> Tensor:
    return _ops.CheckNumerics(tensor, message)


def assert_all_finite(x: TensorLike, message: str, name: Name = None) -> Tensor:
    return _ops.CheckNumerics(x, message)


def Assert(
    condition: TensorLike,
    data: Sequence[TensorLike],
    summarize: int | None = None,
    name: Name = None,
) -> None:
    _ops.Assert(condition, data, summarize)


def _require(
    holds: Tensor, claim: str, message: str | None, summarize: int | None, **operands: TensorLike
) -> None:
    if _ops.All(holds, list(range(holds.ndim))):
        return
    failures = _ops.Where(~holds)[
        : 3 if summarize is None else summarize if summarize >= 0 else None
    ]
    lines = [message] if message else []
    lines += [f"Condition {claim} did not hold.", f"At the indices {failures.numpy().tolist()}:"]
    for label, value in operands.items():
        values = _ops.GatherNd(_ops.BroadcastTo(value, holds._dims), failures)
        lines.append(f"{label} = {values.numpy()}")
    raise errors.InvalidArgumentError(None, None, "\n".join(lines))


def assert_equal(
    x: TensorLike,
    y: TensorLike,
    message: str | None = None,
    summarize: int | None = None,
    name: Name = None,
) -> None:
    _require(_ops.Equal(x, y), "x == y", message, summarize, x=x, y=y)


def assert_none_equal(
    x: TensorLike,
    y: TensorLike,
    summarize: int | None = None,
    message: str | None = None,
    name: Name = None,
) -> None:
    _require(_ops.NotEqual(x, y), "x != y", message, summarize, x=x, y=y)


def assert_less(
    x: TensorLike,
    y: TensorLike,
    message: str | None = None,
    summarize: int | None = None,
    name: Name = None,
) -> None:
    _require(_ops.Less(x, y), "x < y", message, summarize, x=x, y=y)


def assert_less_equal(
    x: TensorLike,
    y: TensorLike,
    message: str | None = None,
    summarize: int | None = None,
    name: Name = None,
) -> None:
    _require(_ops.LessEqual(x, y), "x <= y", message, summarize, x=x, y=y)


def assert_greater(
    x: TensorLike,
    y: TensorLike,
    message: str | None = None,
    summarize: int | None = None,
    name: Name = None,
) -> None:
    _require(_ops.Greater(x, y), "x > y", message, summarize, x=x, y=y)


def assert_greater_equal(
    x: TensorLike,
    y: TensorLike,
    message: str | None = None,
    summarize: int | None = None,
    name: Name = None,
) -> None:
    _require(_ops.GreaterEqual(x, y), "x >= y", message, summarize, x=x, y=y)


def assert_positive(
    x: TensorLike, message: str | None = None, summarize: int | None = None, name: Name = None
) -> None:
    _require(convert_to_tensor(x) > 0, "x > 0", message, summarize, x=x)


def assert_negative(
    x: TensorLike, message: str | None = None, summarize: int | None = None, name: Name = None
) -> None:
    _require(convert_to_tensor(x) < 0, "x < 0", message, summarize, x=x)


def assert_non_negative(
    x: TensorLike, message: str | None = None, summarize: int | None = None, name: Name = None
) -> None:
    _require(convert_to_tensor(x) >= 0, "x >= 0", message, summarize, x=x)


def assert_non_positive(
    x: TensorLike, message: str | None = None, summarize: int | None = None, name: Name = None
) -> None:
    _require(convert_to_tensor(x) <= 0, "x <= 0", message, summarize, x=x)


def assert_near(
    x: TensorLike,
    y: TensorLike,
    rtol: TensorLike = None,
    atol: TensorLike = None,
    message: str | None = None,
    summarize: int | None = None,
    name: Name = None,
) -> None:
    x = convert_to_tensor(x)
    y = convert_to_tensor(y, x.dtype)
    default = 10 * float(x.dtype.real_dtype._limits().eps)
    tolerance = abs(y) * (default if rtol is None else rtol) + (default if atol is None else atol)
    _require(abs(x - y) <= tolerance, "x is near y", message, summarize, x=x, y=y)


def _prefixed(message: str | None, text: str) -> str:
    return f"{message}. {text}" if message else text


def assert_rank_in(
    x: TensorLike, ranks: Sequence[int], message: str | None = None, name: Name = None
) -> None:
    shape, allowed = convert_to_tensor(x).shape, int_list(ranks)
    if shape.rank not in allowed:
        raise ValueError(_prefixed(message, f"The shape {shape} must have a rank in {allowed}."))


def assert_rank(x: TensorLike, rank: int, message: str | None = None, name: Name = None) -> None:
    assert_rank_in(x, [rank], message)


def assert_scalar(tensor: TensorLike, message: str | None = None, name: Name = None) -> None:
    assert_rank(tensor, 0, message)


def assert_rank_at_least(
    x: TensorLike, rank: int, message: str | None = None, name: Name = None
) -> None:
    shape = convert_to_tensor(x).shape
    if len(shape) < rank:
        raise ValueError(_prefixed(message, f"The shape {shape} must have rank {rank} or more."))


def assert_type(
    tensor: TensorLike, tf_type: DTypeLike, message: str | None = None, name: Name = None
) -> None:
    dtype, wanted = convert_to_tensor(tensor).dtype, dtypes.as_dtype(tf_type)
    if dtype is not wanted:
        raise TypeError(_prefixed(message, f"The dtype must be {wanted.name}, not {dtype.name}."))


def assert_integer(x: TensorLike, message: str | None = None, name: Name = None) -> None:
    dtype = convert_to_tensor(x).dtype
    if not dtype.is_integer:
        raise TypeError(_prefixed(message, f"The dtype must be an integer, not {dtype.name}."))


__all__ = [
    "Assert",
    "assert_all_finite",
    "assert_equal",
    "assert_greater",
    "assert_greater_equal",
    "assert_integer",
    "assert_less",
    "assert_less_equal",
    "assert_near",
    "assert_negative",
    "assert_non_negative",
    "assert_non_positive",
    "assert_none_equal",
    "assert_positive",
    "assert_rank",
    "assert_rank_at_least",
    "assert_rank_in",
    "assert_scalar",
    "assert_type",
    "check_numerics",
]
