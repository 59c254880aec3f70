"""unittest's TestCase, with TensorFlow's assertions on tensors and arrays."""

import atexit
import functools
import os
import random
import re
import shutil
import tempfile
import unittest
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tailrace as tf

_SEED = 87654321
_MAX_SHOWN = 5

# Hides this module's frames in unittest's tracebacks.
__unittest = True


@functools.cache
def get_temp_dir() -> str:
    """A folder for this process's tests, which is removed at exit."""
    folder, owner = tempfile.mkdtemp(prefix="tailrace-test-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    return folder


def _evaluate(value: Any) -> Any:
    if isinstance(value, tf.Tensor | tf.Variable):
        return value.numpy()
    if isinstance(value, Mapping):
        return {key: _evaluate(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))([_evaluate(item) for item in value])
    return value


def _array(value: Any) -> NDArray[Any]:
    """Text becomes bytes, as it does in a tensor."""
    value = _evaluate(value)
    array = np.asarray(value)
    if array.dtype.kind in "USO":
        array = np.array(value, dtype=object)
        array.flat[:] = [item.encode() if isinstance(item, str) else item for item in array.flat]
    elif array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    return array


def _mismatch(is_good: Any, *arrays: NDArray[Any]) -> str | None:
    places = np.argwhere(~np.asarray(is_good, dtype=bool))
    if not len(places):
        return None
    lines = [f"{len(places)} of {arrays[0].size} elements"]
    for place in places[:_MAX_SHOWN]:
        values = " and ".join(str(array[tuple(place)]) for array in arrays)
        lines.append(f"  at {place.tolist()}: {values}")
    return "\n".join(lines)


def _difference(a: Any, b: Any, agree: Callable[[Any, Any], Any], path: str = "") -> str | None:
    """Says where two arrays, or two nests of them, first disagree."""
    where = f" at {path}" if path else ""
    a, b = (x._asdict() if hasattr(x, "_asdict") and type(a) is type(b) else x for x in (a, b))
    if isinstance(a, Mapping) or isinstance(b, Mapping):
        if not (isinstance(a, Mapping) and isinstance(b, Mapping) and a.keys() == b.keys()):
            return f"the keys differ{where}: {a!r} and {b!r}"
        keys: Iterable[Any] = a
    elif _is_irregular(a) or _is_irregular(b):
        if not (isinstance(a, Sized) and isinstance(b, Sized) and len(a) == len(b)):
            return f"the lengths differ{where}: {a!r} and {b!r}"
        keys = range(len(a))
    else:
        x, y = _array(a), _array(b)
        if x.shape != y.shape:
            return f"the shapes differ{where}: {x.shape} and {y.shape}"
        found = _mismatch(agree(x, y), x, y)
        return found and f"the values differ{where} in {found}"
    left: Any = a
    right: Any = b
    found_in = (_difference(left[key], right[key], agree, f"{path}[{key!r}]") for key in keys)
    return next(filter(None, found_in), None)


def _is_irregular(value: Any) -> bool:
    """Whether it is a list that no array can hold."""
    if not isinstance(value, list | tuple):
        return False
    try:
        array = _array(value)
    except ValueError:
        return True
    return array.dtype == object and any(isinstance(item, Mapping) for item in array.flat)


def _equal(a: NDArray[Any], b: NDArray[Any]) -> Any:
    return (a == b) | ((a != a) & (b != b))


def _close(rtol: float, atol: float) -> Callable[[Any, Any], Any]:
    return lambda a, b: (
        _equal(a, b) if object in (a.dtype, b.dtype) else np.isclose(a, b, rtol, atol, True)
    )


class _RaisesMatching:
    def __init__(self, kind: type[BaseException], expected: str | Callable[[Any], Any]) -> None:
        self._kind, self._expected = kind, expected

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None:
            raise AssertionError(f"{self._kind.__name__} was not raised")
        if not isinstance(error, Exception):
            return False
        expected = self._expected
        if isinstance(error, self._kind) and (
            expected(error) if callable(expected) else re.search(expected, str(error))
        ):
            return True
        raise AssertionError(f"expected {self._kind.__name__} matching {expected!r}, got {error!r}")


class TestCase(unittest.TestCase):
    """Its assertions take tensors, variables, arrays and lists alike. NaN equals NaN in them."""

    _temp_dir: str | None = None

    def setUp(self) -> None:
        """Seeds Python's and NumPy's random numbers."""
        super().setUp()
        random.seed(_SEED)
        np.random.seed(_SEED)

    def get_temp_dir(self) -> str:
        """A folder that no other test uses."""
        if self._temp_dir is None:
            self._temp_dir = tempfile.mkdtemp(dir=get_temp_dir())
        return self._temp_dir

    def evaluate(self, tensors: Any) -> Any:
        """Replaces each tensor and variable in a nest by its NumPy value."""
        return _evaluate(tensors() if callable(tensors) else tensors)

    def _refuse(self, complaint: str | None, msg: object = None) -> None:
        if complaint:
            self.fail(f"{complaint}\n{msg}" if msg else complaint)

    def assertAllEqual(self, a: Any, b: Any, msg: object = None) -> None:
        self._refuse(_difference(a, b, _equal), msg)

    def assertNotAllEqual(self, a: Any, b: Any, msg: object = None) -> None:
        self._refuse(None if _difference(a, b, _equal) else "all the values are equal", msg)

    def assertAllClose(
        self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: object = None
    ) -> None:
        found = _difference(a, b, _close(rtol, atol))
        self._refuse(found and f"with rtol={rtol} and atol={atol}, {found}", msg)

    def assertNotAllClose(
        self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: object = None
    ) -> None:
        found = _difference(a, b, _close(rtol, atol))
        self._refuse(None if found else "all the values are close", msg)

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-6,
        atol: float = 1e-6,
        float_rtol: float = 1e-6,
        float_atol: float = 1e-6,
        half_rtol: float = 1e-3,
        half_atol: float = 1e-3,
        bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2,
        msg: object = None,
    ) -> None:
        """Takes the loosest of the tolerances that the two dtypes call for."""
        by_dtype = {
            "float32": (float_rtol, float_atol),
            "complex64": (float_rtol, float_atol),
            "float16": (half_rtol, half_atol),
            "bfloat16": (bfloat16_rtol, bfloat16_atol),
        }
        for value in (a, b):
            relative, absolute = by_dtype.get(np.asarray(_evaluate(value)).dtype.name, (0, 0))
            rtol, atol = max(rtol, relative), max(atol, absolute)
        self.assertAllClose(a, b, rtol, atol, msg)

    def assertNear(self, f1: Any, f2: Any, err: float, msg: object = None) -> None:
        x, y = _array(f1).item(), _array(f2).item()
        self._refuse(None if x == y or abs(x - y) <= err else f"{x} is not {y} +/- {err}", msg)

    def assertArrayNear(self, farray1: Any, farray2: Any, err: float, msg: object = None) -> None:
        self.assertEqual(len(farray1), len(farray2), msg)
        for x, y in zip(farray1, farray2, strict=True):
            self.assertNear(x, y, err, msg)

    def assertNDArrayNear(
        self, ndarray1: Any, ndarray2: Any, err: float, msg: object = None
    ) -> None:
        distance = np.linalg.norm(_array(ndarray1) - _array(ndarray2))
        self._refuse(None if distance < err else f"they are {distance} apart, not under {err}", msg)

    def _assert_each(self, a: Any, holds: Callable[[Any], Any], what: str) -> None:
        values = _array(a)
        found = _mismatch(holds(values), values)
        self._refuse(found and f"not {what}: {found}")

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        self._assert_each(a, lambda x: x > _array(comparison_target), f"> {comparison_target}")

    def assertAllGreaterEqual(self, a: Any, comparison_target: Any) -> None:
        self._assert_each(a, lambda x: x >= _array(comparison_target), f">= {comparison_target}")

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        self._assert_each(a, lambda x: x < _array(comparison_target), f"< {comparison_target}")

    def assertAllLessEqual(self, a: Any, comparison_target: Any) -> None:
        self._assert_each(a, lambda x: x <= _array(comparison_target), f"<= {comparison_target}")

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: Any,
        upper_bound: Any,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        above = self.assertAllGreater if open_lower_bound else self.assertAllGreaterEqual
        below = self.assertAllLess if open_upper_bound else self.assertAllLessEqual
        above(target, lower_bound)
        below(target, upper_bound)

    def assertAllInSet(self, target: Any, expected_set: Iterable[Any]) -> None:
        allowed = list(expected_set)
        self._assert_each(target, lambda x: np.isin(x, _array(allowed)), f"in {allowed}")

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        self.assertEqual(
            tf.as_dtype(np.asarray(_evaluate(target)).dtype), tf.as_dtype(expected_dtype)
        )

    def assertShapeEqual(self, input_a: Any, input_b: Any, msg: object = None) -> None:
        self.assertEqual(_array(input_a).shape, _array(input_b).shape, msg)

    def assertLen(self, container: Sized, expected_len: int, msg: object = None) -> None:
        self.assertEqual(len(container), expected_len, msg)

    def assertEmpty(self, container: Sized, msg: object = None) -> None:
        self.assertLen(container, 0, msg)

    def assertNotEmpty(self, container: Sized, msg: object = None) -> None:
        self._refuse(None if len(container) else f"{container!r} is empty", msg)

    def assertStartsWith(self, actual: str, expected_start: str, msg: object = None) -> None:
        self.assertEqual(actual[: len(expected_start)], expected_start, msg)

    def assertRaisesWithPredicateMatch(
        self,
        exception_type: type[BaseException],
        expected_err_re_or_predicate: str | Callable[[Any], Any],
    ) -> _RaisesMatching:
        """The block must raise an error whose message has the pattern, or that passes the test."""
        return _RaisesMatching(exception_type, expected_err_re_or_predicate)

    def assertRaisesOpError(
        self, expected_err_re_or_predicate: str | Callable[[Any], Any]
    ) -> _RaisesMatching:
        return _RaisesMatching(tf.errors.OpError, expected_err_re_or_predicate)
