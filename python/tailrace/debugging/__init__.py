"""Assertions, numerics checks and dumps."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from tailrace import _namespace
from tailrace._assertions import *  # noqa: F403

_LAZY: dict[str, str] = {
    "disable_check_numerics": "._check_numerics:disable_check_numerics",
    "enable_check_numerics": "._check_numerics:enable_check_numerics",
    "experimental": ".experimental",
}

if _TYPE_CHECKING:
    from tailrace.debugging import experimental as experimental
    from tailrace.debugging._check_numerics import disable_check_numerics as disable_check_numerics
    from tailrace.debugging._check_numerics import enable_check_numerics as enable_check_numerics
else:
    __getattr__ = _namespace.module_getattr(__name__, _LAZY)
