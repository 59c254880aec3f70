"""Reductions, scans and searches along axes."""

from __future__ import annotations

import math
from typing import Any

from tailrace import _ops, dtypes
from tailrace._array_ops import cast
from tailrace._elementwise import conj, real
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike


def _reduce(op: Any, values: TensorLike, axis: TensorLike, keepdims: bool) -> Tensor:
    tensor = convert_to_tensor(values)
    result: Tensor = op(tensor, list(range(tensor.ndim)) if axis is None else axis, keepdims)
    return result


def reduce_sum(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    return _reduce(_ops.Sum, input_tensor, axis, keepdims)


def reduce_prod(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    return _reduce(_ops.Prod, input_tensor, axis, keepdims)


def reduce_mean(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    return _reduce(_ops.Mean, input_tensor, axis, keepdims)


def reduce_min(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    return _reduce(_ops.Min, input_tensor, axis, keepdims)


def reduce_max(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    return _reduce(_ops.Max, input_tensor, axis, keepdims)


def reduce_all(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    return _reduce(_ops.All, input_tensor, axis, keepdims)


def reduce_any(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    return _reduce(_ops.Any, input_tensor, axis, keepdims)


def _squared_magnitude(x: Tensor) -> Tensor:
    return real(x * conj(x))


def reduce_variance(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    x = convert_to_tensor(input_tensor)
    if x.dtype.is_integer:
        raise TypeError(f"a variance needs real or complex numbers, not {x.dtype.name}")
    return reduce_mean(_squared_magnitude(x - reduce_mean(x, axis, True)), axis, keepdims)


def reduce_std(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    return _ops.Sqrt(reduce_variance(input_tensor, axis, keepdims))


def reduce_euclidean_norm(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    x = convert_to_tensor(input_tensor)
    total = reduce_sum(x * conj(x), axis, keepdims)
    return cast(_ops.Sqrt(total / 1 if x.dtype.is_integer else total), x.dtype)


def reduce_logsumexp(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    x = convert_to_tensor(input_tensor)
    peak = reduce_max(x, axis, True)
    shift = _ops.SelectV2(_ops.IsFinite(peak), peak, 0)
    result = _ops.Log(reduce_sum(_ops.Exp(x - shift), axis, keepdims))
    return result + _ops.Reshape(shift, result._dims)


def count_nonzero(
    input: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    dtype: DTypeLike = dtypes.int64,
    name: Name = None,
) -> Tensor:
    x = convert_to_tensor(input)
    return cast(reduce_sum(cast(x != _ops.ZerosLike(x), dtypes.int64), axis, bool(keepdims)), dtype)


def zero_fraction(value: TensorLike, name: Name = None) -> Tensor:
    return cast(1 - count_nonzero(value) / _ops.Size(value, dtypes.int64), dtypes.float32)


def l2_normalize(
    x: TensorLike,
    axis: TensorLike = None,
    epsilon: float = 1e-12,
    name: Name = None,
    dim: TensorLike = None,
) -> Tensor:
    tensor = convert_to_tensor(x)
    total = reduce_sum(_squared_magnitude(tensor), dim if axis is None else axis, True)
    return tensor * cast(_ops.Rsqrt(_ops.Maximum(total, epsilon)), tensor.dtype)


def argmax(
    input: TensorLike,
    axis: TensorLike = None,
    output_type: DTypeLike = dtypes.int64,
    name: Name = None,
) -> Tensor:
    return _ops.ArgMax(input, 0 if axis is None else axis, output_type)


def argmin(
    input: TensorLike,
    axis: TensorLike = None,
    output_type: DTypeLike = dtypes.int64,
    name: Name = None,
) -> Tensor:
    return _ops.ArgMin(input, 0 if axis is None else axis, output_type)


def cumsum(
    x: TensorLike,
    axis: TensorLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: Name = None,
) -> Tensor:
    return _ops.Cumsum(x, axis, exclusive, reverse)


def cumprod(
    x: TensorLike,
    axis: TensorLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: Name = None,
) -> Tensor:
    return _ops.Cumprod(x, axis, exclusive, reverse)


def segment_sum(data: TensorLike, segment_ids: TensorLike, name: Name = None) -> Tensor:
    return _ops.SegmentSum(data, segment_ids)


def segment_prod(data: TensorLike, segment_ids: TensorLike, name: Name = None) -> Tensor:
    return _ops.SegmentProd(data, segment_ids)


def segment_mean(data: TensorLike, segment_ids: TensorLike, name: Name = None) -> Tensor:
    return _ops.SegmentMean(data, segment_ids)


def segment_min(data: TensorLike, segment_ids: TensorLike, name: Name = None) -> Tensor:
    return _ops.SegmentMin(data, segment_ids)


def segment_max(data: TensorLike, segment_ids: TensorLike, name: Name = None) -> Tensor:
    return _ops.SegmentMax(data, segment_ids)


def unsorted_segment_sum(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: Name = None
) -> Tensor:
    return _ops.UnsortedSegmentSum(data, segment_ids, num_segments)


def unsorted_segment_prod(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: Name = None
) -> Tensor:
    return _ops.UnsortedSegmentProd(data, segment_ids, num_segments)


def unsorted_segment_min(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: Name = None
) -> Tensor:
    return _ops.UnsortedSegmentMin(data, segment_ids, num_segments)


def unsorted_segment_max(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: Name = None
) -> Tensor:
    return _ops.UnsortedSegmentMax(data, segment_ids, num_segments)


def _sums_and_counts(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike
) -> tuple[Tensor, Tensor]:
    sums = unsorted_segment_sum(data, segment_ids, num_segments)
    counts = unsorted_segment_sum(
        cast(_ops.OnesLike(segment_ids), sums.dtype), segment_ids, num_segments
    )
    return sums, _ops.Reshape(_ops.Maximum(counts, 1), [len(counts)] + [1] * (sums.ndim - 1))


def unsorted_segment_mean(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: Name = None
) -> Tensor:
    sums, counts = _sums_and_counts(data, segment_ids, num_segments)
    return sums / counts


def unsorted_segment_sqrt_n(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: Name = None
) -> Tensor:
    sums, counts = _sums_and_counts(data, segment_ids, num_segments)
    return sums / _ops.Sqrt(counts)


def top_k(
    input: TensorLike,
    k: TensorLike = 1,
    sorted: bool = True,
    index_type: DTypeLike = dtypes.int32,
    name: Name = None,
) -> Any:
    return _ops.find("TopKV2")(input, k, sorted, index_type)


def in_top_k(
    targets: TensorLike, predictions: TensorLike, k: TensorLike, name: Name = None
) -> Tensor:
    return _ops.InTopKV2(predictions, targets, k)


def bincount(
    arr: TensorLike,
    weights: TensorLike = None,
    minlength: TensorLike = None,
    maxlength: TensorLike = None,
    dtype: DTypeLike = dtypes.int32,
    name: Name = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Tensor:
    if axis not in (None, 0, -1):
        raise ValueError(f"axis must be 0 or -1, not {axis}")
    if weights is not None and binary_output:
        raise ValueError("weights and binary_output exclude each other")
    values = convert_to_tensor(arr)
    size = max(
        int(values._array().max()) + 1 if math.prod(values._dims) else 0,
        int(0 if minlength is None else minlength),
    )
    size = size if maxlength is None else min(size, int(maxlength))
    weights = convert_to_tensor([], dtype) if weights is None else weights
    if axis != -1:
        values, weights = _ops.Reshape(values, [-1]), _ops.Reshape(weights, [-1])
    return _ops.DenseBincount(values, size, weights, binary_output)


def confusion_matrix(
    labels: TensorLike,
    predictions: TensorLike,
    num_classes: TensorLike = None,
    weights: TensorLike = None,
    dtype: DTypeLike = dtypes.int32,
    name: Name = None,
) -> Tensor:
    pairs = _ops.Pack([cast(labels, dtypes.int64), cast(predictions, dtypes.int64)], 1)
    size = int(reduce_max(pairs) + 1 if num_classes is None else num_classes)
    amounts = _ops.BroadcastTo(cast(1 if weights is None else weights, dtype), [len(pairs)])
    return _ops.ScatterNd(pairs, amounts, [size, size])


def invert_permutation(x: TensorLike, name: Name = None) -> Tensor:
    return _ops.InvertPermutation(x)


__all__ = [
    "argmax",
    "argmin",
    "bincount",
    "confusion_matrix",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "in_top_k",
    "invert_permutation",
    "l2_normalize",
    "reduce_all",
    "reduce_any",
    "reduce_euclidean_norm",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_std",
    "reduce_sum",
    "reduce_variance",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_prod",
    "segment_sum",
    "top_k",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_sqrt_n",
    "unsorted_segment_sum",
    "zero_fraction",
]
