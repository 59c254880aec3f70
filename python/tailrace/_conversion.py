"""Reduces the values that the native converter does not know to those that it does."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tailrace import _core, _ops, dtypes
from tailrace._shape import TensorShape
from tailrace._tensor import Operand, Tensor
from tailrace.dtypes import DType

_MAX_RANK = 254


def _from_array(array: np.ndarray[Any, Any], dtype: DType | None, must_fit: bool) -> Any:
    if array.dtype.kind in "OSUT":
        items = array.ravel().tolist()
        if not all(isinstance(item, str | bytes) for item in items):
            if dtype is None or dtype is dtypes.string:
                raise ValueError("an array of objects must hold only str or bytes to be a tensor")
            return _from_array(array.astype(dtype.as_numpy_dtype), dtype, must_fit)
        strings = _core.convert(items, dtype if must_fit and dtype else dtypes.string, True)
        return _ops.Reshape(strings, array.shape)
    own = dtypes._find(array.dtype)
    if dtype is None or dtype._kind in "so":
        if own is None:
            raise ValueError(f"cannot convert an array of {array.dtype} to a tensor")
        if dtype is not None and must_fit:
            raise TypeError(f"cannot convert {own.name} values to a {dtype.name} tensor")
        dtype = own
    array = np.asarray(array, dtype.as_numpy_dtype, order="C")
    if array.ctypes.data % array.itemsize:
        array = array.copy()
    if dtype is dtypes.bfloat16 or dtype.is_quantized:
        return _ops.Bitcast(array.view(f"int{8 * dtype.size}"), dtype)
    return array


def _is_sequence(value: object) -> bool:
    return isinstance(value, Sequence | TensorShape) and not isinstance(value, str | bytes)


def _leaves(value: Any, depth: int = 0) -> Iterator[Any]:
    if depth > _MAX_RANK:
        raise ValueError("the lists are nested too deeply")
    for item in value:
        if _is_sequence(item):
            yield from _leaves(item, depth + 1)
        else:
            yield item


def _as_lists(value: Any) -> Any:
    if _is_sequence(value):
        return [_as_lists(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, str | bytes | int | float | complex):
        return value
    return _core.convert(value, None, True)._array().tolist()


def _sequence_dtype(leaves: list[Any]) -> DType | None:
    """NumPy's floats keep their dtype in a list; its integers follow the rule for Python's."""
    found = {leaf.dtype for leaf in leaves if isinstance(leaf, np.inexact | np.ndarray)}
    if not found or any(dtype.kind in "OSUT" for dtype in found):
        return None
    dtype = dtypes.as_dtype(np.result_type(*found))
    if dtype.is_integer:
        is_small = all(np.all((leaf >= -(2**31)) & (leaf < 2**31)) for leaf in leaves)
        dtype = dtypes.int32 if is_small else dtypes.int64
    is_wider = not dtype.is_floating and not dtype.is_complex and float in map(type, leaves)
    return None if is_wider or complex in map(type, leaves) else dtype


def _from_sequence(value: Any, dtype: DType | None, must_fit: bool) -> Tensor:
    leaves = list(_leaves(value))
    first_tensor = next((leaf for leaf in leaves if isinstance(leaf, Operand)), None)
    if first_tensor is not None:
        dtype = dtype if must_fit and dtype else first_tensor.dtype
        return _ops.Pack([_element(item, dtype) for item in value])
    if dtype is None:
        dtype, must_fit = _sequence_dtype(leaves), False
    if all(isinstance(item, np.ndarray) for item in value) and leaves and dtype:
        if len({item.shape for item in value}) > 1:
            raise ValueError("cannot convert a non-rectangular sequence to a tensor")
        return _core.convert(np.stack(value), dtype, must_fit)
    if dtype is not None and dtype.is_quantized:
        return _core.convert(np.array(value), dtype, must_fit)
    return _core.convert(_as_lists(value), dtype, must_fit)


def _element(item: Any, dtype: DType) -> Tensor:
    if isinstance(item, Operand) and item.dtype is not dtype:
        return _ops.Cast(item, dtype)
    return _core.convert(item, dtype, True)


def convert_other(value: Any, dtype: DType | None, must_fit: bool) -> Any:
    """Gives a tensor, or a contiguous array of numbers that has the right dtype."""
    if isinstance(value, np.ndarray | np.generic):
        return _from_array(np.asarray(value), dtype, must_fit)
    if isinstance(value, TensorShape):
        if not value.is_fully_defined():
            raise ValueError(f"cannot convert the partly unknown shape {value} to a tensor")
        return _core.convert(value.as_list(), dtype or (None if len(value) else "int32"), must_fit)
    if isinstance(value, bytearray):
        return _core.convert(bytes(value), dtype, must_fit)
    is_array_like = hasattr(value, "__array__") or hasattr(value, "__array_interface__")
    if is_array_like or isinstance(value, memoryview):
        return _from_array(np.asarray(value), dtype, must_fit)
    if _is_sequence(value):
        return _from_sequence(value, dtype, must_fit)
    if isinstance(value, float | complex):
        plain = float(value) if isinstance(value, float) else complex(value)
        return _core.convert(
            plain if dtype is None or not dtype.is_quantized else np.array(plain), dtype, must_fit
        )
    if isinstance(value, int) and dtype is not None:
        return _from_array(np.array(value), dtype, must_fit)
    raise ValueError(f"cannot convert a value of type {type(value).__name__} to a tensor")
