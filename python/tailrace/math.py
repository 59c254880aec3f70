"""Mathematical functions and reductions."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from tailrace import _namespace
from tailrace._elementwise import *  # noqa: F403
from tailrace._reductions import *  # noqa: F403
from tailrace.nn import log_softmax as log_softmax
from tailrace.nn import softmax as softmax

if not _TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
