"""What TensorFlow keeps under `experimental`."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from tailrace import _namespace
from tailrace.experimental import dlpack as dlpack

if not _TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
