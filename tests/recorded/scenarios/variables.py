"""Resource variables and TF1 reference variables."""

import numpy as np
import tensorflow as tf
from recorder import scenario, tf1

ops = tf.raw_ops
FLOATS = [tf.float16, tf.bfloat16, tf.float32, tf.float64, tf.complex64, tf.complex128]
INTEGERS = [tf.int8, tf.int16, tf.int32, tf.int64, tf.uint8, tf.uint16, tf.uint32, tf.uint64]


def handle(name, dtype=tf.float32, shape=None, container=""):
    return ops.VarHandleOp(dtype=dtype, shape=shape, shared_name=name, container=container)


def read(variable, dtype=tf.float32):
    return ops.ReadVariableOp(resource=variable, dtype=dtype)


def assign(variable, value, **attrs):
    return ops.AssignVariableOp(resource=variable, value=value, **attrs)


def ramp(dtype, step=1):
    """Long enough for a vector loop and its tail."""
    values = np.arange(19) * step
    return (values * (1 + 2j) if dtype.is_complex else values).astype(dtype.as_numpy_dtype)


@scenario
def life_of_a_resource(s):
    v = handle("v")
    is_initialized = ops.VarIsInitializedOp(resource=v)
    s.run(is_initialized)
    s.fails(read(v))
    s.fails(ops.VariableShape(input=v))
    s.fails(ops.DisableCopyOnRead(resource=v))
    s.fails(ops.DestroyResourceOp(resource=v, ignore_lookup_error=False))
    s.run(ops.DestroyResourceOp(resource=v))
    s.run(assign(v, s.fed([[1.0, 2.0, 3.0]])))
    s.run(ops.DisableCopyOnRead(resource=v))
    s.run(is_initialized, read(v), ops.VariableShape(input=v))
    s.run(assign(v, s.fed(4.0)))
    s.run(read(v), ops.VariableShape(input=v, out_type=tf.int64))
    s.run(ops.DestroyResourceOp(resource=v, ignore_lookup_error=False))
    s.run(is_initialized)
    s.fails(read(v))
    s.run(assign(handle("v"), s.fed(np.zeros([0, 2], np.float32))))
    s.run(is_initialized, read(v))


@scenario
def names_and_containers(s):
    s.run(assign(handle("v"), 1.0), assign(handle("v", container="other"), 2.0))
    s.run(read(handle("v")), read(handle("v", container="other")))
    s.fails(read(handle("w")))


@scenario
def wrong_dtypes_and_shapes(s):
    v = handle("v")
    s.run(assign(v, [1.0, 2.0], validate_shape=True))
    s.fails(assign(v, s.fed([1.0]), validate_shape=True))
    as_integer = handle("v", tf.int32)
    s.fails(read(as_integer, tf.int32))
    s.fails(assign(as_integer, [1, 2]))
    s.fails(ops.AssignAddVariableOp(resource=v, value=s.fed(1.0)))
    s.fails(ops.AssignSubVariableOp(resource=v, value=s.fed([[1.0, 2.0]])))
    s.fails(ops.ResourceApplyGradientDescent(var=v, alpha=s.fed([1.0, 2.0]), delta=[1.0, 2.0]))
    s.fails(ops.ResourceApplyGradientDescent(var=v, alpha=1.0, delta=s.fed([1.0])))
    s.run(read(v))


@scenario
def updates_before_initialisation(s):
    v = handle("v")
    s.fails(ops.AssignAddVariableOp(resource=v, value=1.0))
    s.fails(ops.AssignSubVariableOp(resource=v, value=1.0))
    s.fails(ops.ResourceApplyGradientDescent(var=v, alpha=1.0, delta=1.0))


@scenario
def resource_arithmetic(s):
    for dtype in FLOATS + INTEGERS:
        v = handle(dtype.name, dtype)
        value = read(v, dtype)
        s.run(assign(v, ramp(dtype, 7)))
        s.run(ops.AssignAddVariableOp(resource=v, value=s.fed(ramp(dtype, 5))))
        s.run(value)
        s.run(ops.AssignSubVariableOp(resource=v, value=s.fed(ramp(dtype, 13))))
        if dtype in FLOATS:
            rate = tf.constant(0.25, dtype)
            s.run(ops.ResourceApplyGradientDescent(var=v, alpha=rate, delta=ramp(dtype, 3)))
        s.run(value)


