"""The ops, for the package's own use: unlike raw_ops, they take positional arguments too.

Attributes are typed as giving one tensor; `find` suits ops that give several.
"""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING  # There is an op named Any.
from typing import Any as _Any

from tailrace import _core

if TYPE_CHECKING:
    from tailrace._tensor import Tensor


def _result_maker(op_name: str, outputs: list[str]) -> object:
    make_type: _Any = collections.namedtuple  # Type checkers cannot follow computed fields.
    return make_type(op_name.replace(">", "_"), outputs, rename=True)._make


@functools.cache
def find(name: str, keywords_only: bool = False) -> Callable[..., _Any]:
    op = _core.find_op(name, keywords_only, _result_maker)
    if op is None:
        raise AttributeError(f"Tailrace has no op {name!r}; dir(tailrace.raw_ops) lists its ops")
    return op


def _load(name: str) -> Callable[..., Tensor]:
    op = globals()[name] = find(name)
    return op


# mypy cannot resolve a module's `def __getattr__` within an import cycle.
__getattr__: Callable[[str], Callable[..., Tensor]] = _load
