"""Numerics checks, from the command line and from Python."""

import os

import numpy as np
import pytest
from debug_graphs import constant, convolution, variable

import tailrace as tf
from project import assert_fails, tailrace, tailrace_json
from text_graphs import node, placeholder, write_graph

FLOAT = "type: DT_FLOAT"


def checked(folder, *nodes, x="[1,0,-1]"):
    graph = write_graph(folder, placeholder("x"), *nodes)
    return ["run", graph, "--input", f"x={x}", "--fetch", "y", "--check-numerics"]


def array(folder, values):
    np.save(folder / "x.npy", np.float32(values))
    return folder / "x.npy"


def test_the_first_op_is_blamed(tmp_path):
    command = checked(tmp_path, node("layer/log", "Log", "x"), node("y", "Neg", "layer/log"))
    phrases = ['output 0 of graph op "Log"', "Node: layer/log", "# of -Inf elements: 1"]
    phrases += ["# of +NaN elements: 1", "'x:0' float32[3] in [-1, 1]", "had -Inf and NaN values"]
    assert_fails(*command, saying=phrases)
    tailrace(*command[:-1])
    setting = {**os.environ, "TAILRACE_CHECK_NUMERICS": "1"}
    assert "Node: layer/log" in tailrace(*command[:-1], status=1, env=setting).stderr


@pytest.mark.parametrize("size", [5, 5003])
def test_an_overflow_that_a_clamp_would_hide(tmp_path, size):
    nodes = [constant("big", [1e20], []), node("a", "Relu", "x"), node("b", "Mul", "a", "big")]
    nodes += [node("c", "Mul", "b", "big"), node("y", "Relu6", "c")]
    command = checked(tmp_path, *nodes, x=array(tmp_path, [-1] * (size - 1) + [2]))
    assert_fails(*command, saying=["Node: c", "+Inf elements: 1", f"[{size}] in [0, 2e+20]"])


def test_a_node_that_only_gives_a_shape_is_checked(tmp_path):
    command = checked(tmp_path, node("log", "Log", "x"), node("y", "Shape", "log"))
    assert_fails(*command, saying=["Node: log"])


def test_a_feed_and_a_constant_are_blamed_as_such(tmp_path):
    command = checked(tmp_path, node("y", "Neg", "x"), x=array(tmp_path, [np.nan]))
    assert_fails(*command, saying=["the value fed to 'x'"])
    command = checked(tmp_path, constant("w", ["nan"]), node("y", "Mul", "x", "w"))
    assert_fails(*command, saying=["Node: w", "a constant stored in the graph"])


def test_a_mask_does_not_hide_the_culprit(tmp_path):
    nodes = [constant("mask", [0, "-inf", 0]), node("masked", "AddV2", "x", "mask")]
    nodes += [node("weights", "Exp", "masked"), node("y", "RealDiv", "weights", "weights")]
    command = checked(tmp_path, *nodes)
    assert_fails(*command, saying=["Node: mask", "deliberate"])
    assert_fails(*command, "--check-nan-only", saying=["Node: y"])
    assert_fails(*command, "--check-ignore", "^mask$", saying=["Node: y"])
    assert_fails(*command, "--check-ignore", "(", saying=["not a valid pattern"])


def test_an_update_is_blamed_and_not_the_read(tmp_path):
    nodes = [variable("v"), node("set", "AssignVariableOp", "v", "x", dtype=FLOAT)]
    nodes += [node("add", "AssignAddVariableOp", "v", "x", "^set", dtype=FLOAT)]
    nodes += [node("y", "ReadVariableOp", "v", "^add", dtype=FLOAT)]
    command = checked(tmp_path, *nodes, x="[3e38]")
    assert_fails(*command, saying=["Node: add", "this update wrote it to variable 'v'"])


def test_a_convolution_spreads_a_nan_no_further_than_its_filter(tmp_path):
    image = np.ones((1, 32, 32, 64))
    image[0, 9, 9, 0] = np.nan
    nodes = [constant("w", [0.5], [3, 3, 64, 64]), convolution("c", "x", "w")]
    command = checked(tmp_path, *nodes, node("y", "IsNan", "c"), x=array(tmp_path, image))
    result = tailrace_json(*command, "--check-ignore", "^x$")["outputs"]["y"]
    assert np.sum(result["values"]) == 9 * 64


@pytest.fixture
def checking():
    tf.debugging.enable_check_numerics()
    yield
    tf.debugging.disable_check_numerics()
    tf.debugging.disable_check_numerics()


@pytest.mark.usefixtures("checking")
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_an_eager_op_is_blamed_with_its_line(dtype):
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        tf.raw_ops.Sqrt(x=tf.constant([4.0, -2.0], dtype))
    for phrase in (
        '!!! Detected Infinity or NaN in output 0 of eagerly-executing op "Sqrt" (# of outputs: 1)',
        f"dtype: <dtype: '{dtype}'>\n  shape: (2,)",
        "in [-2, 4]",
        "-> |   tf.raw_ops.Sqrt(",
    ):
        assert phrase in caught.value.message


def test_a_stored_weight_is_blamed_as_such():
    weight = tf.Variable([np.inf], name="kernel")
    tf.debugging.enable_check_numerics()
    try:
        with pytest.raises(tf.errors.InvalidArgumentError, match="stored weight in variable"):
            tf.raw_ops.ReadVariableOp(resource=weight.handle, dtype=tf.float32)
        with pytest.raises(tf.errors.InvalidArgumentError, match="an input already held it"):
            weight * 2
        with pytest.raises(tf.errors.InvalidArgumentError, match="this update wrote it"):
            tf.Variable([3e38]).assign_add([3e38])
    finally:
        tf.debugging.disable_check_numerics()
    assert (weight * 2).numpy() == [np.inf]
