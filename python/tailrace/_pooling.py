"""The pooling functions of `nn`."""

from __future__ import annotations

from typing import Any

from tailrace import _ops, dtypes
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace._window_attrs import (
    format_name,
    height_axis,
    padding_attrs,
    per_axis,
    with_height,
)
from tailrace.dtypes import DTypeLike


def _pool(
    kind: str,
    spatial: int | None,
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str | None,
) -> Tensor:
    x = convert_to_tensor(input)
    spatial = spatial or x.ndim - 2
    if not 1 <= spatial <= 3:
        raise ValueError(f"pooling takes rank 3, 4 or 5, not the shape {x.shape}")
    if spatial == 1:
        axis = height_axis(data_format)
        window = with_height(ksize, data_format), with_height(strides, data_format)
        return _ops.Squeeze(
            _pool(kind, 2, _ops.ExpandDims(x, axis), *window, padding, data_format), [axis]
        )
    window = per_axis(ksize, spatial, data_format), per_axis(strides, spatial, data_format)
    op = _ops.find(f"{kind}Pool3D" if spatial == 3 else f"{kind}Pool")
    result: Tensor = op(
        x, *window, data_format=format_name(data_format, spatial), **padding_attrs(padding)
    )
    return result


def max_pool(
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str | None = None,
    name: Name = None,
) -> Tensor:
    return _pool("Max", None, input, ksize, strides, padding, data_format)


def max_pool1d(
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str = "NWC",
    name: Name = None,
) -> Tensor:
    return _pool("Max", 1, input, ksize, strides, padding, data_format)


def max_pool2d(
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str = "NHWC",
    name: Name = None,
) -> Tensor:
    return _pool("Max", 2, input, ksize, strides, padding, data_format)


def max_pool3d(
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str = "NDHWC",
    name: Name = None,
) -> Tensor:
    return _pool("Max", 3, input, ksize, strides, padding, data_format)


def avg_pool(
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str | None = None,
    name: Name = None,
) -> Tensor:
    return _pool("Avg", None, input, ksize, strides, padding, data_format)


def avg_pool1d(
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str = "NWC",
    name: Name = None,
) -> Tensor:
    return _pool("Avg", 1, input, ksize, strides, padding, data_format)


def avg_pool2d(
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str = "NHWC",
    name: Name = None,
) -> Tensor:
    return _pool("Avg", 2, input, ksize, strides, padding, data_format)


def avg_pool3d(
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str = "NDHWC",
    name: Name = None,
) -> Tensor:
    return _pool("Avg", 3, input, ksize, strides, padding, data_format)


def max_pool_with_argmax(
    input: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    padding: str,
    data_format: str = "NHWC",
    output_dtype: DTypeLike = dtypes.int64,
    include_batch_in_index: bool = False,
    name: Name = None,
) -> Any:
    if data_format != "NHWC":
        raise ValueError(f"data_format must be 'NHWC', not {data_format!r}")
    return _ops.find("MaxPoolWithArgmax")(
        input,
        per_axis(ksize, 2, None),
        per_axis(strides, 2, None),
        padding,
        output_dtype,
        include_batch_in_index,
    )
