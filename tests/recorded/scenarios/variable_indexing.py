"""Reading and writing parts of resource variables."""

import numpy as np
import tensorflow as tf
from recorder import scenario

ops = tf.raw_ops
BLOCK = np.arange(24, dtype=np.float32).reshape(4, 3, 2)
NO_INDICES = np.zeros([0], np.int32)


def variable(s, value):
    v = tf.Variable(value, shape=tf.TensorShape(None))
    s.run(v.initializer)
    return v


@scenario
def gather(s):
    v, words = variable(s, BLOCK), variable(s, ["a", "b", "c" * 30])

    def pick(source, indices, **attrs):
        return ops.ResourceGather(
            resource=source.handle, indices=s.fed(indices), dtype=source.dtype, **attrs
        )

    s.run(pick(v, 3), pick(v, [[0, 2], [2, 1]]), pick(v, NO_INDICES), pick(v, np.int64([1])))
    s.run(pick(v, [[2], [0], [1], [1]], batch_dims=1), pick(words, [2, 0]))
    s.fails(pick(v, [4]))
    s.fails(pick(v, [-1]))
    s.fails(pick(variable(s, 1.0), [0]))


@scenario
def gather_nd(s):
    v = variable(s, BLOCK)

    def pick(indices):
        return ops.ResourceGatherNd(resource=v.handle, indices=s.fed(indices), dtype=v.dtype)

    s.run(pick([3, 2, 1]), pick([[0, 1], [2, 2]]), pick(np.int64([[[1]]])))
    s.run(pick(np.zeros([0, 2], np.int32)), pick(np.zeros([2, 0], np.int32)))
    s.fails(pick([[0, 3]]))
    s.fails(pick([0, 0, 0, 0]))
    s.fails(pick(0))


@scenario
def scatter(s):
    for op in ops.ResourceScatterAdd, ops.ResourceScatterUpdate:
        for dtype in np.float32, np.float16, np.int64, np.complex64:
            v = variable(s, BLOCK[:, 0].astype(dtype))
            for indices, updates in [
                ([3, 0], [[1, 2], [3, 4]]),
                (np.int64([[1], [2]]), [[[5, 6]], [[7, 8]]]),
                ([1, 2], 9),
                (0, [2, 1]),
                (NO_INDICES, np.zeros([0, 2])),
            ]:
                updates = s.fed(np.array(updates, dtype))
                s.run(op(resource=v.handle, indices=s.fed(indices), updates=updates))
                s.run(v.value())
        v = variable(s, BLOCK[:, 0])
        s.fails(op(resource=v.handle, indices=s.fed([4]), updates=s.fed([[1.0, 2.0]])))
        s.fails(op(resource=v.handle, indices=s.fed([-1]), updates=s.fed(1.0)))
        s.fails(op(resource=v.handle, indices=s.fed([0, 1]), updates=s.fed([[1.0, 2.0]])))


@scenario
def scatter_repeats_and_strings(s):
    counts, words = variable(s, [0, 0, 0]), variable(s, ["a", "b"])
    s.run(ops.ResourceScatterAdd(resource=counts.handle, indices=[2, 0, 2], updates=[1, 2, 4]))
    s.run(ops.ResourceScatterUpdate(resource=words.handle, indices=[1], updates=["c" * 30]))
    s.run(counts.value(), words.value())


@scenario
def scatter_nd_update(s):
    v = variable(s, BLOCK)

    def update(indices, updates):
        return ops.ResourceScatterNdUpdate(
            ref=v.handle, indices=s.fed(indices), updates=s.fed(updates)
        )

    s.run(update([[0, 1], [3, 2]], [[-1.0, -2.0], [-3.0, -4.0]]))
    s.run(update(np.int64([[2, 0, 1]]), [-5.0]))
    s.run(update([[1]], -BLOCK[:1]))
    s.run(v.value())
    s.fails(update([[0, 3]], [[1.0, 2.0]]))
    s.fails(update([[0, 1]], [[1.0, 2.0, 3.0]]))
    s.fails(update([[0, 0, 0, 0]], [1.0]))


@scenario
def strided_slice_assign(s):
    v = variable(s, BLOCK)
    for part, value in [
        (v[1], -BLOCK[0]),
        (v[::-2, 1:, 0], [[1.0, 2.0], [3.0, 4.0]]),
        (v[..., None, -1], np.ones([4, 3, 1], np.float32)),
        (v[2:, :2], [7.0, 8.0]),
        (v[3:1], np.zeros([0, 3, 2], np.float32)),
    ]:
        s.run(part.assign(s.fed(value)).op)
        s.run(v.value())
    s.fails(v[0].assign(s.fed([1.0, 2.0, 3.0])).op)
    s.fails(v[s.fed(4)].assign(s.fed(BLOCK[0])).op)
    s.fails(v[:: s.fed(0)].assign(s.fed(BLOCK)).op)


@scenario
def partial_writes_leave_earlier_reads_alone(s):
    v = tf.Variable([1.0, 2.0, 3.0])
    s.run(v.initializer)
    for write in (
        lambda: ops.ResourceScatterAdd(resource=v.handle, indices=[0], updates=[10.0]),
        lambda: ops.ResourceScatterNdUpdate(ref=v.handle, indices=[[1]], updates=[20.0]),
        lambda: v[2:].assign([30.0]).op,
    ):
        before = v.value()
        with tf.control_dependencies([before]), tf.control_dependencies([write()]):
            s.run(tf.identity(before), v.value())


@scenario
def before_initialisation(s):
    v = tf.Variable([1.0, 2.0]).handle
    s.fails(ops.ResourceGather(resource=v, indices=[0], dtype=tf.float32))
    s.fails(ops.ResourceGatherNd(resource=v, indices=[[0]], dtype=tf.float32))
    s.fails(ops.ResourceScatterAdd(resource=v, indices=[0], updates=[1.0]))
    s.fails(ops.ResourceScatterNdUpdate(ref=v, indices=[[0]], updates=[1.0]))
    s.fails(ops.ResourceStridedSliceAssign(ref=v, begin=[0], end=[1], strides=[1], value=[1.0]))
