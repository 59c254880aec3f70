"""Tailrace: TensorFlow's eager API and SavedModels on a small, fast runtime.

import tailrace as tf
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

import numpy as _np

from tailrace import _conversion, _core, _namespace
from tailrace import dtypes as dtypes
from tailrace import errors as errors
from tailrace import raw_ops as raw_ops
from tailrace import version as version
from tailrace._shape import TensorShape as TensorShape
from tailrace._shape import TensorSpec as TensorSpec
from tailrace._tensor import Tensor as Tensor
from tailrace._tensor import constant as constant
from tailrace._tensor import convert_to_tensor as convert_to_tensor
from tailrace._tensor import is_tensor as is_tensor
from tailrace._variable import Variable as Variable
from tailrace.dtypes import *  # noqa: F403

_core.register_parts(
    Tensor,
    dtypes.DType,
    _np.ndarray,
    TensorShape,
    dtypes._BY_CODE,
    dtypes.as_dtype,
    _conversion.convert_other,
    errors._from_code,
)

__version__ = version.VERSION
newaxis = None

# Loaded on first use. Each also has a line below, for type checkers.
_LAZY: dict[str, str] = {
    "debugging": ".debugging",
    "saved_model": ".saved_model",
    "test": ".test",
}

if _TYPE_CHECKING:
    from tailrace import debugging as debugging
    from tailrace import saved_model as saved_model
    from tailrace import test as test
else:
    __getattr__ = _namespace.module_getattr(__name__, _LAZY)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
