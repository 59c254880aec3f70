"""Reads the nests of specs and constants that describe a saved function's inputs and outputs."""

import collections
import functools
import struct
from collections.abc import Iterator
from typing import Any

from tailrace import _ops, dtypes, errors
from tailrace._shape import TensorShape, TensorSpec

_COMPOSITE_KINDS = {1: "SparseTensor", 2: "IndexedSlices", 3: "RaggedTensor", 9: "Variable"}


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] > 127:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


class Message:
    """A protobuf message, by field number."""

    def __init__(self, data: bytes) -> None:
        self.fields: dict[int, list[Any]] = {}
        at = 0
        try:
            while at < len(data):
                tag, at = _varint(data, at)
                wire_type = tag & 7
                value: Any
                value, at = _varint(data, at) if wire_type in (0, 2) else (_WIDTHS[wire_type], at)
                if wire_type:
                    value, at = data[at : at + value], at + value
                self.fields.setdefault(tag >> 3, []).append(value)
        except LookupError:
            at = -1
        if at != len(data):
            raise errors.DataLossError(None, None, "the model's object graph is damaged")

    def number(self, field: int) -> int:
        value: int = self.fields.get(field, [0])[-1]
        return value - (value >> 63 << 64)

    def texts(self, field: int) -> list[str]:
        return [text.decode(errors="backslashreplace") for text in self.fields.get(field, [])]

    def text(self, field: int) -> str:
        return ["", *self.texts(field)][-1]

    def messages(self, field: int) -> list["Message"]:
        return [Message(data) for data in self.fields.get(field, [])]

    def message(self, field: int) -> "Message":
        return Message(b"".join(self.fields.get(field, [])))


_WIDTHS = {1: 8, 5: 4}


class CompositeSpec:
    """Stands for a value of several tensors, such as a sparse or ragged one."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def __repr__(self) -> str:
        return f"{self.kind}Spec(...)"


def decode_shape(shape: Message) -> TensorShape:
    sizes = [dim.number(1) for dim in shape.messages(2)]
    return TensorShape(None if shape.number(3) else [None if n < 0 else n for n in sizes])


def decode_pairs(message: Message, field: int) -> dict[str, Any]:
    return {pair.text(1): decode(pair.message(2)) for pair in message.messages(field)}


# A class is a reference cycle, so each is made once and kept.
@functools.cache
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name, fields, rename=True)


def decode(value: Message) -> Any:
    """Decodes a StructuredValue."""
    field = next(iter(value.fields), 1)
    match field:
        case 1:
            return None
        case 11:
            return struct.unpack("<d", value.fields[field][-1])[0]
        case 12:
            zigzag = value.fields[field][-1]
            return (zigzag >> 1) ^ -(zigzag & 1)
        case 13:
            return value.text(field)
        case 14:
            return bool(value.number(field))
        case 32:
            return dtypes.as_dtype(value.number(field))
    inner = value.message(field)
    match field:
        case 31:
            return decode_shape(inner)
        case 33 | 35:
            return TensorSpec(
                decode_shape(inner.message(2)), inner.number(3), inner.text(1) or None
            )
        case 51 | 52:
            return (list if field == 51 else tuple)([decode(item) for item in inner.messages(1)])
        case 53:
            return dict(sorted(decode_pairs(inner, 1).items()))
        case 54:
            pairs = decode_pairs(inner, 2)
            return _named_tuple(inner.text(1), tuple(pairs))(*pairs.values())
        case 55 | 56:
            return _ops.ParseTensor(value.fields[field][-1], inner.number(1)).numpy()
    name = inner.text(3).rpartition(".")[2].removesuffix("Spec")
    return CompositeSpec(_COMPOSITE_KINDS.get(inner.number(1), name or "composite"))


def leaves(nest: Any) -> Iterator[Any]:
    if isinstance(nest, dict | list | tuple):
        for item in nest.values() if isinstance(nest, dict) else nest:
            yield from leaves(item)
    else:
        yield nest


def specs_in(nest: Any) -> list[TensorSpec]:
    return [leaf for leaf in leaves(nest) if isinstance(leaf, TensorSpec)]


def composite_in(nest: Any) -> CompositeSpec | None:
    return next((leaf for leaf in leaves(nest) if isinstance(leaf, CompositeSpec)), None)


def fill(nest: Any, values: Iterator[Any], leaf_type: type = TensorSpec) -> Any:
    """A copy of the nest, with the values in place of its leaves of that type."""
    if isinstance(nest, leaf_type):
        return next(values)
    if isinstance(nest, dict):
        return {key: fill(item, values, leaf_type) for key, item in nest.items()}
    if isinstance(nest, list | tuple):
        return getattr(nest, "_make", type(nest))([fill(x, values, leaf_type) for x in nest])
    return nest
