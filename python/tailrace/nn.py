"""The layers and losses of neural networks. Images are channels-last."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from tailrace import _namespace, _ops, dtypes
from tailrace._array_ops import (
    _along_last_axis,
    cast,
    clip_by_norm,
    concat,
    gather,
    int_list,
    positive_axis,
)
from tailrace._elementwise import sigmoid, softplus, softsign, tanh
from tailrace._reductions import in_top_k, l2_normalize, reduce_mean, top_k, zero_fraction
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike
from tailrace.random import uniform


def relu(features: TensorLike, name: Name = None) -> Tensor:
    return _ops.Relu(features)


def relu6(features: TensorLike, name: Name = None) -> Tensor:
    return _ops.Relu6(features)


def elu(features: TensorLike, name: Name = None) -> Tensor:
    return _ops.Elu(features)


def selu(features: TensorLike, name: Name = None) -> Tensor:
    return _ops.Selu(features)


def l2_loss(t: TensorLike, name: Name = None) -> Tensor:
    return _ops.L2Loss(t)


def leaky_relu(features: TensorLike, alpha: float = 0.2, name: Name = None) -> Tensor:
    x = convert_to_tensor(features)
    return _ops.LeakyRelu(cast(x, dtypes.float32) if x.dtype.is_integer else x, alpha)


def crelu(features: TensorLike, axis: int = -1, name: Name = None) -> Tensor:
    x = convert_to_tensor(features)
    return relu(concat([x, -x], axis))


def silu(features: TensorLike, beta: TensorLike = 1.0) -> Tensor:
    x = convert_to_tensor(features)
    return x * sigmoid(x * beta)


swish = silu


def gelu(features: TensorLike, approximate: bool = False, name: Name = None) -> Tensor:
    x = convert_to_tensor(features)
    if approximate:
        return 0.5 * x * (1 + tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return 0.5 * x * _ops.Erfc(x * -math.sqrt(0.5))


def softmax(logits: TensorLike, axis: int | None = None, name: Name = None) -> Tensor:
    if axis is None or axis == -1:
        return _ops.Softmax(logits)
    return _along_last_axis(_ops.Softmax, convert_to_tensor(logits), axis)


def log_softmax(logits: TensorLike, axis: int | None = None, name: Name = None) -> Tensor:
    if axis is None or axis == -1:
        return _ops.LogSoftmax(logits)
    return _along_last_axis(_ops.LogSoftmax, convert_to_tensor(logits), axis)


def bias_add(
    value: TensorLike, bias: TensorLike, data_format: str | None = None, name: Name = None
) -> Tensor:
    return _ops.BiasAdd(value, bias, "NCHW" if _is_channels_first(data_format) else "NHWC")


def _is_channels_first(data_format: str | None) -> bool:
    return data_format is not None and data_format.startswith("NC")


def _format(data_format: str | None, spatial: int) -> str:
    axes = "DHW" if spatial == 3 else "HW"
    return f"NC{axes}" if _is_channels_first(data_format) else f"N{axes}C"


def _per_axis(values: TensorLike, spatial: int, data_format: str | None) -> list[int]:
    """One number for every axis, from one for all or for each of the spatial axes."""
    numbers = [1] if values is None else int_list(values)
    if len(numbers) == spatial + 2:
        return numbers
    if len(numbers) not in (1, spatial):
        raise ValueError(f"expected 1, {spatial} or {spatial + 2} numbers, not {numbers}")
    numbers *= spatial // len(numbers)
    return [1, 1, *numbers] if _is_channels_first(data_format) else [1, *numbers, 1]


def _padding(padding: Any) -> dict[str, Any]:
    if isinstance(padding, str):
        return {"padding": padding}
    return {"padding": "EXPLICIT", "explicit_paddings": int_list(padding)}


def _height_axis(data_format: str | None) -> int:
    """Where a sequence gets an axis, to be an image one pixel high."""
    return -2 if _is_channels_first(data_format) else -3


def _with_height(values: TensorLike, data_format: str | None) -> list[int]:
    numbers = _per_axis(values, 1, data_format)
    numbers.insert(4 + _height_axis(data_format), 1)
    return numbers


def conv1d(
    input: TensorLike,
    filters: TensorLike,
    stride: TensorLike,
    padding: Any,
    data_format: str = "NWC",
    dilations: TensorLike = None,
    name: Name = None,
) -> Tensor:
    axis = _height_axis(data_format)
    strides, dilations = _with_height(stride, data_format), _with_height(dilations, data_format)
    images = conv2d(
        _ops.ExpandDims(input, axis),
        _ops.ExpandDims(filters, 0),
        strides,
        padding,
        _format(data_format, 2),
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
        _per_axis(strides, 2, data_format),
        data_format=data_format,
        dilations=_per_axis(dilations, 2, data_format),
        **_padding(padding),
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
        _per_axis(strides, 3, data_format),
        padding,
        data_format,
        _per_axis(dilations, 3, data_format),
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
        input, filters, strides, padding, _format(data_format, spatial), dilations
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
    axis = _height_axis(data_format)
    dims, strides, dilations = (
        _with_height(x, data_format) for x in (output_shape, strides, dilations)
    )
    images = conv2d_transpose(
        _ops.ExpandDims(input, axis),
        _ops.ExpandDims(filters, 0),
        dims,
        strides,
        padding,
        _format(data_format, 2),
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
        _per_axis(strides, 2, data_format),
        data_format=data_format,
        dilations=_per_axis(dilations, 2, data_format),
        **_padding(padding),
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
        _per_axis(strides, 3, data_format),
        padding,
        data_format,
        _per_axis(dilations, 3, data_format),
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
        _per_axis(strides, 2, data_format),
        data_format=data_format,
        dilations=_per_axis(dilations, 2, data_format),
        **_padding(padding),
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
    return conv2d(spread, pointwise_filter, 1, "VALID", _format(data_format, 2))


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
        axis = _height_axis(data_format)
        window = _with_height(ksize, data_format), _with_height(strides, data_format)
        return _ops.Squeeze(
            _pool(kind, 2, _ops.ExpandDims(x, axis), *window, padding, data_format), [axis]
        )
    window = _per_axis(ksize, spatial, data_format), _per_axis(strides, spatial, data_format)
    op = _ops.find(f"{kind}Pool3D" if spatial == 3 else f"{kind}Pool")
    result: Tensor = op(x, *window, data_format=_format(data_format, spatial), **_padding(padding))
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
        _per_axis(ksize, 2, None),
        _per_axis(strides, 2, None),
        padding,
        output_dtype,
        include_batch_in_index,
    )


def depth_to_space(
    input: TensorLike, block_size: int, data_format: str = "NHWC", name: Name = None
) -> Tensor:
    return _ops.DepthToSpace(input, block_size, data_format)


def space_to_depth(
    input: TensorLike, block_size: int, data_format: str = "NHWC", name: Name = None
) -> Tensor:
    return _ops.SpaceToDepth(input, block_size, data_format)


def local_response_normalization(
    input: TensorLike,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: Name = None,
) -> Tensor:
    return _ops.LRN(input, depth_radius, bias, alpha, beta)


lrn = local_response_normalization


def moments(
    x: TensorLike, axes: TensorLike, shift: None = None, keepdims: bool = False, name: Name = None
) -> tuple[Tensor, Tensor]:
    x = convert_to_tensor(x)
    wide = cast(x, dtypes.float32) if x.dtype is dtypes.float16 else x
    mean = reduce_mean(wide, axes, True)
    variance = reduce_mean(_ops.SquaredDifference(wide, mean), axes, keepdims)
    return cast(_ops.Reshape(mean, variance._dims), x.dtype), cast(variance, x.dtype)


def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    offset: TensorLike,
    scale: TensorLike,
    variance_epsilon: TensorLike,
    name: Name = None,
) -> Tensor:
    x = convert_to_tensor(x)
    factor = _ops.Rsqrt(convert_to_tensor(variance) + variance_epsilon)
    factor = factor if scale is None else factor * scale
    shift = -(factor * mean) if offset is None else offset - factor * mean
    return _ops.AddV2(x * cast(factor, x.dtype), cast(shift, x.dtype))


def dropout(
    x: TensorLike,
    rate: TensorLike,
    noise_shape: TensorLike = None,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    tensor, rate = convert_to_tensor(x), float(rate)
    if not 0 <= rate < 1:
        raise ValueError(f"rate must be at least 0 and less than 1, not {rate}")
    noise = uniform(
        tensor._dims if noise_shape is None else noise_shape, dtype=tensor.dtype, seed=seed
    )
    return _ops.SelectV2(noise >= rate, tensor * (1 / (1 - rate)), 0)


def embedding_lookup(
    params: TensorLike, ids: TensorLike, max_norm: TensorLike = None, name: Name = None
) -> Tensor:
    is_sharded = isinstance(params, list | tuple)
    rows = gather(concat(params, 0) if is_sharded else params, ids)
    if max_norm is None:
        return rows
    return clip_by_norm(rows, max_norm, list(range(convert_to_tensor(ids).ndim, rows.ndim)))


def softmax_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, axis: int = -1, name: Name = None
) -> Tensor:
    logits = convert_to_tensor(logits)
    axis = positive_axis(axis, logits.ndim)
    order = [*range(axis), *range(axis + 1, logits.ndim), axis]
    pair = [_ops.Transpose(x, order) for x in (logits, cast(labels, logits.dtype))]
    rows = (_ops.Reshape(x, [-1, x._dims[-1]]) for x in pair)
    return _ops.Reshape(_ops.find("SoftmaxCrossEntropyWithLogits")(*rows).loss, pair[0]._dims[:-1])


def sparse_softmax_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, name: Name = None
) -> Tensor:
    labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
    if logits.ndim == 0 or labels._dims != logits._dims[:-1]:
        raise ValueError(
            f"labels of shape {labels.shape} do not fit logits of shape {logits.shape}"
        )
    rows = _ops.Reshape(logits, [-1, logits._dims[-1]]), _ops.Reshape(labels, [-1])
    return _ops.Reshape(_ops.find("SparseSoftmaxCrossEntropyWithLogits")(*rows).loss, labels._dims)


def sigmoid_cross_entropy_with_logits(
    labels: TensorLike = None, logits: TensorLike = None, name: Name = None
) -> Tensor:
    x, targets = convert_to_tensor(logits), convert_to_tensor(labels)
    x.shape.assert_is_compatible_with(targets.shape)
    return relu(x) - x * targets + _ops.Log1p(_ops.Exp(-abs(x)))


def weighted_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, pos_weight: TensorLike, name: Name = None
) -> Tensor:
    x, targets = convert_to_tensor(logits), convert_to_tensor(labels)
    x.shape.assert_is_compatible_with(targets.shape)
    weight = 1 + targets * _ops.Sub(pos_weight, convert_to_tensor(1, x.dtype))
    return (1 - targets) * x + weight * (_ops.Log1p(_ops.Exp(-abs(x))) + relu(-x))


__all__ = [
    "atrous_conv2d",
    "avg_pool",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "batch_normalization",
    "bias_add",
    "conv1d",
    "conv1d_transpose",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "conv3d_transpose",
    "convolution",
    "crelu",
    "depth_to_space",
    "depthwise_conv2d",
    "dilation2d",
    "dropout",
    "elu",
    "embedding_lookup",
    "erosion2d",
    "gelu",
    "in_top_k",
    "l2_loss",
    "l2_normalize",
    "leaky_relu",
    "local_response_normalization",
    "log_softmax",
    "lrn",
    "max_pool",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "max_pool_with_argmax",
    "moments",
    "relu",
    "relu6",
    "selu",
    "separable_conv2d",
    "sigmoid",
    "sigmoid_cross_entropy_with_logits",
    "silu",
    "softmax",
    "softmax_cross_entropy_with_logits",
    "softplus",
    "softsign",
    "space_to_depth",
    "sparse_softmax_cross_entropy_with_logits",
    "swish",
    "tanh",
    "top_k",
    "weighted_cross_entropy_with_logits",
    "zero_fraction",
]

if not TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
