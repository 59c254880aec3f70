"""The `no_leaks` marker. Installing Tailrace registers this plugin with pytest.

It is outside the package, so that a run without the marker does not import Tailrace.
"""

from collections.abc import Iterator

import pytest


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "no_leaks(garbage=True, tensors=True): fail if the test leaves a reference cycle or a new "
        "Tailrace tensor behind",
    )


def _checks(garbage: bool = True, tensors: bool = True) -> tuple[bool, bool]:
    return garbage, tensors


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    marker = item.get_closest_marker("no_leaks")
    if marker is None or not isinstance(item, pytest.Function):
        yield
        return
    from tailrace.test import assert_no_garbage_created, assert_no_new_tensors

    garbage, tensors = _checks(*marker.args, **marker.kwargs)
    test = item.obj
    if garbage:
        item.obj = assert_no_garbage_created(item.obj)
    if tensors:
        item.obj = assert_no_new_tensors(item.obj)
    yield
    item.obj = test
