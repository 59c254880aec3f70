"""Assertions, numerics checks and dumps."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from tailrace import _namespace
from tailrace._assertions import *  # noqa: F403

_LAZY: dict[str, str] = {
    "BaseMonitor": "._data_reader:BaseMonitor",
    "DebugDataReader": "._data_reader:DebugDataReader",
    "DebugEventsReader": "._events_reader:DebugEventsReader",
    "InfNanMonitor": "._data_reader:InfNanMonitor",
    "disable_check_numerics": "._check_numerics:disable_check_numerics",
    "enable_check_numerics": "._check_numerics:enable_check_numerics",
    "experimental": ".experimental",
}

if _TYPE_CHECKING:
    from tailrace.debugging import experimental as experimental
    from tailrace.debugging._check_numerics import disable_check_numerics as disable_check_numerics
    from tailrace.debugging._check_numerics import enable_check_numerics as enable_check_numerics
    from tailrace.debugging._data_reader import BaseMonitor as BaseMonitor
    from tailrace.debugging._data_reader import DebugDataReader as DebugDataReader
    from tailrace.debugging._data_reader import InfNanMonitor as InfNanMonitor
    from tailrace.debugging._events_reader import DebugEventsReader as DebugEventsReader
else:
    __getattr__ = _namespace.module_getattr(__name__, _LAZY)
