"""Operators, slicing and conversion agree with NumPy, wherever TensorFlow does."""

import operator

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import tailrace as tf

QUICK = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
PLAIN = [*INTEGERS, *FLOATS, "complex64", "complex128", "bool"]
SHAPES = npst.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)


def operands(data, dtype):
    # Eighths keep clear of denormals, which are flushed.
    elements = st.integers(-800, 800).map(lambda n: n / 8) if dtype in FLOATS else None
    shapes = data.draw(npst.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=3))
    return [data.draw(npst.arrays(dtype, shape, elements=elements)) for shape in shapes[0]]


def assert_same(tensor, array):
    assert isinstance(tensor, tf.Tensor)
    np.testing.assert_array_equal(tensor.numpy(), array, strict=True)


@QUICK
@given(st.data(), st.sampled_from(INTEGERS + FLOATS))
def test_arithmetic_and_comparison(data, dtype):
    x, y = operands(data, dtype)
    for name in ["add", "sub", "mul", "lt", "le", "gt", "ge", "eq", "ne"]:
        apply = getattr(operator, name)
        with np.errstate(over="ignore"):
            expected = apply(x, y)
        assert_same(apply(tf.constant(x), tf.constant(y)), expected)
        assert_same(apply(x, tf.constant(y)), expected)
        assert_same(apply(tf.Variable(x), y), expected)


@QUICK
@given(st.data(), st.sampled_from(["int32", "int64", "uint32", "float32", "float64"]))
def test_division(data, dtype):
    x, y = operands(data, dtype)
    y = np.where((y == 0) | (y == -1), 3, y).astype(dtype)
    for apply in (operator.truediv, operator.floordiv, operator.mod):
        assert_same(apply(tf.constant(x), y), apply(x, y))


@QUICK
@given(st.data(), st.sampled_from([*INTEGERS, "bool"]))
def test_bitwise_operators(data, dtype):
    x, y = operands(data, dtype)
    assert_same(~tf.constant(x), ~x)
    for apply in (operator.and_, operator.or_, operator.xor):
        assert_same(apply(x, tf.constant(y)), apply(x, y))


@QUICK
@given(st.data(), SHAPES)
def test_slicing_and_sliced_assignment(data, shape):
    array = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    key = data.draw(npst.basic_indices(shape, allow_newaxis=True))
    assert_same(tf.constant(array)[key], array[key])
    variable = tf.Variable(array)
    variable[key].assign(-array[key])
    array[key] *= -1
    assert_same(variable.read_value(), array)


@QUICK
@given(st.data(), npst.array_shapes(max_dims=3, min_side=0, max_side=4))
def test_boolean_masks(data, shape):
    array = np.arange(np.prod(shape)).reshape(shape)
    mask = data.draw(npst.arrays(bool, shape[: data.draw(st.integers(1, len(shape)))]))
    assert_same(tf.constant(array)[mask], array[mask])
    assert_same(tf.constant(array)[tf.constant(mask)], array[mask])


@QUICK
@given(npst.arrays(st.sampled_from(PLAIN), SHAPES))
def test_arrays_keep_their_dtype_and_values_in_any_layout(array):
    swapped = array.astype(array.dtype.newbyteorder())
    for value, expected in ((array, array), (array.T, array.T), (swapped, array)):
        assert_same(tf.constant(value), expected)
    if array.size:
        assert_same(tf.constant(array.tolist(), array.dtype), array)


@QUICK
@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-9, 9), min_size=1))
def test_python_integers_are_int32_unless_they_need_more(values):
    is_small = all(-(2**31) <= value < 2**31 for value in values)
    assert_same(tf.constant(values), np.array(values, np.int32 if is_small else np.int64))


@QUICK
@given(st.sampled_from(INTEGERS + FLOATS), st.sampled_from(INTEGERS + FLOATS), st.integers(0, 100))
def test_python_numbers_adapt_and_tensors_do_not(dtype, other, number):
    array = np.ones(2, dtype)
    assert_same(number * tf.constant(array), number * array)
    if other != dtype:
        with pytest.raises(tf.errors.InvalidArgumentError, match=other):
            tf.constant(array) * tf.ones(2, other)
