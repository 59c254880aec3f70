"""Turns the arguments that describe a sliding window into an op's attributes."""

from __future__ import annotations

from typing import Any

from tailrace._array_ops import (
    int_list,
)
from tailrace._tensor import TensorLike


def is_channels_first(data_format: str | None) -> bool:
    return data_format is not None and data_format.startswith("NC")


def format_name(data_format: str | None, spatial: int) -> str:
    axes = "DHW" if spatial == 3 else "HW"
    return f"NC{axes}" if is_channels_first(data_format) else f"N{axes}C"


def per_axis(values: TensorLike, spatial: int, data_format: str | None) -> list[int]:
    """One number for every axis, from one for all or for each of the spatial axes."""
    numbers = [1] if values is None else int_list(values)
    if len(numbers) == spatial + 2:
        return numbers
    if len(numbers) not in (1, spatial):
        raise ValueError(f"expected 1, {spatial} or {spatial + 2} numbers, not {numbers}")
    numbers *= spatial // len(numbers)
    return [1, 1, *numbers] if is_channels_first(data_format) else [1, *numbers, 1]


def padding_attrs(padding: Any) -> dict[str, Any]:
    if isinstance(padding, str):
        return {"padding": padding}
    return {"padding": "EXPLICIT", "explicit_paddings": int_list(padding)}


def height_axis(data_format: str | None) -> int:
    """Where a sequence gets an axis, to be an image one pixel high."""
    return -2 if is_channels_first(data_format) else -3


def with_height(values: TensorLike, data_format: str | None) -> list[int]:
    numbers = per_axis(values, 1, data_format)
    numbers.insert(4 + height_axis(data_format), 1)
    return numbers
