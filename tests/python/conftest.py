"""The tests that have no `no_leaks` marker get both checks too."""

import gc
import types

import pytest

from tailrace.test._cycles import describe_cycles, find_cycles
from tailrace.test._leaks import GarbageCheck, TensorCheck, checked


def module_of(value):
    if isinstance(value, types.FrameType):
        return value.f_globals.get("__name__", "")
    is_definition = isinstance(value, type | types.FunctionType)
    return (value if is_definition else type(value)).__module__ or ""


class OwnGarbageCheck(GarbageCheck):
    """Overlooks cycles that run through others' code, such as pytest's and Hypothesis's."""

    def _inspect(self):
        gc.collect()
        ours = [
            value
            for cycle in find_cycles(gc.garbage[:])
            if all(module_of(v).partition(".")[0] in ("builtins", "tailrace") for v in cycle)
            for value in cycle
        ]
        return describe_cycles(ours) if ours else None


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item):
    test = item.obj
    if not item.get_closest_marker("no_leaks"):
        item.obj = checked(checked(test, OwnGarbageCheck), TensorCheck)
    yield
    item.obj = test
