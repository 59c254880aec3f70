"""Operations on the bits of integers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tailrace import _namespace, _ops
from tailrace._tensor import Name, Tensor, TensorLike


def bitwise_and(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.BitwiseAnd(x, y)


def bitwise_or(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.BitwiseOr(x, y)


def bitwise_xor(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.BitwiseXor(x, y)


def left_shift(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.LeftShift(x, y)


def right_shift(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return _ops.RightShift(x, y)


def invert(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.Invert(x)


__all__ = ["bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift"]

if not TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
