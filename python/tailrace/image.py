"""Images: [height, width, channels], or a batch of them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from tailrace import _namespace, _ops, dtypes
from tailrace._array_ops import cast, concat, int_list, saturate_cast
from tailrace._reductions import reduce_mean, reduce_std
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike
from tailrace.io import (
    decode_bmp,
    decode_gif,
    decode_image,
    decode_jpeg,
    decode_png,
    encode_png,
    is_jpeg,
)
from tailrace.linalg import tensordot


class ResizeMethod:
    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"
    BICUBIC = "bicubic"
    AREA = "area"
    LANCZOS3 = "lanczos3"
    LANCZOS5 = "lanczos5"
    GAUSSIAN = "gaussian"
    MITCHELLCUBIC = "mitchellcubic"


_KERNELS = {"bilinear": "triangle", "bicubic": "keyscubic"} | {
    name: name for name in ("lanczos3", "lanczos5", "gaussian", "mitchellcubic")
}


def _images(value: TensorLike) -> Tensor:
    images = convert_to_tensor(value)
    if images.ndim not in (3, 4):
        raise ValueError(f"an image has rank 3 and a batch rank 4, but the shape is {images.shape}")
    return images


def resize(
    images: TensorLike,
    size: TensorLike,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: Name = None,
) -> Tensor:
    x, size = _images(images), int_list(size)
    if x.ndim == 3:
        return resize(x[None], size, method, preserve_aspect_ratio, antialias)[0]
    if len(size) != 2:
        raise ValueError(f"size must be a height and a width, not {size}")
    old = cast(x._dims[1:3], dtypes.float32)
    scales = cast(size, dtypes.float32) / old
    if preserve_aspect_ratio:
        size = int_list(_ops.Round(old * _ops.Min(scales, 0)))
        scales = cast(size, dtypes.float32) / old
    if method == "nearest":
        return _ops.ResizeNearestNeighbor(x, size, half_pixel_centers=True)
    if method == "area":
        return _ops.ResizeArea(x, size)
    if method in ("bilinear", "bicubic") and not antialias:
        op = _ops.ResizeBilinear if method == "bilinear" else _ops.ResizeBicubic
        return op(x, size, half_pixel_centers=True)
    if method not in _KERNELS:
        raise ValueError(f"there is no resize method {method!r}")
    return _ops.ScaleAndTranslate(x, size, scales, [0, 0], _KERNELS[method], antialias)


def resize_with_pad(
    image: TensorLike,
    target_height: int,
    target_width: int,
    method: str = ResizeMethod.BILINEAR,
    antialias: bool = False,
) -> Tensor:
    x = _images(image)
    old, target = (
        cast(x._dims[-3:-1], dtypes.float32),
        cast([target_height, target_width], dtypes.float32),
    )
    size = old / _ops.Max(old / target, 0)
    top, left = int_list(_ops.Maximum((target - size) // 2, 0))
    return pad_to_bounding_box(
        resize(x, size, method, antialias=antialias), top, left, target_height, target_width
    )


def crop_to_bounding_box(
    image: TensorLike, offset_height: int, offset_width: int, target_height: int, target_width: int
) -> Tensor:
    x = _images(image)
    bottom, right = offset_height + target_height, offset_width + target_width
    if not (
        0 <= offset_height < bottom <= x._dims[-3] and 0 <= offset_width < right <= x._dims[-2]
    ):
        raise ValueError(f"the box is empty, or reaches outside the image of shape {x.shape}")
    return x[..., offset_height:bottom, offset_width:right, :]


def pad_to_bounding_box(
    image: TensorLike, offset_height: int, offset_width: int, target_height: int, target_width: int
) -> Tensor:
    x = _images(image)
    rows = [offset_height, target_height - offset_height - x._dims[-3]]
    columns = [offset_width, target_width - offset_width - x._dims[-2]]
    if min(rows + columns) < 0:
        raise ValueError(f"the image of shape {x.shape} reaches outside the box")
    return _ops.Pad(x, [[0, 0], rows, columns, [0, 0]][-x.ndim :])


def resize_with_crop_or_pad(image: TensorLike, target_height: int, target_width: int) -> Tensor:
    x = _images(image)
    old = x._dims[-3:-1]
    height, width = min(old[0], target_height), min(old[1], target_width)
    x = crop_to_bounding_box(x, (old[0] - height) // 2, (old[1] - width) // 2, height, width)
    return pad_to_bounding_box(
        x, (target_height - height) // 2, (target_width - width) // 2, target_height, target_width
    )


def central_crop(image: TensorLike, central_fraction: float) -> Tensor:
    if not 0 < central_fraction <= 1:
        raise ValueError(f"central_fraction must be in (0, 1], not {central_fraction}")
    x = _images(image)
    height, width = x._dims[-3:-1]
    top, left = (int((dim - dim * central_fraction) / 2) for dim in (height, width))
    return x[..., top : height - top, left : width - left, :]


def crop_and_resize(
    image: TensorLike,
    boxes: TensorLike,
    box_indices: TensorLike,
    crop_size: TensorLike,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    name: Name = None,
) -> Tensor:
    return _ops.CropAndResize(image, boxes, box_indices, crop_size, method, extrapolation_value)


def extract_patches(
    images: TensorLike,
    sizes: TensorLike,
    strides: TensorLike,
    rates: TensorLike,
    padding: str,
    name: Name = None,
) -> Tensor:
    return _ops.ExtractImagePatches(images, sizes, strides, rates, padding)


def flip_left_right(image: TensorLike) -> Tensor:
    return _ops.ReverseV2(_images(image), [-2])


def flip_up_down(image: TensorLike) -> Tensor:
    return _ops.ReverseV2(_images(image), [-3])


def transpose(image: TensorLike, name: Name = None) -> Tensor:
    x = _images(image)
    return _ops.Transpose(x, [1, 0, 2] if x.ndim == 3 else [0, 2, 1, 3])


def rot90(image: TensorLike, k: int = 1, name: Name = None) -> Tensor:
    turns = int(k) % 4
    flipped = _ops.ReverseV2(_images(image), [[], [-2], [-3, -2], [-3]][turns])
    return transpose(flipped) if turns % 2 else flipped


def convert_image_dtype(
    image: TensorLike, dtype: DTypeLike, saturate: bool = False, name: Name = None
) -> Tensor:
    """Casts, and scales between an integer dtype's range and [0, 1]."""
    x, target = convert_to_tensor(image), dtypes.as_dtype(dtype)
    narrow = saturate_cast if saturate else cast
    if not target.is_integer:
        return cast(x, target) * (1 / x.dtype.max) if x.dtype.is_integer else cast(x, target)
    if not x.dtype.is_integer:
        return narrow(x * (target.max + 0.5), target)
    if x.dtype.max > target.max:
        return narrow(x // ((x.dtype.max + 1) // (target.max + 1)), target)
    return _ops.Mul(narrow(x, target), (target.max + 1) // (x.dtype.max + 1))


def _in_floats(image: TensorLike, change: Any) -> Tensor:
    x = convert_to_tensor(image)
    floats = (
        x if x.dtype in (dtypes.float16, dtypes.float32) else convert_image_dtype(x, dtypes.float32)
    )
    return convert_image_dtype(change(floats), x.dtype, saturate=True)


def adjust_brightness(image: TensorLike, delta: TensorLike) -> Tensor:
    return _in_floats(image, lambda x: x + cast(delta, x.dtype))


def adjust_contrast(images: TensorLike, contrast_factor: TensorLike) -> Tensor:
    return _in_floats(images, lambda x: _ops.AdjustContrastv2(x, contrast_factor))


def adjust_gamma(image: TensorLike, gamma: TensorLike = 1, gain: TensorLike = 1) -> Tensor:
    if gamma < 0:
        raise ValueError(f"gamma must not be negative, but is {gamma}")
    return _in_floats(image, lambda x: x**gamma * gain)


def rgb_to_grayscale(images: TensorLike, name: Name = None) -> Tensor:
    x = convert_to_tensor(images)
    gray = tensordot(convert_image_dtype(x, dtypes.float32), [[0.2989], [0.5870], [0.1140]], 1)
    return convert_image_dtype(gray, x.dtype)


def grayscale_to_rgb(images: TensorLike, name: Name = None) -> Tensor:
    x = convert_to_tensor(images)
    if x.ndim < 2 or x._dims[-1] != 1:
        raise ValueError(f"a gray image has one channel, but the shape is {x.shape}")
    return concat([x, x, x], -1)


def rgb_to_hsv(images: TensorLike, name: Name = None) -> Tensor:
    return _ops.RGBToHSV(images)


def hsv_to_rgb(images: TensorLike, name: Name = None) -> Tensor:
    return _ops.HSVToRGB(images)


def per_image_standardization(image: TensorLike) -> Tensor:
    x, axes = cast(image, dtypes.float32), [-1, -2, -3]
    least_deviation = _ops.Rsqrt(float(math.prod(x._dims[-3:])))
    return (x - reduce_mean(x, axes, True)) / _ops.Maximum(
        reduce_std(x, axes, True), least_deviation
    )


def non_max_suppression(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size: TensorLike,
    iou_threshold: TensorLike = 0.5,
    score_threshold: TensorLike = -math.inf,
    name: Name = None,
) -> Tensor:
    return _ops.NonMaxSuppressionV3(boxes, scores, max_output_size, iou_threshold, score_threshold)


def non_max_suppression_with_scores(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size: TensorLike,
    iou_threshold: TensorLike = 0.5,
    score_threshold: TensorLike = -math.inf,
    soft_nms_sigma: TensorLike = 0.0,
    name: Name = None,
) -> tuple[Tensor, Tensor]:
    indices, new_scores, _ = _ops.find("NonMaxSuppressionV5")(
        boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma
    )
    return indices, new_scores


def combined_non_max_suppression(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size_per_class: TensorLike,
    max_total_size: TensorLike,
    iou_threshold: TensorLike = 0.5,
    score_threshold: TensorLike = -math.inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: Name = None,
) -> Any:
    return _ops.find("CombinedNonMaxSuppression")(
        boxes,
        scores,
        max_output_size_per_class,
        max_total_size,
        iou_threshold,
        score_threshold,
        pad_per_class,
        clip_boxes,
    )


__all__ = [
    "ResizeMethod",
    "adjust_brightness",
    "adjust_contrast",
    "adjust_gamma",
    "central_crop",
    "combined_non_max_suppression",
    "convert_image_dtype",
    "crop_and_resize",
    "crop_to_bounding_box",
    "decode_bmp",
    "decode_gif",
    "decode_image",
    "decode_jpeg",
    "decode_png",
    "encode_png",
    "extract_patches",
    "flip_left_right",
    "flip_up_down",
    "grayscale_to_rgb",
    "hsv_to_rgb",
    "is_jpeg",
    "non_max_suppression",
    "non_max_suppression_with_scores",
    "pad_to_bounding_box",
    "per_image_standardization",
    "resize",
    "resize_with_crop_or_pad",
    "resize_with_pad",
    "rgb_to_grayscale",
    "rgb_to_hsv",
    "rot90",
    "transpose",
]

if not TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