@scenario
def strings_and_booleans(s):
    text, flag = handle("text", tf.string), handle("flag", tf.bool)
    s.run(assign(text, s.fed([b"", b"\0\xff", b"long " * 9])), assign(flag, True))
    s.run(read(text, tf.string), read(flag, tf.bool))


@scenario
def a_value_that_was_read_never_changes(s):
    v, w = handle("v", shape=[2]), handle("w", shape=[2])
    start = tf.constant([1.0, 2.0])
    initialise = [assign(v, start), assign(w, start)]
    before = read(v)
    with tf.control_dependencies([before]):
        doubling = ops.AssignAddVariableOp(resource=v, value=before)
    with tf.control_dependencies([doubling]):
        after = [tf.identity(before), read(v), read(w)]
    for _ in range(2):
        s.run(initialise)
        s.run(after)
        s.run(after, start)


@scenario
def weights_change_between_runs(s):
    weights = tf.Variable([[1.0, 2.0], [3.0, 4.0]])
    y = tf.matmul(s.fed([[1.0, -1.0]]), weights * 2.0)
    step = weights.assign_sub([[0.5, 0.0], [0.0, 1.5]]).op
    s.run(weights.initializer)
    for _ in range(5):
        s.run(y)
        s.run(step)
    s.run(weights.initializer)
    s.run(y)


@scenario
def life_of_a_reference(s):
    for make in ops.Variable, ops.VariableV2:
        v = make(shape=[2], dtype=tf.float32)
        is_initialized = ops.IsVariableInitialized(ref=v)
        s.run(is_initialized)
        s.fails(tf.identity(v))
        s.fails(ops.AssignAdd(ref=v, value=[1.0, 1.0]))
        s.fails(ops.ApplyGradientDescent(var=v, alpha=1.0, delta=[1.0, 1.0]))
        s.run(ops.Assign(ref=v, value=s.fed([1.0, 2.0])))
        s.run(is_initialized, v, v * 2.0)
        s.fails(ops.Assign(ref=v, value=s.fed([1.0, 2.0, 3.0])))
        s.fails(ops.AssignSub(ref=v, value=s.fed(1.0)))
        s.fails(ops.ApplyGradientDescent(var=v, alpha=s.fed([1.0, 1.0]), delta=[1.0, 1.0]))
        s.run(ops.AssignSub(ref=ops.AssignAdd(ref=v, value=[10.0, 20.0]), value=[3.0, 4.0]))


@scenario
def references_change_shape_and_share_names(s):
    v = ops.VariableV2(shape=None, dtype=tf.string, shared_name="shared")
    same = ops.VariableV2(shape=None, dtype=tf.string, shared_name="shared")
    s.run(ops.Assign(ref=v, value=["a"], validate_shape=False))
    s.run(ops.Assign(ref=same, value=s.fed([["b"], ["c"]]), validate_shape=False))
    s.run(v, tf.shape(v))
    empty = ops.VariableV2(shape=[0, 3], dtype=tf.int32)
    s.run(ops.IsVariableInitialized(ref=empty))


@scenario
def reference_arithmetic(s):
    for dtype in [*FLOATS, tf.int32, tf.int64, tf.uint8]:
        v = ops.VariableV2(shape=[19], dtype=dtype)
        s.run(ops.Assign(ref=v, value=ramp(dtype, 7)).op)
        s.run(ops.AssignAdd(ref=v, value=ramp(dtype, 5)))
        s.run(ops.AssignSub(ref=v, value=ramp(dtype, 13)))
        if dtype in FLOATS:
            s.run(
                ops.ApplyGradientDescent(var=v, alpha=tf.constant(0.25, dtype), delta=ramp(dtype))
            )


@scenario
def gradient_descent_fits_a_line(s):
    x, y = s.fed([0.0, 1.0, 2.0]), s.fed([1.0, 3.0, 5.0])
    for use_resource in False, True:
        slope, offset = (tf1.Variable(0.0, use_resource=use_resource) for _ in range(2))
        loss = tf.reduce_mean(tf.square(slope * x + offset - y))
        optimizer = tf1.train.GradientDescentOptimizer(0.1)
        step = optimizer.minimize(
            loss, var_list=[slope, offset], gate_gradients=optimizer.GATE_GRAPH
        )
        s.run(slope.initializer, offset.initializer)
        for _ in range(4):
            s.run(step)
            s.run(loss)
