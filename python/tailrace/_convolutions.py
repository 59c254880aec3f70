"""The convolutions and morphological filters of `nn`."""

from __future__ import annotations

import math
from typing import Any

from tailrace import _ops
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace._window_attrs import (
    format_name,
    height_axis,
    padding_attrs,
    per_axis,
    with_height,
)


def conv1d(
    input: TensorLike,
    filters: TensorLike,
    stride: TensorLike,
    padding: Any,
    data_format: str = "NWC",
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    axis = height_axis(data_format)
    strides, dilations = with_height(stride, data_format), with_height(dilations, data_format)
    images = conv2d(
        _ops.ExpandDims(input, axis),
        _ops.ExpandDims(filters, 0),
        strides,
        padding,
        format_name(data_format, 2),
        dilations,
    )
    return _ops.Squeeze(images, [axis])


def conv2d(
    input: TensorLike,
    filters: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str = "NHWC",
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    images = convert_to_tensor(input)
    batch = images._dims[:-3]
    if len(batch) > 1:
        images = _ops.Reshape(images, (math.prod(batch), *images._dims[-3:]))
    result = _ops.Conv2D(
        images,
        filters,
        per_axis(strides, 2, data_format),
        data_format=data_format,
        dilations=per_axis(dilations, 2, data_format),
        **padding_attrs(padding),
    )
    return _ops.Reshape(result, batch + result._dims[1:]) if len(batch) > 1 else result


def conv3d(
    input: TensorLike,
    filters: TensorLike,
    strides: TensorLike,
    padding: str,
    data_format: str = "NDHWC",
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    return _ops.Conv3D(
        input,
        filters,
        per_axis(strides, 3, data_format),
        padding,
        data_format,
        per_axis(dilations, 3, data_format),
    )


def convolution(
    input: TensorLike,
    filters: TensorLike,
    strides: TensorLike = None,
    padding: str = "VALID",
    data_format: str | None = None,
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    filters = convert_to_tensor(filters)
    spatial = filters.ndim - 2
    if not 1 <= spatial <= 3:
        raise ValueError(f"filters must have rank 3, 4 or 5, not the shape {filters.shape}")
    return (conv1d, conv2d, conv3d)[spatial - 1](
        input, filters, strides, padding, format_name(data_format, spatial), dilations
    )


def atrous_conv2d(
    value: TensorLike, filters: TensorLike, rate: int, padding: str, name: Name = None
) -> Tensor:
    return conv2d(value, filters, 1, padding, dilations=rate)


def conv1d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: TensorLike,
    padding: str = "SAME",
    data_format: str = "NWC",
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    axis = height_axis(data_format)
    dims, strides, dilations = (
        with_height(x, data_format) for x in (output_shape, strides, dilations)
    )
    images = conv2d_transpose(
        _ops.ExpandDims(input, axis),
        _ops.ExpandDims(filters, 0),
        dims,
        strides,
        padding,
        format_name(data_format, 2),
        dilations,
    )
    return _ops.Squeeze(images, [axis])


def conv2d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: TensorLike,
    padding: Any = "SAME",
    data_format: str = "NHWC",
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    return _ops.Conv2DBackpropInput(
        output_shape,
        filters,
        input,
        per_axis(strides, 2, data_format),
        data_format=data_format,
        dilations=per_axis(dilations, 2, data_format),
        **padding_attrs(padding),
    )


def conv3d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: TensorLike,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    return _ops.Conv3DBackpropInputV2(
        output_shape,
        filters,
        input,
        per_axis(strides, 3, data_format),
        padding,
        data_format,
        per_axis(dilations, 3, data_format),
    )


def depthwise_conv2d(
    input: TensorLike,
    filter: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str | None = None,
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    return _ops.DepthwiseConv2dNative(
        input,
        filter,
        per_axis(strides, 2, data_format),
        data_format=data_format,
        dilations=per_axis(dilations, 2, data_format),
        **padding_attrs(padding),
    )


def separable_conv2d(
    input: TensorLike,
    depthwise_filter: TensorLike,
    pointwise_filter: TensorLike,
    strides: TensorLike,
    padding: Any,
    data_format: str | None = None,
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    spread = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
    return conv2d(spread, pointwise_filter, 1, "VALID", format_name(data_format, 2))


def dilation2d(
    input: TensorLike,
    filters: TensorLike,
    strides: TensorLike,
    padding: str,
    data_format: str,
    dilations: TensorLike,
    name: Name = None,
) -> Tensor:
    if data_format != "NHWC":
        raise ValueError(f"data_format must be 'NHWC', not {data_format!r}")
    return _ops.Dilation2D(input, filters, strides, dilations, padding)


def erosion2d(
    value: TensorLike,
    filters: TensorLike,
    strides: TensorLike,
    padding: str,
    data_format: str,
    dilations: TensorLike,
    name: Name = None,
) -> Tensor:
    return -dilation2d(
        _ops.Neg(value), _ops.ReverseV2(filters, [0, 1]), strides, padding, data_format, dilations
    )
