"""The layers and losses of neural networks. Images are channels-last."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from tailrace import _namespace, _ops, dtypes
from tailrace._array_ops import (
    cast,
    clip_by_norm,
    concat,
    positive_axis,
)
from tailrace._convolutions import (
    atrous_conv2d,
    conv1d,
    conv1d_transpose,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    convolution,
    depthwise_conv2d,
    dilation2d,
    erosion2d,
    separable_conv2d,
)
from tailrace._elementwise import sigmoid, softplus, softsign, tanh
from tailrace._indexing import along_last_axis, gather
from tailrace._pooling import (
    avg_pool,
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    max_pool,
    max_pool1d,
    max_pool2d,
    max_pool3d,
    max_pool_with_argmax,
)
from tailrace._reductions import in_top_k, l2_normalize, reduce_mean, top_k, zero_fraction
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace._window_attrs import (
    is_channels_first,
)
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
    return along_last_axis(_ops.Softmax, convert_to_tensor(logits), axis)


def log_softmax(logits: TensorLike, axis: int | None = None, name: Name = None) -> Tensor:
    if axis is None or axis == -1:
        return _ops.LogSoftmax(logits)
    return along_last_axis(_ops.LogSoftmax, convert_to_tensor(logits), axis)


def bias_add(
    value: TensorLike, bias: TensorLike, data_format: str | None = None, name: Name = None
) -> Tensor:
    return _ops.BiasAdd(value, bias, "NCHW" if is_channels_first(data_format) else "NHWC")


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
