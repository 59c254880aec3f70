"""Variables: tensors that can be assigned."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from tailrace import _core, _ops, dtypes
from tailrace._shape import ShapeLike, TensorShape
from tailrace._slicing import slice_arguments
from tailrace._tensor import Operand, Tensor, TensorLike, convert_to_tensor

# The shared_name that asks for a new variable, which lives as long as its handles.
_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"


class Variable(Operand):
    """A tensor that can be assigned. Values that were read from it never change."""

    def __init__(
        self,
        initial_value: TensorLike = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: object = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: dtypes.DTypeLike | None = None,
        import_scope: None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        synchronization: object = None,
        aggregation: object = None,
        shape: ShapeLike = None,
    ) -> None:
        if initial_value is None:
            raise ValueError("a variable needs an initial_value")
        value = convert_to_tensor(
            initial_value() if callable(initial_value) else initial_value, dtype
        )
        declared = value.shape if shape is None else TensorShape(shape)
        declared.assert_is_compatible_with(value.shape)
        name = name or "Variable"
        handle = _ops.VarHandleOp(value.dtype, declared, shared_name=_ANONYMOUS, debug_name=name)
        self._bind(handle, value.dtype, declared, name, trainable is None or trainable)
        self.constraint = constraint
        _ops.AssignVariableOp(handle, value)

    @classmethod
    def _from_handle(
        cls,
        handle: Tensor,
        dtype: dtypes.DTypeLike,
        shape: ShapeLike,
        name: str = "Variable",
        trainable: bool = True,
    ) -> Self:
        """Wraps a variable that exists already, such as a model's. `name` has no ":0"."""
        variable = cls.__new__(cls)
        variable._bind(handle, dtypes.as_dtype(dtype), TensorShape(shape), name, trainable)
        variable.constraint = None
        return variable

    def _bind(
        self, handle: Tensor, dtype: dtypes.DType, shape: TensorShape, name: str, trainable: bool
    ) -> None:
        _core.bind_variable(self, handle)
        self._handle = handle
        self._dtype = dtype
        self._shape = shape
        self._name = name
        self._trainable = trainable

    @property
    def handle(self) -> Tensor:
        return self._handle

    @property
    def dtype(self) -> dtypes.DType:
        return self._dtype

    @property
    def shape(self) -> TensorShape:
        return self._shape

    @property
    def name(self) -> str:
        return f"{self._name}:0"

    @property
    def trainable(self) -> bool:
        return self._trainable

    def read_value(self) -> Tensor:
        return convert_to_tensor(self)

    value = read_value

    def assign(
        self,
        value: TensorLike,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Self:
        tensor = convert_to_tensor(value, self._dtype)
        if tensor._dims != self._shape._dims and not self._shape.is_compatible_with(tensor._dims):
            raise ValueError(
                f"cannot assign a value of shape {tensor.shape} to the variable {self.name!r}, "
                f"of shape {self._shape}"
            )
        _ops.AssignVariableOp(self, tensor)
        return self

    def assign_add(
        self,
        delta: TensorLike,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Self:
        _ops.AssignAddVariableOp(self, convert_to_tensor(delta, self._dtype))
        return self

    def assign_sub(
        self,
        delta: TensorLike,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Self:
        _ops.AssignSubVariableOp(self, convert_to_tensor(delta, self._dtype))
        return self

    def scatter_nd_update(
        self, indices: TensorLike, updates: TensorLike, name: str | None = None
    ) -> Self:
        _ops.ResourceScatterNdUpdate(self, indices, convert_to_tensor(updates, self._dtype))
        return self

    def scatter_nd_add(
        self, indices: TensorLike, updates: TensorLike, name: str | None = None
    ) -> Self:
        _ops.ResourceScatterNdAdd(self, indices, convert_to_tensor(updates, self._dtype))
        return self

    def scatter_nd_sub(
        self, indices: TensorLike, updates: TensorLike, name: str | None = None
    ) -> Self:
        _ops.ResourceScatterNdSub(self, indices, convert_to_tensor(updates, self._dtype))
        return self

    def sparse_read(self, indices: TensorLike, name: str | None = None) -> Tensor:
        return _ops.GatherV2(self, indices, 0)

    def gather_nd(self, indices: TensorLike, name: str | None = None) -> Tensor:
        return _ops.GatherNd(self, indices)

    def __getitem__(self, key: Any) -> VariableSlice:
        part = _core.retype(super().__getitem__(key), VariableSlice)
        part._variable, part._key = self, key
        return part

    def __iadd__(self, other: Any) -> Self:  # type: ignore[override]
        raise RuntimeError("`variable += value` would not change the variable; use assign_add")

    def __isub__(self, other: Any) -> Self:  # type: ignore[override]
        raise RuntimeError("`variable -= value` would not change the variable; use assign_sub")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.read_value(), self._trainable, self._name, self._shape)

    def __repr__(self) -> str:
        return (
            f"<tf.Variable {self.name!r} shape={self._shape} dtype={self._dtype.name}, "
            f"numpy={self._text(repr)}>"
        )


def _restore(value: Tensor, trainable: bool, name: str, shape: TensorShape) -> Variable:
    return Variable(value, trainable, name=name, shape=shape)


class VariableSlice(Tensor):
    """The value of `variable[key]`, through which that part of the variable can be assigned."""

    __slots__ = ("_key", "_variable")
    _key: Any
    _variable: Variable

    def assign(self, value: TensorLike, name: str | None = None) -> Variable:
        bounds, masks = slice_arguments(self._key)
        tensor = convert_to_tensor(value, self.dtype)
        _ops.ResourceStridedSliceAssign(self._variable, *bounds, tensor, *masks)
        return self._variable
