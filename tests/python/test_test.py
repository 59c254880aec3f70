"""tailrace.test: its assertions, and its leak checks."""

import asyncio
import gc
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import tailrace as tf
from tailrace.test import assert_no_garbage_created, assert_no_new_tensors

# These tests leak on purpose.
pytestmark = pytest.mark.no_leaks(garbage=False, tensors=False)


class Node:
    def __repr__(self):
        raise RuntimeError("no repr")


class Slotted:
    __slots__ = ("link",)


def list_in_itself():
    items = [0]
    items.append(items)


def node_in_its_dict():
    node = Node()
    node.table = {"key": [node]}


def slot_to_itself():
    slotted = Slotted()
    slotted.link = slotted


def recursive_closure():
    def again():
        return again


def kept_exception():
    try:
        raise ValueError
    except ValueError as error:
        kept = error  # noqa: F841


def long_ring():
    first = last = []
    for _ in range(5000):
        last = [last]
    first.append(last)


def complaint(check, function):
    with pytest.raises(AssertionError) as caught:
        check(function)()
    return str(caught.value)


@pytest.mark.parametrize(
    ("function", "path"),
    [
        (list_in_itself, "x[1] is x"),
        (node_in_its_dict, "x.table['key'][0] is x"),
        (slot_to_itself, "x.link is x"),
        (recursive_closure, ".cell_contents"),
        (kept_exception, ".f_locals['kept']"),
        (long_ring, "4971 more steps"),
    ],
)
def test_a_cycle_is_shown_as_a_path(function, path):
    assert path in complaint(assert_no_garbage_created, function)


def test_each_cycle_is_shown_with_where_it_was_made():
    tracemalloc.start()
    message = complaint(assert_no_garbage_created, lambda: (list_in_itself(), slot_to_itself()))
    tracemalloc.stop()
    assert "2 reference cycle(s)" in message
    assert f"made at {__file__}:{slot_to_itself.__code__.co_firstlineno + 1}" in message


def test_earlier_garbage_is_ignored_and_values_pass_through():
    list_in_itself()
    assert assert_no_garbage_created(lambda a, b: [a, b])(1, b=2) == [1, 2]


def test_checks_nest_and_wait_for_coroutines():
    async def leaky():
        await asyncio.sleep(0)
        list_in_itself()

    inner = assert_no_garbage_created(lambda: None)
    assert "x[1]" in complaint(assert_no_garbage_created, lambda: (list_in_itself(), inner()))
    with pytest.raises(AssertionError):
        asyncio.run(assert_no_garbage_created(leaky)())


@pytest.mark.parametrize("enabled", [True, False])
@pytest.mark.parametrize(
    "function", [list_in_itself, lambda: (list_in_itself(), gc.collect(), 1 / 0)]
)
def test_the_collector_is_left_as_it_was(enabled, function):
    (gc.enable if enabled else gc.disable)()
    gc.set_debug(gc.DEBUG_UNCOLLECTABLE)
    gc.garbage.append("earlier")
    try:
        with pytest.raises((AssertionError, ZeroDivisionError)):
            assert_no_garbage_created(function)()
        assert (gc.isenabled(), gc.get_debug()) == (enabled, gc.DEBUG_UNCOLLECTABLE)
        assert gc.garbage == ["earlier"]
    finally:
        gc.enable()
        gc.set_debug(0)
        gc.garbage.clear()


def test_new_tensors_are_named_even_if_older_ones_die():
    kept = [tf.constant(1), tf.constant(2)]

    def swap():
        kept[:] = [tf.constant([[1.0, 2.0]]) + 1, tf.Variable(3, name="total")]

    message = complaint(assert_no_new_tensors, swap)
    assert f"tensor float32[1,2] made at {__file__}:{swap.__code__.co_firstlineno + 1}" in message
    assert "int32 variable 'total'" in message


def test_temporary_tensors_are_no_leak():
    def work():
        cycle = [tf.constant(1.0) * 2]
        cycle.append(cycle)
        return float(cycle[0])

    assert assert_no_new_tensors(work)() == 2


def test_the_marker_and_main(tmp_path):
    (tmp_path / "test_it.py").write_text("""
import pytest, tailrace as tf
kept = []
@pytest.mark.no_leaks
def test_tensor(): kept.append(tf.constant(1))
@pytest.mark.no_leaks(tensors=False)
def test_allowed(): kept.append(tf.constant(1))
class Case(tf.test.TestCase):
    @pytest.mark.no_leaks
    def test_cycle(self):
        x = []; x.append(x)
if __name__ == "__main__": tf.test.main()
""")
    options = dict(cwd=tmp_path, capture_output=True, text=True, timeout=120)
    done = subprocess.run([sys.executable, "-m", "pytest"], **options)
    assert "2 failed, 1 passed" in done.stdout
    assert "Ran 1 test" in subprocess.run([sys.executable, "test_it.py"], **options).stderr


class AssertionsTest(tf.test.TestCase):
    def test_equality(self):
        self.assertAllEqual(tf.constant([1.0, np.nan]), [1, np.nan])
        self.assertAllEqual(tf.constant(["a"]), ["a"])
        self.assertNotAllEqual([1], [[1]])
        with self.assertRaisesRegex(AssertionError, r"1 of 2 elements\n  at \[1\]: 2 and 3"):
            self.assertAllEqual(tf.constant([1, 2]), [1, 3])
        with self.assertRaises(AssertionError):
            self.assertAllEqual(1, 2)

    def test_closeness(self):
        self.assertAllClose({"a": [tf.Variable(1.0), [2, 3]]}, {"a": [1 + 1e-7, [2, 3]]})
        self.assertAllCloseAccordingToType(tf.constant(0.1, tf.float16), 0.1)
        self.assertNotAllClose(1.0, 1.01)
        self.assertNear(tf.constant(1.0), 1.05, 0.1)
        with self.assertRaisesRegex(AssertionError, r"differ at \['a'\]"):
            self.assertAllClose({"a": 1.0}, {"a": 1.1})

    def test_bounds_and_types(self):
        x = tf.constant([1, 2])
        self.assertAllInRange(x, 1, 2)
        self.assertAllInSet(x, {1, 2, 3})
        self.assertDTypeEqual(x, np.int32)
        self.assertShapeEqual(np.zeros(2), x)
        with self.assertRaises(AssertionError):
            self.assertAllInRange(x, 1, 2, open_upper_bound=True)

    @assert_no_new_tensors
    @assert_no_garbage_created
    def test_op_errors(self):
        with self.assertRaisesOpError(r"\[2\]"):
            tf.constant([1, 2]) + tf.constant([1, 2, 3])
        with self.assertRaises(AssertionError), self.assertRaisesOpError("anything"):
            pass

    def test_evaluate_and_temp_dir(self):
        self.assertEqual(self.evaluate({"a": (tf.constant(1), None)}), {"a": (1, None)})
        self.assertEqual(os.listdir(self.get_temp_dir()), [])
