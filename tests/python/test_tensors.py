"""Who shares memory with whom, variables, raw ops and errors."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

import tailrace as tf


def test_a_tensor_is_safe_from_the_arrays_it_came_from_and_gave():
    array = np.ones(4, np.float32)
    tensors = [
        tf.constant(array),
        tf.convert_to_tensor(array),
        tf.identity(array),
        tf.reshape(array, [4]),
    ]
    variable = tf.Variable(array).assign(array)
    array[:] = 2
    for tensor in [*tensors, variable]:
        tensor.numpy()[:] = 3
        assert tensor.numpy().tolist() == [1] * 4


def test_views_share_memory_and_are_read_only():
    tensor = tf.range(6.0)
    views = [np.asarray(tensor), np.asarray(memoryview(tensor)), np.from_dlpack(tensor)]
    assert all(np.shares_memory(view, views[0]) and not view.flags.writeable for view in views)
    assert not np.shares_memory(np.array(tensor), views[0])
    del tensor
    assert views[2].tolist() == [0, 1, 2, 3, 4, 5]


def test_a_view_of_a_variable_keeps_its_value():
    variable = tf.Variable([1, 2])
    view, value = np.asarray(variable), variable.read_value()
    variable.assign_add([1, 1])[0].assign(9)
    assert (view.tolist(), value.numpy().tolist(), variable.numpy().tolist()) == (
        [1, 2],
        [1, 2],
        [9, 3],
    )


def test_dlpack_borrows_an_array_until_the_tensor_goes():
    array = np.arange(6).reshape(2, 3).copy()
    tensor = tf.experimental.dlpack.from_dlpack(array.__dlpack__())
    assert np.shares_memory(np.asarray(tensor), array)
    alive = weakref.ref(array)
    del array
    assert tf.reduce_sum(tensor) == 15
    del tensor
    assert alive() is None


def test_dlpack_refuses_what_it_cannot_share():
    dlpack = tf.experimental.dlpack
    capsule = dlpack.to_dlpack(tf.ones([2], tf.bfloat16))
    assert dlpack.from_dlpack(capsule).dtype == tf.bfloat16
    for value, message in ((capsule, "not been used"), (np.ones((2, 2)).T, "contiguous")):
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            dlpack.from_dlpack(value)
    with pytest.raises(tf.errors.InvalidArgumentError, match="string"):
        dlpack.to_dlpack(tf.constant("a"))


@pytest.mark.parametrize("dtype", [tf.float32, tf.bfloat16, tf.string, tf.bool, tf.qint8])
def test_tensors_and_variables_can_be_copied(dtype):
    for value in (tf.zeros([], dtype), tf.Variable(tf.zeros([2, 0], dtype))):
        for twin in (pickle.loads(pickle.dumps(value)), copy.deepcopy(value)):
            assert repr(twin) == repr(value)


def test_strings_keep_their_zero_bytes():
    assert tf.constant([b"a\0", "é"]).numpy().tolist() == [b"a\0", "é".encode()]


def test_a_list_that_holds_itself_is_refused():
    for values in ([], [np.ones(1)]):
        values.append(values)
        with pytest.raises(ValueError, match="nested too deeply"):
            tf.constant(values)
        values.clear()


def test_a_variable_of_open_shape_takes_any_value():
    variable = tf.Variable([1], shape=[None])
    assert variable.assign([1, 2]).numpy().tolist() == [1, 2]
    with pytest.raises(RuntimeError, match="assign_add"):
        variable += 1


def test_raw_ops_follow_the_op_tables():
    assert {"AddV2", "While"} <= set(dir(tf.raw_ops))
    top = tf.raw_ops.TopKV2(input=[1.0, 3.0], k=1, name="top")
    assert (top.values.numpy().tolist(), top.indices.numpy().tolist()) == ([3], [1])
    assert tf.raw_ops.AddV2(x=1, y=tf.constant(2, tf.float64)).dtype == tf.float64
    assert len(tf.raw_ops.Unpack(value=[1, 2], num=2)) == 2
    assert tf.raw_ops.NoOp() is None


@pytest.mark.parametrize(
    ("op", "others", "python_name", "defined_name", "value", "expected"),
    [
        ("Sum", {"input": [[1, 2]]}, "axis", "reduction_indices", 1, [3]),
        ("Any", {"input": [[True, False]]}, "axis", "reduction_indices", 1, [True]),
        ("ExpandDims", {"input": [1, 2]}, "axis", "dim", 1, [[1], [2]]),
        ("Squeeze", {"input": [[1]]}, "axis", "squeeze_dims", [0], [1]),
        ("Split", {"value": [1, 2], "num_split": 2}, "axis", "split_dim", 0, [[1], [2]]),
        ("Select", {"condition": [True], "y": [2]}, "x", "t", [1], [1]),
        ("Where", {}, "condition", "input", [False, True], [[1]]),
    ],
)
def test_raw_ops_take_either_name(op, others, python_name, defined_name, value, expected):
    call = getattr(tf.raw_ops, op)
    for name in (python_name, defined_name):
        assert np.array(call(**others, **{name: value})).tolist() == expected
    with pytest.raises(TypeError, match="two values"):
        call(**others, **{python_name: value, defined_name: value})


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tf.raw_ops.Neg(1), TypeError, "only keyword"),
        (lambda: tf.raw_ops.Neg(), TypeError, "needs the argument 'x'"),
        (lambda: tf.raw_ops.Neg(x=1, z=2), TypeError, "no argument 'z'"),
        (lambda: tf.raw_ops.Unpack(value=[1], num="1"), TypeError, "'num'"),
        (lambda: tf.raw_ops.Neg(x="a"), tf.errors.InvalidArgumentError, "string"),
        (lambda: tf.raw_ops.Nothing, AttributeError, "no op 'Nothing'"),
        (lambda: tf.Tensor(), TypeError, "constant"),
        (lambda: tf.Variable.__new__(tf.Variable) + 1, ValueError, "never given a value"),
        (lambda: tf.zeros([2**40] * 2), tf.errors.OpError, "1099511627776"),
        (lambda: tf.device("not a device"), ValueError, "not a device"),
        (lambda: tf.strings.split(["a b"]), NotImplementedError, "ragged"),
        (lambda: tf.keras, AttributeError, "SavedModel"),
        (lambda: tf.function, AttributeError, "Call the Python function"),
        (lambda: tf.GradientTape, AttributeError, "no gradients"),
        (lambda: tf.data, AttributeError, "NumPy"),
        (lambda: tf.nn.ctc_loss, AttributeError, "raw_ops"),
    ],
)
def test_mistakes_are_explained_and_leave_no_garbage(call, error, message):
    gc.collect()
    text = ""
    try:
        call()
    except error as caught:
        text = str(caught)
    assert message in text
    assert gc.collect() == 0


def test_errors_carry_their_code_through_pickling():
    error = pickle.loads(pickle.dumps(tf.errors.NotFoundError(None, None, "gone")))
    assert (type(error), error.error_code, error.message) == (tf.errors.NotFoundError, 5, "gone")


def test_devices_and_threads():
    assert [device.device_type for device in tf.config.list_physical_devices()] == ["CPU"]
    assert tf.config.list_physical_devices("GPU") == []
    with tf.device("/GPU:0"):
        assert tf.ones([]).device.endswith("CPU:0")
    tf.config.threading.set_intra_op_parallelism_threads(1)
    assert tf.config.threading.get_intra_op_parallelism_threads() == 1
    tf.config.threading.set_intra_op_parallelism_threads(0)
    assert tf.__version__ == tf.version.VERSION and "+tailrace." in tf.__version__
