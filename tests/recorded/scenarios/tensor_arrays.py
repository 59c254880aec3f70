"""TF1's tensor arrays."""

import numpy as np
import tensorflow as tf
from recorder import scenario

ops = tf.raw_ops
ROWS = np.arange(6, dtype=np.float32).reshape(3, 2)
NO_INDICES = np.zeros([0], np.int32)


class Array:
    """The raw ops, each ordered after the last, with every argument fed."""

    def __init__(self, s, size, dtype=tf.float32, **attrs):
        self.fed, self.dtype = s.fed, dtype
        self.handle, self.flow = ops.TensorArrayV3(size=s.fed(size), dtype=dtype, **attrs)

    def change(self, op, **arguments):
        self.flow = op(handle=self.handle, flow_in=self.flow, **arguments)
        return self

    def look(self, op, **arguments):
        result = op(handle=self.handle, flow_in=self.flow, **arguments)
        with tf.control_dependencies(tf.nest.flatten(result)):
            self.flow = tf.identity(self.flow)
        return result

    def write(self, index, value):
        return self.change(ops.TensorArrayWriteV3, index=self.fed(index), value=self.fed(value))

    def scatter(self, indices, value):
        return self.change(
            ops.TensorArrayScatterV3, indices=self.fed(indices), value=self.fed(value)
        )

    def split(self, lengths):
        return self.change(
            ops.TensorArraySplitV3, value=self.fed(ROWS), lengths=self.fed(lengths, tf.int64)
        )

    def read(self, index):
        return self.look(ops.TensorArrayReadV3, index=self.fed(index), dtype=self.dtype)

    def gather(self, indices, **attrs):
        return self.look(
            ops.TensorArrayGatherV3, indices=self.fed(indices), dtype=self.dtype, **attrs
        )

    def concat(self, **attrs):
        return self.look(ops.TensorArrayConcatV3, dtype=self.dtype, **attrs)

    def size(self):
        return self.look(ops.TensorArraySizeV3)


@scenario
def write_and_read(s):
    a = Array(s, 3).write(0, [1.0]).write(2, ROWS)
    results = a.read(2), a.read(0), a.size()
    s.run(results)
    s.run(results)
    s.fails(a.read(0))
    kept = Array(s, 1, tf.string, clear_after_read=False).write(0, ["a", "b" * 30])
    s.run(kept.read(0), kept.read(0))
    s.run(Array(s, 0, dynamic_size=True).write(4, 1.0).size())


@scenario
def unwritten_items(s):
    s.run(Array(s, 2, element_shape=[2]).read(1))
    s.run(Array(s, 2, identical_element_shapes=True).write(0, ROWS).read(1))
    s.run(Array(s, 2).write(0, [1.0]).gather([1, 0], element_shape=[1]))
    s.fails(Array(s, 2).write(0, [1.0]).read(1))
    a = Array(s, 1, element_shape=[])
    a.read(0)
    s.fails(a.write(0, 1.0).size())


@scenario
def bad_accesses(s):
    s.fails(Array(s, -1).size())
    s.fails(Array(s, [1, 1]).size())
    for index in -1, 2, [0, 1]:
        s.fails(Array(s, 2).write(index, 1.0).size())
        s.fails(Array(s, 2, element_shape=[]).read(index))
    s.fails(Array(s, 1).write(0, 1.0).write(0, 2.0).size())
    s.fails(Array(s, 1).write(0, 1).size())
    s.fails(Array(s, 1, element_shape=[None]).write(0, 1.0).size())
    s.fails(Array(s, 2, identical_element_shapes=True).write(0, [1.0]).write(1, ROWS).size())


@scenario
def scatter_and_gather(s):
    s.run(Array(s, 3).scatter([2, 0, 1], ROWS).gather([0, 2]))
    a = Array(s, 1, dynamic_size=True).scatter([5, 0, 1], ROWS)
    s.run(a.size(), a.gather([5]))
    s.run(Array(s, 0).scatter(NO_INDICES, ROWS[:0]).gather(NO_INDICES, element_shape=[2]))
    s.fails(Array(s, 0).gather(NO_INDICES))
    s.fails(Array(s, 3).scatter([0, 1, 3], ROWS).size())
    s.fails(Array(s, 3).scatter([0, 1], ROWS).size())
    s.fails(Array(s, 3).scatter([0, 1, 1], ROWS).size())
    s.fails(Array(s, 3).scatter([0, 1, 2], ROWS).gather([1, 1]))
    s.fails(Array(s, 3).scatter([0, 1, 2], ROWS).gather([1], element_shape=[3]))
    s.fails(Array(s, 2).write(0, [1.0]).write(1, [1.0, 2.0]).gather([0, 1]))


@scenario
def split_and_concat(s):
    s.run(Array(s, 3).split([2, 0, 1]).concat())
    s.run(Array(s, 0, dynamic_size=True).split([1, 2]).read(1))
    s.run(Array(s, 0).concat(element_shape_except0=[2]))
    s.fails(Array(s, 0).concat())
    s.fails(Array(s, 1).write(0, 1.0).concat())
    s.fails(Array(s, 2).write(0, ROWS).write(1, ROWS.T).concat())
    s.fails(Array(s, 1).write(0, ROWS).concat(element_shape_except0=[3]))
    s.fails(Array(s, 3).split([1, 2]).size())
    s.fails(Array(s, 2).split([1, 1]).size())


@scenario
def close(s):
    a = Array(s, 1).write(0, 1.0)
    with tf.control_dependencies([a.flow]):
        closing = ops.TensorArrayCloseV3(handle=a.handle)
    s.run(closing)
    with tf.control_dependencies([closing]):
        s.fails(a.read(0))
