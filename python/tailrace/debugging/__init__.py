"""Assertions, numerics checks and dumps."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from tailrace import _namespace

_LAZY: dict[str, str] = {}

if not _TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__, _LAZY)
