"""The top-level functions that make, cast and rearrange tensors."""

from __future__ import annotations

import builtins
from collections.abc import Sequence

from tailrace import _ops, dtypes
from tailrace._shape import ShapeLike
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
    "batch_to_space",
    "bitcast",
    "broadcast_dynamic_shape",
    "broadcast_to",
    "cast",
    "clip_by_norm",
    "clip_by_value",
    "concat",
    "ensure_shape",
    "expand_dims",
    "fill",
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
    "sequence_mask",
    "shape",
    "shape_n",
    "size",
    "space_to_batch",
    "split",
    "squeeze",
    "stack",
    "stop_gradient",
    "tile",
    "transpose",
    "unstack",
    "zeros",
    "zeros_like",
]
