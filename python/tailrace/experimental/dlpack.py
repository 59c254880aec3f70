"""Shares memory with other libraries. Nobody may write to it while a tensor has it."""

from typing import Any

from tailrace import _core
from tailrace._tensor import Tensor


def to_dlpack(tf_tensor: Tensor) -> Any:
    return _core.to_dlpack(tf_tensor)


def from_dlpack(dlcapsule: Any) -> Tensor:
    """Takes a capsule, which can be used once, or an object that has `__dlpack__`."""
    return _core.from_dlpack(
        dlcapsule.__dlpack__() if hasattr(dlcapsule, "__dlpack__") else dlcapsule
    )
