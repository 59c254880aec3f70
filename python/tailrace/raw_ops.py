"""Every op of the runtime, with TensorFlow's names. They take only keyword arguments."""

from collections.abc import Callable as _Callable
from typing import Any as _Any

from tailrace import _core, _ops


def _load(name: str) -> _Callable[..., _Any]:
    op = globals()[name] = _ops.find(name, keywords_only=True)
    return op


__getattr__: _Callable[[str], _Callable[..., _Any]] = _load


def __dir__() -> list[str]:
    return _core.op_names()
