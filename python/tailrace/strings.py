"""Text. Where TensorFlow would give a ragged tensor, only a scalar is taken."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tailrace import _namespace, _ops, dtypes
from tailrace._array_ops import int_list
from tailrace._tensor import Name, Operand, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike


def as_string(
    input: TensorLike,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: Name = None,
) -> Tensor:
    return _ops.AsString(input, precision, scientific, shortest, width, fill)


def to_number(input: TensorLike, out_type: DTypeLike = dtypes.float32, name: Name = None) -> Tensor:
    return _ops.StringToNumber(input, out_type)


def join(inputs: Sequence[TensorLike], separator: str | bytes = "", name: Name = None) -> Tensor:
    return _ops.StringJoin(inputs, separator)


def reduce_join(
    inputs: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    separator: str | bytes = "",
    name: Name = None,
) -> Tensor:
    x = convert_to_tensor(inputs, dtypes.string)
    return _ops.ReduceJoin(
        x, list(range(x.ndim))[::-1] if axis is None else axis, keepdims, separator
    )


def format(
    template: str,
    inputs: TensorLike,
    placeholder: str = "{}",
    summarize: int = 3,
    name: Name = None,
) -> Tensor:
    items = [inputs] if isinstance(inputs, Operand) else list(inputs)
    if template.count(placeholder) != len(items):
        raise ValueError(f"the template {template!r} does not have {len(items)} placeholders")
    return _ops.StringFormat(items, template, placeholder, summarize)


def length(input: TensorLike, unit: str = "BYTE", name: Name = None) -> Tensor:
    return _ops.StringLength(input, unit)


def lower(input: TensorLike, encoding: str = "", name: Name = None) -> Tensor:
    return _ops.StringLower(input, encoding)


def upper(input: TensorLike, encoding: str = "", name: Name = None) -> Tensor:
    return _ops.StringUpper(input, encoding)


def strip(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.StringStrip(input)


def substr(
    input: TensorLike, pos: TensorLike, len: TensorLike, unit: str = "BYTE", name: Name = None
) -> Tensor:
    return _ops.Substr(input, pos, len, unit)


def regex_full_match(input: TensorLike, pattern: TensorLike, name: Name = None) -> Tensor:
    return _ops.RegexFullMatch(input, pattern)


def regex_replace(
    input: TensorLike,
    pattern: TensorLike,
    rewrite: TensorLike,
    replace_global: bool = True,
    name: Name = None,
) -> Tensor:
    return _ops.RegexReplace(input, pattern, rewrite, replace_global)


def to_hash_bucket(input: TensorLike, num_buckets: int, name: Name = None) -> Tensor:
    return _ops.StringToHashBucket(input, num_buckets)


def to_hash_bucket_fast(input: TensorLike, num_buckets: int, name: Name = None) -> Tensor:
    return _ops.StringToHashBucketFast(input, num_buckets)


def to_hash_bucket_strong(
    input: TensorLike, num_buckets: int, key: Sequence[int], name: Name = None
) -> Tensor:
    return _ops.StringToHashBucketStrong(input, num_buckets, key)


def _one_string(input: TensorLike, op_name: str) -> Tensor:
    text = convert_to_tensor(input, dtypes.string)
    if text.ndim != 0:
        raise NotImplementedError(
            f"strings of shape {text.shape} would give a ragged tensor, which Tailrace lacks; "
            f"pass one string at a time, or call raw_ops.{op_name}"
        )
    return text[None]


def split(
    input: TensorLike, sep: TensorLike = None, maxsplit: int = -1, name: Name = None
) -> Tensor:
    text = _one_string(input, "StringSplitV2")
    parts: Tensor = _ops.find("StringSplitV2")(text, "" if sep is None else sep, maxsplit).values
    return parts


def bytes_split(input: TensorLike, name: Name = None) -> Tensor:
    parts: Tensor = _ops.find("StringSplit")(_one_string(input, "StringSplit"), "", False).values
    return parts


def unicode_decode(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: Name = None,
) -> Tensor:
    codes: Tensor = _ops.find("UnicodeDecode")(
        _one_string(input, "UnicodeDecode"),
        input_encoding,
        errors,
        replacement_char,
        replace_control_characters,
    ).char_values
    return codes


def unicode_split(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: Name = None,
) -> Tensor:
    codes = unicode_decode(input, input_encoding, errors, replacement_char)
    return unicode_encode(codes[:, None], input_encoding, errors, replacement_char)


def unicode_encode(
    input: TensorLike,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: Name = None,
) -> Tensor:
    codes = convert_to_tensor(input, dtypes.int32)
    if codes.ndim == 0:
        raise ValueError("the code points must have at least one dimension")
    *dims, width = codes._dims
    splits = _ops.Range(0, math.prod(dims) + 1, 1) * width
    texts = _ops.UnicodeEncode(
        _ops.Reshape(codes, [-1]), splits, output_encoding, errors, replacement_char
    )
    return _ops.Reshape(texts, dims)


def unicode_transcode(
    input: TensorLike,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: Name = None,
) -> Tensor:
    return _ops.UnicodeTranscode(
        input, input_encoding, output_encoding, errors, replacement_char, replace_control_characters
    )


def ngrams(
    data: TensorLike,
    ngram_width: int | Sequence[int],
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: Name = None,
) -> Tensor:
    words = convert_to_tensor(data, dtypes.string)
    if words.ndim == 0:
        raise ValueError("the words must have at least one dimension")
    if pad_values is None and (padding_width is not None or preserve_short_sequences):
        raise ValueError("padding_width and preserve_short_sequences need pad_values")
    pads = pad_values if isinstance(pad_values, list | tuple) else [pad_values or ""] * 2
    pad_width = 0 if pad_values is None else padding_width or -1
    *dims, width = words._dims
    splits = _ops.Range(0, math.prod(dims) + 1, 1) * width
    grams = _ops.find("StringNGrams")(
        _ops.Reshape(words, [-1]),
        splits,
        separator,
        int_list(ngram_width),
        *pads,
        pad_width,
        preserve_short_sequences,
    ).ngrams
    return _ops.Reshape(grams, [*dims, len(grams) // max(math.prod(dims), 1)])


__all__ = [
    "as_string",
    "bytes_split",
    "format",
    "join",
    "length",
    "lower",
    "ngrams",
    "reduce_join",
    "regex_full_match",
    "regex_replace",
    "split",
    "strip",
    "substr",
    "to_hash_bucket",
    "to_hash_bucket_fast",
    "to_hash_bucket_strong",
    "to_number",
    "unicode_decode",
    "unicode_encode",
    "unicode_split",
    "unicode_transcode",
    "upper",
]

if not TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
