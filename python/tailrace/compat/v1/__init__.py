"""The few TensorFlow 1 names that Tailrace has."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from tailrace import _namespace
from tailrace._op_library import load_op_library as load_op_library
from tailrace.compat.v1 import resource_loader as resource_loader

if not _TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
