"""Decorators that fail when a call leaves something behind."""

import functools
import gc
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

from tailrace import _core
from tailrace.test._cycles import describe_cycles

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _collect_everything() -> None:
    # Finalisers can make more garbage, and could do so for ever.
    for _ in range(5):
        if not gc.collect():
            break


class GarbageCheck:
    """Makes the collector keep what it finds, for the length of a `with` block."""

    _depth = 0

    def __enter__(self) -> None:
        self._was_enabled, self._flags = gc.isenabled(), gc.get_debug()
        # Inside another check, the earlier garbage is that check's to find.
        if not GarbageCheck._depth:
            gc.set_debug(0)
        _collect_everything()
        self._earlier = gc.garbage[:]
        gc.garbage.clear()
        gc.disable()
        gc.set_debug(gc.DEBUG_SAVEALL)
        GarbageCheck._depth += 1

    def __exit__(self, error_type: object, *_: object) -> None:
        __tracebackhide__ = True
        try:
            complaint = None if error_type else self._inspect()
        finally:
            GarbageCheck._depth -= 1
            found_some = bool(gc.garbage)
            gc.garbage[:] = self._earlier
            if found_some:
                gc.set_debug(0)
                gc.collect()
            gc.set_debug(self._flags)
            (gc.enable if self._was_enabled else gc.disable)()
        if complaint:
            raise AssertionError(complaint)

    def _inspect(self) -> str | None:
        gc.set_debug(gc.DEBUG_SAVEALL)
        gc.collect()
        return describe_cycles(gc.garbage[:]) if gc.garbage else None


class TensorCheck:
    """Records the tensors made in a `with` block."""

    def __enter__(self) -> None:
        self._mark = _core.start_watching_tensors()

    def __exit__(self, error_type: object, *_: object) -> None:
        __tracebackhide__ = True
        try:
            if error_type is None and _core.watched_tensors(self._mark)[0]:
                _collect_everything()
                count, lines = _core.watched_tensors(self._mark)
                if count:
                    raise AssertionError(f"the call left {count} new tensor(s) alive:{lines}")
        finally:
            _core.stop_watching_tensors()


def checked(function: _Function, check: Callable[[], AbstractContextManager[None]]) -> _Function:
    is_generator = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
    if is_generator or inspect.isclass(function) or not callable(function):
        raise TypeError(f"a leak check needs a function whose call does the work, not {function!r}")

    def call(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        with check():
            return function(*args, **kwargs)

    async def call_and_wait(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        with check():
            return await function(*args, **kwargs)

    wrapper = call_and_wait if inspect.iscoroutinefunction(function) else call
    return cast(_Function, functools.wraps(function)(wrapper))


def assert_no_garbage_created(f: _Function) -> _Function:
    """Fails with AssertionError if a call of `f` leaves a reference cycle for Python's collector.

    The message shows each cycle as a path of attributes and keys. Garbage from before the call is
    ignored, and the collector is left as it was found.
    """
    return checked(f, GarbageCheck)


def assert_no_new_tensors(f: _Function) -> _Function:
    """Fails with AssertionError if a tensor or variable made by a call of `f` outlives the call.

    The message gives each one's dtype and shape, and the line that made it. A tensor that `f`
    returns counts too.
    """
    return checked(f, TensorCheck)
