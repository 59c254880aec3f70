"""The top-level functions that select, scatter and sort by index."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

from tailrace import _ops, dtypes
from tailrace._array_ops import concat, meshgrid, positive_axis, range
from tailrace._shape import TensorShape
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike


def slice(input_: TensorLike, begin: TensorLike, size: TensorLike, name: Name = None) -> Tensor:
    return _ops.Slice(input_, begin, size)


def strided_slice(
    input_: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    strides: TensorLike = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: None = None,
    name: Name = None,
) -> Tensor:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return _ops.StridedSlice(
        input_, begin, end, [1] * len(begin) if strides is None else strides, *masks
    )


def gather(
    params: TensorLike,
    indices: TensorLike,
    validate_indices: None = None,
    axis: TensorLike = None,
    batch_dims: int = 0,
    name: Name = None,
) -> Tensor:
    return _ops.GatherV2(params, indices, batch_dims if axis is None else axis, batch_dims)


def gather_nd(
    params: TensorLike,
    indices: TensorLike,
    batch_dims: int = 0,
    name: Name = None,
    bad_indices_policy: str = "",
) -> Tensor:
    if batch_dims != 0:
        params, indices = convert_to_tensor(params), convert_to_tensor(indices)
        if (
            not 0 < batch_dims < indices.ndim
            or params._dims[:batch_dims] != indices._dims[:batch_dims]
        ):
            raise ValueError(
                f"params {params.shape} and indices {indices.shape} "
                f"do not share {batch_dims} batch dimensions"
            )
        grid = meshgrid(*(range(n, dtype=indices.dtype) for n in indices._dims[:-1]), indexing="ij")
        indices = concat([*(axis[..., None] for axis in grid[:batch_dims]), indices], -1)
    return _ops.GatherNd(params, indices, bad_indices_policy=bad_indices_policy)


def boolean_mask(
    tensor: TensorLike, mask: TensorLike, axis: int | None = None, name: Name = "boolean_mask"
) -> Tensor:
    tensor, mask = convert_to_tensor(tensor), convert_to_tensor(mask)
    if mask.ndim == 0:
        raise ValueError("the mask cannot be a scalar")
    first = positive_axis(axis or 0, tensor.ndim)
    dims, last = tensor._dims, first + mask.ndim
    TensorShape(dims[first:last]).assert_is_compatible_with(mask.shape)
    flat = _ops.Reshape(tensor, (*dims[:first], math.prod(mask._dims), *dims[last:]))
    return _ops.GatherV2(flat, _ops.Reshape(_ops.Where(_ops.Reshape(mask, [-1])), [-1]), first)


def where(
    condition: TensorLike, x: TensorLike = None, y: TensorLike = None, name: Name = None
) -> Tensor:
    if (x is None) != (y is None):
        raise ValueError("x and y must both be given, or neither")
    return _ops.Where(condition) if x is None else _ops.SelectV2(condition, x, y)


def scatter_nd(
    indices: TensorLike,
    updates: TensorLike,
    shape: TensorLike,
    bad_indices_policy: str = "",
    name: Name = None,
) -> Tensor:
    return _ops.ScatterNd(indices, updates, shape, bad_indices_policy)


def tensor_scatter_nd_update(
    tensor: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    name: Name = None,
) -> Tensor:
    return _ops.TensorScatterUpdate(tensor, indices, updates)


def tensor_scatter_nd_add(
    tensor: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    bad_indices_policy: str = "",
    name: Name = None,
) -> Tensor:
    return _ops.TensorScatterAdd(tensor, indices, updates, bad_indices_policy)


def tensor_scatter_nd_sub(
    tensor: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    bad_indices_policy: str = "",
    name: Name = None,
) -> Tensor:
    return _ops.TensorScatterSub(tensor, indices, updates, bad_indices_policy)


def tensor_scatter_nd_min(
    tensor: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    bad_indices_policy: str = "",
    name: Name = None,
) -> Tensor:
    return _ops.TensorScatterMin(tensor, indices, updates, bad_indices_policy)


def tensor_scatter_nd_max(
    tensor: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    bad_indices_policy: str = "",
    name: Name = None,
) -> Tensor:
    return _ops.TensorScatterMax(tensor, indices, updates, bad_indices_policy)


def dynamic_partition(
    data: TensorLike, partitions: TensorLike, num_partitions: int, name: Name = None
) -> list[Tensor]:
    return list(_ops.find("DynamicPartition")(data, partitions, num_partitions))


def dynamic_stitch(
    indices: Sequence[TensorLike], data: Sequence[TensorLike], name: Name = None
) -> Tensor:
    return _ops.DynamicStitch(indices, data)


def unique(x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: Name = None) -> Any:
    return _ops.find("Unique")(x, out_idx)


def unique_with_counts(x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: Name = None) -> Any:
    return _ops.find("UniqueWithCounts")(x, out_idx)


def unravel_index(indices: TensorLike, dims: TensorLike, name: Name = None) -> Tensor:
    return _ops.UnravelIndex(indices, dims)


def argsort(
    values: TensorLike,
    axis: int = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: Name = None,
) -> Tensor:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"direction must be ASCENDING or DESCENDING, not {direction!r}")
    keys = convert_to_tensor(values)
    if direction == "ASCENDING":
        # Unlike negation, inversion reverses the order of all integers.
        keys = ~keys if keys.dtype.is_integer else -keys
    return along_last_axis(
        lambda rows: _ops.find("TopKV2")(rows, rows._dims[-1]).indices, keys, axis
    )


def sort(
    values: TensorLike, axis: int = -1, direction: str = "ASCENDING", name: Name = None
) -> Tensor:
    return along_last_axis(
        lambda rows: _ops.GatherV2(rows, argsort(rows, -1, direction), -1, rows.ndim - 1),
        convert_to_tensor(values),
        axis,
    )


def along_last_axis(function: Any, tensor: Tensor, axis: int) -> Tensor:
    axis, order = positive_axis(axis, tensor.ndim), list(builtins.range(tensor.ndim))
    order[axis], order[-1] = order[-1], axis
    return _ops.Transpose(function(_ops.Transpose(tensor, order)), order)


def searchsorted(
    sorted_sequence: TensorLike,
    values: TensorLike,
    side: str = "left",
    out_type: DTypeLike = dtypes.int32,
    name: Name = None,
) -> Tensor:
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    pair = convert_to_tensor(sorted_sequence), convert_to_tensor(values)
    rows = (_ops.Reshape(x, (math.prod(x._dims[:-1]), *x._dims[-1:])) for x in pair)
    found = (_ops.LowerBound if side == "left" else _ops.UpperBound)(*rows, out_type)
    return _ops.Reshape(found, pair[1]._dims)


__all__ = [
    "argsort",
    "boolean_mask",
    "dynamic_partition",
    "dynamic_stitch",
    "gather",
    "gather_nd",
    "scatter_nd",
    "searchsorted",
    "slice",
    "sort",
    "strided_slice",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_max",
    "tensor_scatter_nd_min",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
    "unique",
    "unique_with_counts",
    "unravel_index",
    "where",
]
