"""The top-level functions that make, cast, shape and select tensors."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

from tailrace import _ops, dtypes
from tailrace._shape import ShapeLike, TensorShape
from tailrace._tensor import Name, Operand, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike


def positive_axis(axis: TensorLike, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"the axis {int(axis)} is out of range for rank {rank}")
    return int(axis) % rank


def int_list(values: TensorLike) -> list[int]:
    """The integers of a scalar, a sequence or a tensor."""
    if isinstance(values, list | tuple) and all(type(value) is int for value in values):
        return list(values)
    return [int(value) for value in convert_to_tensor(values)._array().flat]


def cast(x: TensorLike, dtype: DTypeLike, name: Name = None) -> Tensor:
    tensor = convert_to_tensor(x)
    return tensor if tensor.dtype == dtype else _ops.Cast(tensor, dtype)


def saturate_cast(value: TensorLike, dtype: DTypeLike, name: Name = None) -> Tensor:
    tensor, target = convert_to_tensor(value), dtypes.as_dtype(dtype)
    source = tensor.dtype
    low, high = max(float(source.min), float(target.min)), min(float(source.max), float(target.max))
    if source.is_integer and target.is_integer:
        low, high = max(source.min, target.min), min(source.max, target.max)
    elif source.is_integer:
        low, high = max(source.min, int(low)), min(source.max, int(high))
    elif target.is_integer and float(convert_to_tensor(high, source)) > target.max:
        # The greatest integer rounds up, so take the float before it.
        high = float(convert_to_tensor(high, source)) * (1 - float(source._limits().epsneg))
    return cast(_ops.ClipByValue(tensor, low, high), target)


def bitcast(input: TensorLike, type: DTypeLike, name: Name = None) -> Tensor:
    return _ops.Bitcast(input, type)


def fill(dims: TensorLike, value: TensorLike, name: Name = None, layout: None = None) -> Tensor:
    return _ops.Fill(dims, value)


def zeros(
    shape: TensorLike, dtype: DTypeLike = dtypes.float32, name: Name = None, layout: None = None
) -> Tensor:
    return _ops.Fill(
        int_list(shape), convert_to_tensor("" if dtypes.string == dtype else False, dtype)
    )


def ones(
    shape: TensorLike, dtype: DTypeLike = dtypes.float32, name: Name = None, layout: None = None
) -> Tensor:
    return _ops.Fill(int_list(shape), convert_to_tensor(True, dtype))


def zeros_like(
    input: TensorLike, dtype: DTypeLike | None = None, name: Name = None, layout: None = None
) -> Tensor:
    tensor = convert_to_tensor(input)
    return zeros(tensor._dims, dtype or tensor.dtype)


def ones_like(
    input: TensorLike, dtype: DTypeLike | None = None, name: Name = None, layout: None = None
) -> Tensor:
    tensor = convert_to_tensor(input)
    return ones(tensor._dims, dtype or tensor.dtype)


def range(
    start: TensorLike,
    limit: TensorLike = None,
    delta: TensorLike = 1,
    dtype: DTypeLike | None = None,
    name: Name = "range",
) -> Tensor:
    values = (0, start, delta) if limit is None else (start, limit, delta)
    bounds = [
        convert_to_tensor(value, None if isinstance(value, Operand) else dtype) for value in values
    ]
    if dtype is None:
        order = [
            dtypes.int32,
            dtypes.int64,
            dtypes.float16,
            dtypes.bfloat16,
            dtypes.float32,
            dtypes.float64,
        ]
        if any(bound.dtype not in order for bound in bounds):
            raise TypeError(f"range cannot count in {[bound.dtype for bound in bounds]}")
        dtype = max((bound.dtype for bound in bounds), key=order.index)
    return _ops.Range(*(cast(bound, dtype) for bound in bounds))


def linspace(
    start: TensorLike, stop: TensorLike, num: TensorLike, name: Name = None, axis: int = 0
) -> Tensor:
    first = convert_to_tensor(start)
    last = convert_to_tensor(stop, first.dtype)
    if first.dtype.is_integer:
        first, last = first / 1, last / 1
    count = int(num)
    if count < 0:
        raise ValueError(f"num must not be negative, but is {count}")
    dims = broadcast_dynamic_shape(first._dims, last._dims)
    first, last = (_ops.ExpandDims(_ops.BroadcastTo(end, dims), axis) for end in (first, last))
    axis = positive_axis(axis, first.ndim)
    if count < 2:
        return _ops.GatherV2(first, [0] * count, axis)
    along_axis = [-1 if i == axis else 1 for i in builtins.range(first.ndim)]
    steps = _ops.Reshape(cast(range(1, count - 1), first.dtype), along_axis)
    return concat([first, first + (last - first) / (count - 1) * steps, last], axis)


def one_hot(
    indices: TensorLike,
    depth: TensorLike,
    on_value: TensorLike = None,
    off_value: TensorLike = None,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    name: Name = None,
) -> Tensor:
    if dtype is None:
        given = off_value if on_value is None else on_value
        dtype = dtypes.float32 if given is None else convert_to_tensor(given).dtype
    on = convert_to_tensor(True if on_value is None else on_value, dtype)
    off = convert_to_tensor(False if off_value is None else off_value, dtype)
    return _ops.OneHot(indices, depth, on, off, axis)


def sequence_mask(
    lengths: TensorLike,
    maxlen: TensorLike = None,
    dtype: DTypeLike = dtypes.bool,
    name: Name = None,
) -> Tensor:
    lengths = cast(lengths, dtypes.int64)
    count = lengths._array().max(initial=0) if maxlen is None else maxlen
    return cast(range(int(count), dtype=dtypes.int64) < lengths[..., None], dtype)


def meshgrid(*args: TensorLike, indexing: str = "xy", name: Name = None) -> list[Tensor]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(builtins.range(len(args)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    dims = [int(size(args[axis])) for axis in axes]
    return [
        _ops.BroadcastTo(
            _ops.Reshape(values, [n if i == axis else 1 for i, n in enumerate(dims)]), dims
        )
        for values, axis in zip(args, axes, strict=True)
    ]


def identity(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.Identity(input)


def identity_n(input: Sequence[TensorLike], name: Name = None) -> list[Tensor]:
    return [_ops.Identity(item) for item in input]


def stop_gradient(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.StopGradient(input)


def shape(input: TensorLike, out_type: DTypeLike | None = None, name: Name = None) -> Tensor:
    return _ops.Shape(input, out_type)


def shape_n(
    input: Sequence[TensorLike], out_type: DTypeLike = dtypes.int32, name: Name = None
) -> list[Tensor]:
    return [_ops.Shape(item, out_type) for item in input]


def size(input: TensorLike, out_type: DTypeLike | None = None, name: Name = None) -> Tensor:
    return _ops.Size(input, out_type)


def rank(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.Rank(input)


def ensure_shape(x: TensorLike, shape: ShapeLike, name: Name = None) -> Tensor:
    return _ops.EnsureShape(x, shape)


def reshape(tensor: TensorLike, shape: TensorLike, name: Name = None) -> Tensor:
    return _ops.Reshape(tensor, shape)


def expand_dims(input: TensorLike, axis: TensorLike, name: Name = None) -> Tensor:
    return _ops.ExpandDims(input, axis)


def squeeze(input: TensorLike, axis: TensorLike = None, name: Name = None) -> Tensor:
    return _ops.Squeeze(input, None if axis is None else int_list(axis))


def transpose(
    a: TensorLike, perm: TensorLike = None, conjugate: bool = False, name: Name = "transpose"
) -> Tensor:
    a = convert_to_tensor(a)
    op = _ops.ConjugateTranspose if conjugate and a.dtype.is_complex else _ops.Transpose
    return op(a, list(builtins.range(a.ndim))[::-1] if perm is None else perm)


def broadcast_to(input: TensorLike, shape: TensorLike, name: Name = None) -> Tensor:
    return _ops.BroadcastTo(input, shape)


def broadcast_dynamic_shape(shape_x: TensorLike, shape_y: TensorLike) -> Tensor:
    return _ops.BroadcastArgs(shape_x, shape_y)


def concat(values: TensorLike, axis: TensorLike, name: Name = "concat") -> Tensor:
    items = values if isinstance(values, list | tuple) else [values]
    return identity(items[0]) if len(items) == 1 else _ops.ConcatV2(items, axis)


def stack(values: TensorLike, axis: int = 0, name: Name = "stack") -> Tensor:
    if axis == 0 and not any(isinstance(value, Operand) for value in values):
        return convert_to_tensor(values)
    return _ops.Pack(values, axis)


def unstack(
    value: TensorLike, num: int | None = None, axis: int = 0, name: Name = "unstack"
) -> list[Tensor]:
    value = convert_to_tensor(value)
    count = value._dims[positive_axis(axis, value.ndim)] if num is None else num
    return list(_ops.find("Unpack")(value, count, axis))


def split(
    value: TensorLike,
    num_or_size_splits: TensorLike,
    axis: TensorLike = 0,
    num: int | None = None,
    name: Name = "split",
) -> list[Tensor]:
    sizes = convert_to_tensor(num_or_size_splits)
    if sizes.ndim == 0:
        return list(_ops.find("Split")(axis, value, int(sizes)))
    return list(_ops.find("SplitV")(value, sizes, axis, len(sizes)))


def tile(input: TensorLike, multiples: TensorLike, name: Name = None) -> Tensor:
    return _ops.Tile(input, multiples)


def repeat(
    input: TensorLike, repeats: TensorLike, axis: int | None = None, name: Name = None
) -> Tensor:
    tensor = convert_to_tensor(input)
    if axis is None or tensor.ndim == 0:
        tensor, axis = _ops.Reshape(tensor, [-1]), 0
    axis = positive_axis(axis, tensor.ndim)
    positions = range(tensor._dims[axis])._array()
    return _ops.GatherV2(tensor, positions.repeat(convert_to_tensor(repeats)._array()), axis)


def pad(
    tensor: TensorLike,
    paddings: TensorLike,
    mode: str = "CONSTANT",
    constant_values: TensorLike = 0,
    name: Name = None,
) -> Tensor:
    if mode.upper() in ("REFLECT", "SYMMETRIC"):
        return _ops.MirrorPad(tensor, paddings, mode.upper())
    if mode.upper() != "CONSTANT":
        raise ValueError(f"mode must be CONSTANT, REFLECT or SYMMETRIC, not {mode!r}")
    if type(constant_values) is int and constant_values == 0:
        return _ops.Pad(tensor, paddings)
    return _ops.PadV2(tensor, paddings, constant_values)


def reverse(tensor: TensorLike, axis: TensorLike, name: Name = None) -> Tensor:
    return _ops.ReverseV2(tensor, axis)


def reverse_sequence(
    input: TensorLike,
    seq_lengths: TensorLike,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: Name = None,
) -> Tensor:
    return _ops.ReverseSequence(input, seq_lengths, seq_axis, batch_axis)


def roll(input: TensorLike, shift: TensorLike, axis: TensorLike, name: Name = None) -> Tensor:
    return _ops.Roll(input, shift, axis)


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


def clip_by_value(
    t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: Name = None
) -> Tensor:
    return _ops.Maximum(_ops.Minimum(convert_to_tensor(t), clip_value_max), clip_value_min)


def clip_by_norm(
    t: TensorLike, clip_norm: TensorLike, axes: TensorLike = None, name: Name = None
) -> Tensor:
    tensor = convert_to_tensor(t)
    norm = _ops.Sqrt(_ops.Sum(tensor * tensor, range(tensor.ndim) if axes is None else axes, True))
    return _ops.Mul(tensor, clip_norm) / _ops.Maximum(norm, clip_norm)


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
    return _along_last_axis(
        lambda rows: _ops.find("TopKV2")(rows, rows._dims[-1]).indices, keys, axis
    )


def sort(
    values: TensorLike, axis: int = -1, direction: str = "ASCENDING", name: Name = None
) -> Tensor:
    return _along_last_axis(
        lambda rows: _ops.GatherV2(rows, argsort(rows, -1, direction), -1, rows.ndim - 1),
        convert_to_tensor(values),
        axis,
    )


def _along_last_axis(function: Any, tensor: Tensor, axis: int) -> Tensor:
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


def histogram_fixed_width(
    values: TensorLike,
    value_range: TensorLike,
    nbins: TensorLike = 100,
    dtype: DTypeLike = dtypes.int32,
    name: Name = None,
) -> Tensor:
    return _ops.HistogramFixedWidth(values, value_range, nbins, dtype)


def space_to_batch(
    input: TensorLike, block_shape: TensorLike, paddings: TensorLike, name: Name = None
) -> Tensor:
    return _ops.SpaceToBatchND(input, block_shape, paddings)


def batch_to_space(
    input: TensorLike, block_shape: TensorLike, crops: TensorLike, name: Name = None
) -> Tensor:
    return _ops.BatchToSpaceND(
        input, [block_shape] * 2 if isinstance(block_shape, int) else block_shape, crops
    )


__all__ = [
    "argsort",
    "batch_to_space",
    "bitcast",
    "boolean_mask",
    "broadcast_dynamic_shape",
    "broadcast_to",
    "cast",
    "clip_by_norm",
    "clip_by_value",
    "concat",
    "dynamic_partition",
    "dynamic_stitch",
    "ensure_shape",
    "expand_dims",
    "fill",
    "gather",
    "gather_nd",
    "histogram_fixed_width",
    "identity",
    "identity_n",
    "linspace",
    "meshgrid",
    "one_hot",
    "ones",
    "ones_like",
    "pad",
    "range",
    "rank",
    "repeat",
    "reshape",
    "reverse",
    "reverse_sequence",
    "roll",
    "saturate_cast",
    "scatter_nd",
    "searchsorted",
    "sequence_mask",
    "shape",
    "shape_n",
    "size",
    "slice",
    "sort",
    "space_to_batch",
    "split",
    "squeeze",
    "stack",
    "stop_gradient",
    "strided_slice",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_max",
    "tensor_scatter_nd_min",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
    "tile",
    "transpose",
    "unique",
    "unique_with_counts",
    "unravel_index",
    "unstack",
    "where",
    "zeros",
    "zeros_like",
]
