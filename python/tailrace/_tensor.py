"""Tensors, and what they share with variables. Arithmetic and comparison are in the native base."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np

import tailrace
from tailrace import _core, _ops, dtypes
from tailrace._shape import ShapeLike, TensorShape
from tailrace._slicing import slice_arguments

CPU_DEVICE = "/job:localhost/replica:0/task:0/device:CPU:0"
_DLPACK_CPU = (1, 0)

# Whatever convert_to_tensor takes.
TensorLike = Any
# Functions take TensorFlow's `name`, which eager execution has no use for.
Name = str | None


class Operand(_core.Operand):
    __slots__ = ("__weakref__",)
    # Makes NumPy leave `array + tensor` to the tensor.
    __array_priority__ = 100

    @property
    def shape(self) -> TensorShape:
        shape = TensorShape.__new__(TensorShape)
        shape._dims = self._dims
        return shape

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: ShapeLike) -> None:
        self.shape.assert_is_compatible_with(shape)

    @property
    def ndim(self) -> int:
        return len(self._dims)

    @property
    def device(self) -> str:
        return CPU_DEVICE

    def ref(self) -> Reference:
        """A stand-in that hashes by identity, for sets and dictionaries."""
        return Reference(self)

    def _array(self) -> np.ndarray[Any, Any]:
        """The elements, read-only and shared; strings are copied."""
        dtype = self.dtype
        if dtype is dtypes.string:
            return np.array(_core.strings(self), object).reshape(self._dims)
        if dtype is dtypes.bfloat16 or dtype._kind in "qo":
            numpy_type = dtype.as_numpy_dtype
            return np.asarray(_ops.Bitcast(self, f"int{8 * dtype.size}")._array().view(numpy_type))
        return np.asarray(memoryview(self))

    def numpy(self) -> Any:
        """A writable copy of the elements; of a scalar, a NumPy scalar or bytes."""
        array = self._array()
        return array.copy() if array.ndim else array[()]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        array = self._array()
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack__(
        self,
        *,
        stream: None = None,
        max_version: object = None,
        dl_device: object = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device not in (None, _DLPACK_CPU):
            raise BufferError("a tensor can be exported only to the CPU")
        return _core.to_dlpack(convert_to_tensor(self._array()) if copy else self)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def _item(self) -> Any:
        if math.prod(self._dims) != 1:
            raise TypeError(f"a tensor of shape {self._dims} is not one number")
        return self._array().item()

    def __bool__(self) -> bool:
        if math.prod(self._dims) != 1:
            raise ValueError(
                f"the truth of a tensor of shape {self._dims} is ambiguous; "
                "use reduce_any or reduce_all"
            )
        return bool(self._item())

    def __int__(self) -> int:
        return int(self._item())

    def __float__(self) -> float:
        return float(self._item())

    def __complex__(self) -> complex:
        return complex(self._item())

    def __index__(self) -> int:
        if self._dims or not self.dtype.is_integer:
            raise TypeError("only a scalar integer tensor can be an index")
        return operator.index(self._item())

    def __iter__(self) -> Iterator[Tensor]:
        if not self._dims:
            raise TypeError("cannot iterate over a scalar tensor")
        return map(self.__getitem__, range(self._dims[0]))

    def __getitem__(self, key: Any) -> Tensor:
        if isinstance(key, bool) or (
            isinstance(key, Operand | np.ndarray) and dtypes.bool == key.dtype
        ):
            return tailrace.boolean_mask(self, key)
        bounds, masks = slice_arguments(key)
        return _ops.StridedSlice(self, *bounds, *masks)

    def __neg__(self) -> Tensor:
        return _ops.Neg(self)

    def __abs__(self) -> Tensor:
        return (
            _ops.ComplexAbs(self, self.dtype.real_dtype)
            if self.dtype.is_complex
            else _ops.Abs(self)
        )

    def __invert__(self) -> Tensor:
        return _ops.LogicalNot(self) if self.dtype.is_bool else _ops.Invert(self)

    def __and__(self, other: TensorLike) -> Tensor:
        return (_ops.LogicalAnd if self.dtype.is_bool else _ops.BitwiseAnd)(self, other)

    def __or__(self, other: TensorLike) -> Tensor:
        return (_ops.LogicalOr if self.dtype.is_bool else _ops.BitwiseOr)(self, other)

    def __xor__(self, other: TensorLike) -> Tensor:
        return (_ops.NotEqual if self.dtype.is_bool else _ops.BitwiseXor)(self, other)

    __rand__ = __and__
    __ror__ = __or__
    __rxor__ = __xor__

    def __matmul__(self, other: TensorLike) -> Tensor:
        return tailrace.matmul(self, other)

    def __rmatmul__(self, other: TensorLike) -> Tensor:
        return tailrace.matmul(convert_to_tensor(other, self.dtype), self)

    def _text(self, show: Any) -> str:
        if not self.dtype.is_numpy_compatible:
            return f"<{self.dtype.name}>"
        value = self.numpy()
        text: str = format(value) if show is repr and not self._dims else show(value)
        return "\n" + text if "\n" in text else text


class Tensor(Operand):
    """An immutable array. Make one with `constant` or `convert_to_tensor`."""

    __slots__ = ()

    def __new__(cls, *args: Any, **kwargs: Any) -> Tensor:
        raise TypeError("make tensors with constant or convert_to_tensor")

    def __len__(self) -> int:
        if not self._dims:
            raise TypeError("a scalar tensor has no len()")
        return self._dims[0]

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError("a tensor cannot change; use a Variable, or tensor_scatter_nd_update")

    def __copy__(self) -> Tensor:
        return self

    def __deepcopy__(self, memo: object) -> Tensor:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return convert_to_tensor, (self._array(), self.dtype)

    def __format__(self, format_spec: str) -> str:
        return format(self.numpy() if self.dtype.is_numpy_compatible else str(self), format_spec)

    def __repr__(self) -> str:
        return f"<tf.Tensor: shape={self._dims}, dtype={self.dtype.name}, numpy={self._text(repr)}>"

    def __str__(self) -> str:
        return f"tf.Tensor({self._text(str)}, shape={self._dims}, dtype={self.dtype.name})"


class Reference:
    __slots__ = ("_operand",)

    def __init__(self, operand: Operand) -> None:
        self._operand = operand

    def deref(self) -> Any:
        return self._operand

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self._operand is other._operand

    def __hash__(self) -> int:
        return id(self._operand)


def convert_to_tensor(
    value: TensorLike,
    dtype: dtypes.DTypeLike | None = None,
    dtype_hint: dtypes.DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A tensor of `dtype`, or of `dtype_hint` if the value fits that. Arrays are copied."""
    if dtype is not None:
        return (
            value
            if type(value) is Tensor and value.dtype is dtype
            else _core.convert(value, dtype, True)
        )
    return value if type(value) is Tensor else _core.convert(value, dtype_hint, False)


def constant(
    value: TensorLike,
    dtype: dtypes.DTypeLike | None = None,
    shape: ShapeLike = None,
    name: str | None = "Const",
) -> Tensor:
    """A tensor with a copy of the value, reshaped or repeated to `shape`."""
    if dtype is not None and isinstance(value, Operand) and value.dtype != dtype:
        raise TypeError(f"expected a {dtypes.as_dtype(dtype).name} tensor, not {value.dtype.name}")
    tensor = _core.convert(value, dtype, True)
    if shape is None:
        return tensor
    dims = TensorShape(shape).as_list()
    size = math.prod(tensor._dims)
    if size == math.prod(dims):
        return _ops.Reshape(tensor, dims)
    if size != 1:
        raise TypeError(f"{size} values cannot fill the shape {tuple(dims)}")
    return _ops.Fill(dims, _ops.Reshape(tensor, ()))


def is_tensor(x: object) -> bool:
    return isinstance(x, Operand)
