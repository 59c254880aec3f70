"""Tailrace: TensorFlow's eager API and SavedModels on a small, fast runtime.

import tailrace as tf
"""

# ruff: noqa: I001
from typing import TYPE_CHECKING as _TYPE_CHECKING

import numpy as _np

from tailrace import (
    _conversion,
    _core,
    _namespace,
    dtypes as dtypes,
    errors as errors,
    linalg as linalg,
    raw_ops as raw_ops,
    strings as strings,
    version as version,
)
from tailrace._array_ops import *  # noqa: F403
from tailrace._assertions import (
    Assert as Assert,
    assert_equal as assert_equal,
    assert_greater as assert_greater,
    assert_less as assert_less,
    assert_rank as assert_rank,
)
from tailrace._indexing import *  # noqa: F403
from tailrace._eager import *  # noqa: F403
from tailrace._elementwise import (
    abs as abs,
    acos as acos,
    acosh as acosh,
    add as add,
    add_n as add_n,
    asin as asin,
    asinh as asinh,
    atan as atan,
    atan2 as atan2,
    atanh as atanh,
    complex as complex,
    cos as cos,
    cosh as cosh,
    divide as divide,
    equal as equal,
    exp as exp,
    floor as floor,
    greater as greater,
    greater_equal as greater_equal,
    less as less,
    less_equal as less_equal,
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
    maximum as maximum,
    minimum as minimum,
    multiply as multiply,
    negative as negative,
    not_equal as not_equal,
    pow as pow,
    realdiv as realdiv,
    round as round,
    scalar_mul as scalar_mul,
    sigmoid as sigmoid,
    sign as sign,
    sin as sin,
    sinh as sinh,
    sqrt as sqrt,
    square as square,
    subtract as subtract,
    tan as tan,
    tanh as tanh,
    truediv as truediv,
    truncatediv as truncatediv,
    truncatemod as truncatemod,
)
from tailrace._reductions import (
    argmax as argmax,
    argmin as argmin,
    cumsum as cumsum,
    reduce_all as reduce_all,
    reduce_any as reduce_any,
    reduce_logsumexp as reduce_logsumexp,
    reduce_max as reduce_max,
    reduce_mean as reduce_mean,
    reduce_min as reduce_min,
    reduce_prod as reduce_prod,
    reduce_sum as reduce_sum,
)
from tailrace._shape import TensorShape as TensorShape, TensorSpec as TensorSpec
from tailrace._tensor import (
    Tensor as Tensor,
    constant as constant,
    convert_to_tensor as convert_to_tensor,
    is_tensor as is_tensor,
)
from tailrace._variable import Variable as Variable
from tailrace.dtypes import *  # noqa: F403
from tailrace.linalg import (
    einsum as einsum,
    eye as eye,
    matmul as matmul,
    norm as norm,
    tensordot as tensordot,
)
from tailrace.strings import as_string as as_string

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
    "bitwise": ".bitwise",
    "compat": ".compat",
    "config": ".config",
    "debugging": ".debugging",
    "experimental": ".experimental",
    "image": ".image",
    "io": ".io",
    "load_op_library": "._op_library:load_op_library",
    "math": ".math",
    "nn": ".nn",
    "profiler": ".profiler",
    "random": ".random",
    "saved_model": ".saved_model",
    "signal": ".signal",
    "test": ".test",
}

if _TYPE_CHECKING:
    from tailrace import (
        bitwise as bitwise,
        compat as compat,
        config as config,
        debugging as debugging,
        experimental as experimental,
        image as image,
        io as io,
        math as math,
        nn as nn,
        profiler as profiler,
        random as random,
        saved_model as saved_model,
        signal as signal,
    )
    from tailrace import test as test
    from tailrace._op_library import load_op_library as load_op_library
else:
    __getattr__ = _namespace.module_getattr(__name__, _LAZY)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
