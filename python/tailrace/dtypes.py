"""Element types."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

__all__ = [
    "DType",
    "as_dtype",
    "bfloat16",
    "bool",
    "complex128",
    "complex64",
    "double",
    "float16",
    "float32",
    "float64",
    "half",
    "int16",
    "int32",
    "int64",
    "int8",
    "qint16",
    "qint32",
    "qint8",
    "quint16",
    "quint8",
    "resource",
    "string",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "variant",
]

_BY_CODE: dict[int, DType] = {}
# Names, codes, Python's types and NumPy's.
_BY_ALIAS: dict[object, DType] = {}


class DType:
    """The type of a tensor's elements. There is one object for each."""

    __slots__ = ("_code", "_kind", "_name", "_size")
    _code: int
    _kind: str
    _name: str
    _size: int

    def __new__(cls, type_enum: DTypeLike) -> DType:
        return as_dtype(type_enum)

    @property
    def name(self) -> str:
        return self._name

    @property
    def size(self) -> int:
        """Bytes in one element."""
        return self._size

    @property
    def as_datatype_enum(self) -> int:
        return self._code

    @property
    def as_numpy_dtype(self) -> Any:
        if self is bfloat16:
            import ml_dtypes

            return ml_dtypes.bfloat16
        if not self.is_numpy_compatible:
            raise TypeError(f"NumPy has no {self._name} dtype")
        return object if self is string else np.dtype(self._name.removeprefix("q")).type

    @property
    def base_dtype(self) -> DType:
        return self

    @property
    def real_dtype(self) -> DType:
        return float32 if self is complex64 else float64 if self is complex128 else self

    @property
    def is_bool(self) -> builtins.bool:
        return self._kind == "b"

    @property
    def is_integer(self) -> builtins.bool:
        return self._kind in "iu"

    @property
    def is_unsigned(self) -> builtins.bool:
        return self._kind == "u"

    @property
    def is_floating(self) -> builtins.bool:
        return self._kind == "f"

    @property
    def is_complex(self) -> builtins.bool:
        return self._kind == "c"

    @property
    def is_quantized(self) -> builtins.bool:
        return self._kind == "q"

    @property
    def is_numeric(self) -> builtins.bool:
        return self._kind in "iufcq"

    @property
    def is_numpy_compatible(self) -> builtins.bool:
        return self._kind != "o"

    def _limits(self) -> Any:
        if self._kind not in "iuf":
            raise TypeError(f"{self._name} has no least or greatest value")
        if self is bfloat16:
            import ml_dtypes

            return ml_dtypes.finfo(ml_dtypes.bfloat16)  # type: ignore[no-untyped-call]
        return np.finfo(self.as_numpy_dtype) if self.is_floating else np.iinfo(self.as_numpy_dtype)

    @property
    def min(self) -> Any:
        return self._limits().min

    @property
    def max(self) -> Any:
        return self._limits().max

    def is_compatible_with(self, other: DTypeLike) -> builtins.bool:
        return self is as_dtype(other)

    def __eq__(self, other: object) -> builtins.bool:
        return self is (other if type(other) is DType else _find(other))

    def __hash__(self) -> int:
        return self._code

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self._name,)

    def __repr__(self) -> str:
        return f"tf.{self._name}"

    def __str__(self) -> str:
        return f"<dtype: {self._name!r}>"


DTypeLike = DType | str | int | type | np.dtype[Any]


def _define(name: str, code: int, kind: str, size: int, *aliases: object) -> DType:
    dtype = object.__new__(DType)
    dtype._name, dtype._code, dtype._kind, dtype._size = name, code, kind, size
    _BY_CODE[code] = dtype
    _BY_ALIAS.update(dict.fromkeys((name, code, *aliases), dtype))
    return dtype


float16 = half = _define("float16", 19, "f", 2, "half")
bfloat16 = _define("bfloat16", 14, "f", 2)
float32 = _define("float32", 1, "f", 4, "float", float)
float64 = double = _define("float64", 2, "f", 8, "double")
int8 = _define("int8", 6, "i", 1)
int16 = _define("int16", 5, "i", 2)
int32 = _define("int32", 3, "i", 4)
int64 = _define("int64", 9, "i", 8)
uint8 = _define("uint8", 4, "u", 1)
uint16 = _define("uint16", 17, "u", 2)
uint32 = _define("uint32", 22, "u", 4)
uint64 = _define("uint64", 23, "u", 8)
complex64 = _define("complex64", 8, "c", 8)
complex128 = _define("complex128", 18, "c", 16)
bool = _define("bool", 10, "b", 1)
string = _define("string", 7, "s", 0)
qint8 = _define("qint8", 11, "q", 1)
quint8 = _define("quint8", 12, "q", 1)
qint16 = _define("qint16", 15, "q", 2)
quint16 = _define("quint16", 16, "q", 2)
qint32 = _define("qint32", 13, "q", 4)
resource = _define("resource", 20, "o", 0)
variant = _define("variant", 21, "o", 0)


def _find(value: object) -> DType | None:
    if isinstance(value, str | int | type) and value in _BY_ALIAS:
        return _BY_ALIAS[value]
    if isinstance(value, type):
        is_scalar_type = issubclass(value, np.generic | int | complex | str | bytes)
        value = np.dtype(value) if is_scalar_type or value is object else None
    if isinstance(value, np.dtype):
        return string if value.kind in "OSUT" else _BY_ALIAS.get(value.name)
    return None


def as_dtype(type_value: DTypeLike) -> DType:
    """The DType for a name, a DataType code, or a Python or NumPy type."""
    dtype = type_value if isinstance(type_value, DType) else _find(type_value)
    if dtype is None:
        raise TypeError(f"cannot convert {type_value!r} to a DType")
    return dtype
