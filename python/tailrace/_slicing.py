"""Python's subscripts as the arguments of StridedSlice."""

import operator
from typing import Any

from tailrace import _core, dtypes

_INT64_MAX = 2**63 - 1


def _as_index(value: Any) -> int:
    try:
        if not isinstance(value, bool):
            return max(-_INT64_MAX, min(operator.index(value), _INT64_MAX - 1))
    except TypeError:
        pass
    raise TypeError(
        "an index must be an integer, a slice, an ellipsis, None or a scalar integer tensor, "
        f"not {value!r}; gather and gather_nd select by lists of indices"
    )


def slice_arguments(key: Any) -> tuple[tuple[Any, ...], tuple[int, ...]]:
    """Gives (begin, end, strides), and the five masks in the op's order."""
    begin, end, strides = [], [], []
    begin_mask = end_mask = ellipsis_mask = new_axis_mask = shrink_mask = 0
    for position, item in enumerate(key if isinstance(key, tuple | list) else (key,)):
        bit = 1 << position
        start, stop, step = 0, 0, 1
        if isinstance(item, slice):
            if item.start is None:
                begin_mask |= bit
            else:
                start = _as_index(item.start)
            if item.stop is None:
                end_mask |= bit
            else:
                stop = _as_index(item.stop)
            if item.step is not None:
                step = _as_index(item.step)
        elif item is Ellipsis:
            ellipsis_mask |= bit
        elif item is None:
            new_axis_mask |= bit
        else:
            start = _as_index(item)
            stop = start + 1
            shrink_mask |= bit
        begin.append(start)
        end.append(stop)
        strides.append(step)
    # A tensor among the three gives the others its dtype.
    bounds = (_core.convert(begin, dtypes.int64, True), end, strides)
    return bounds, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_mask)
