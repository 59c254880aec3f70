"""Files, and the formats in which tensors, images and records are stored."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tailrace import _namespace, _ops, dtypes
from tailrace._array_ops import int_list
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike


def _path(filename: Any) -> Any:
    return os.fsencode(filename) if isinstance(filename, str | os.PathLike) else filename


def read_file(filename: TensorLike, name: Name = None) -> Tensor:
    return _ops.ReadFile(_path(filename))


def write_file(filename: TensorLike, contents: TensorLike, name: Name = None) -> None:
    _ops.WriteFile(_path(filename), contents)


def serialize_tensor(tensor: TensorLike, name: Name = None) -> Tensor:
    return _ops.SerializeTensor(tensor)


def parse_tensor(serialized: TensorLike, out_type: DTypeLike, name: Name = None) -> Tensor:
    return _ops.ParseTensor(serialized, out_type)


def encode_base64(input: TensorLike, pad: bool = False, name: Name = None) -> Tensor:
    return _ops.EncodeBase64(input, pad)


def decode_base64(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.DecodeBase64(input)


def decode_raw(
    input_bytes: TensorLike,
    out_type: DTypeLike,
    little_endian: bool = True,
    fixed_length: TensorLike = None,
    name: Name = None,
) -> Tensor:
    if fixed_length is None:
        return _ops.DecodeRaw(input_bytes, out_type, little_endian)
    return _ops.DecodePaddedRaw(input_bytes, fixed_length, out_type, little_endian)


def decode_csv(
    records: TensorLike,
    record_defaults: Sequence[TensorLike],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
    name: Name = None,
) -> list[Tensor]:
    defaults = [
        convert_to_tensor([], x) if isinstance(x, dtypes.DType) else x for x in record_defaults
    ]
    return list(
        _ops.find("DecodeCSV")(
            records, defaults, field_delim, use_quote_delim, na_value, select_cols
        )
    )


def decode_image(
    contents: TensorLike,
    channels: int | None = None,
    dtype: DTypeLike = dtypes.uint8,
    name: Name = None,
    expand_animations: bool = True,
) -> Tensor:
    return _ops.DecodeImage(contents, channels, dtype, expand_animations)


def decode_jpeg(
    contents: TensorLike,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: Name = None,
) -> Tensor:
    return _ops.DecodeJpeg(
        contents,
        channels,
        ratio,
        fancy_upscaling,
        try_recover_truncated,
        acceptable_fraction,
        dct_method,
    )


def decode_png(
    contents: TensorLike, channels: int = 0, dtype: DTypeLike = dtypes.uint8, name: Name = None
) -> Tensor:
    return _ops.DecodePng(contents, channels, dtype)


def decode_bmp(contents: TensorLike, channels: int = 0, name: Name = None) -> Tensor:
    return _ops.DecodeBmp(contents, channels)


def decode_gif(contents: TensorLike, name: Name = None) -> Tensor:
    return _ops.DecodeGif(contents)


def encode_png(image: TensorLike, compression: int = -1, name: Name = None) -> Tensor:
    return _ops.EncodePng(image, compression)


def is_jpeg(contents: TensorLike, name: Name = None) -> Tensor:
    return _ops.Substr(contents, 0, 3) == b"\xff\xd8\xff"


class FixedLenFeature(NamedTuple):
    """A feature that has the same shape in every Example."""

    shape: Any
    dtype: DTypeLike
    default_value: TensorLike = None


def parse_example(
    serialized: TensorLike,
    features: Mapping[str, FixedLenFeature],
    example_names: TensorLike = None,
    name: Name = None,
) -> dict[str, Tensor]:
    """Parses dense features. raw_ops.ParseExampleV2 takes sparse and ragged ones too."""
    if not features:
        raise ValueError("there must be at least one feature")
    keys = sorted(features)
    shapes = [int_list(features[key].shape) for key in keys]
    defaults = [
        convert_to_tensor([], dtype)
        if value is None
        else _ops.Reshape(convert_to_tensor(value, dtype), shape)
        for (_, dtype, value), shape in zip(map(features.__getitem__, keys), shapes, strict=True)
    ]
    names = [] if example_names is None else example_names
    parsed = _ops.find("ParseExampleV2")(
        serialized, names, [], keys, [], defaults, 0, [], [], [], shapes
    )
    return dict(zip(keys, parsed.dense_values, strict=True))


def parse_single_example(
    serialized: TensorLike,
    features: Mapping[str, FixedLenFeature],
    example_names: TensorLike = None,
    name: Name = None,
) -> dict[str, Tensor]:
    return parse_example(_ops.Reshape(serialized, ()), features, example_names)


__all__ = [
    "FixedLenFeature",
    "decode_base64",
    "decode_bmp",
    "decode_csv",
    "decode_gif",
    "decode_image",
    "decode_jpeg",
    "decode_png",
    "decode_raw",
    "encode_base64",
    "encode_png",
    "is_jpeg",
    "parse_example",
    "parse_single_example",
    "parse_tensor",
    "read_file",
    "serialize_tensor",
    "write_file",
]

if not TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
