"""Dumps in the format of TensorFlow Debugger V2."""

import os as _os
import re as _re
from collections.abc import Callable as _Callable
from collections.abc import Sequence as _Sequence
from typing import Any as _Any

from tailrace import _core
from tailrace import dtypes as _dtypes
from tailrace import errors as _errors

__all__ = ["disable_dump_debug_info", "enable_dump_debug_info"]

# By the number that TensorFlow gives each.
_MODES = (
    *("UNSPECIFIED", "NO_TENSOR", "CURT_HEALTH", "CONCISE_HEALTH", "FULL_HEALTH", "SHAPE"),
    *("FULL_NUMERICS", "FULL_TENSOR", "REDUCE_INF_NAN_THREE_SLOTS"),
)
_DTypeFilter = _Sequence[_Any] | _Callable[[_dtypes.DType], bool] | None


class _DebugEventsWriter:
    """Controls the dump that is in progress."""

    def __init__(self, dump_root: str) -> None:
        self.dump_root = dump_root

    def FlushNonExecutionFiles(self) -> None:  # noqa: N802
        _core.flush_dump(False)

    def FlushExecutionFiles(self) -> None:  # noqa: N802
        """Also writes the records that executions and traces refer to."""
        _core.flush_dump(True)

    def Close(self) -> None:  # noqa: N802
        _core.disable_dump()


def _chosen_dtypes(choice: _DTypeFilter) -> list[_dtypes.DType] | None:
    if callable(choice):
        return [dtype for dtype in _dtypes._BY_CODE.values() if choice(dtype)]
    if choice is not None and not isinstance(choice, list | tuple):
        raise ValueError(
            "If specified, tensor_dtypes is expected to be a list, a tuple, or a callable that "
            f"takes a DType argument and returns a boolean, but received {choice!r}"
        )
    return [_dtypes.as_dtype(dtype) for dtype in choice] if choice else None


def _for_re2(op_regex: str | _re.Pattern[str] | None) -> str:
    """The runtime's patterns cannot look ahead or back, so such a one is spelled out."""
    if not op_regex:
        return ""
    pattern = _re.compile(op_regex)
    if pattern.flags == _re.UNICODE and not _re.search(r"\(\?[^:]|\\[1-9Z]", pattern.pattern):
        return pattern.pattern
    return f"(?:{'|'.join(filter(pattern.match, _core.op_names()))})$"


def enable_dump_debug_info(
    dump_root: str | _os.PathLike[str],
    tensor_debug_mode: str | int = "NO_TENSOR",
    circular_buffer_size: int = 1000,
    op_regex: str | _re.Pattern[str] | None = None,
    tensor_dtypes: _DTypeFilter = None,
    *,
    tfdbg_run_id: str | None = None,
) -> _DebugEventsWriter:
    """Records every op that any thread runs, in the folder `dump_root`.

    The mode is NO_TENSOR, CURT_HEALTH, CONCISE_HEALTH, FULL_HEALTH, SHAPE or FULL_TENSOR. Between
    flushes only the latest `circular_buffer_size` executions and traces are kept, unless it is 0 or
    less; the first Inf and the first NaN always are. A tensor is recorded if `op_regex` matches the
    start of its op's type, and its dtype passes `tensor_dtypes`, a list or a predicate.
    """
    if not dump_root:
        raise ValueError("Empty or None dump root")
    if isinstance(tensor_debug_mode, int) and 0 <= tensor_debug_mode < len(_MODES):
        tensor_debug_mode = _MODES[tensor_debug_mode]
    if tensor_debug_mode not in _MODES:
        raise ValueError(
            f"Invalid value in tensor_debug_mode ({tensor_debug_mode!r}). "
            f"Valid options are: {list(_MODES[1:])}"
        )
    try:
        _core.enable_dump(
            _os.fsencode(_os.path.abspath(dump_root)),
            str(tensor_debug_mode),
            circular_buffer_size,
            _for_re2(op_regex),
            _chosen_dtypes(tensor_dtypes),
            tfdbg_run_id or "",
        )
    except _errors.InvalidArgumentError as error:
        raise ValueError(error.message) from None
    except _errors.UnimplementedError as error:
        raise NotImplementedError(error.message) from None
    return _DebugEventsWriter(_os.fspath(dump_root))


def disable_dump_debug_info() -> None:
    """Flushes and ends the dump. Safe to call at any time."""
    _core.disable_dump()
