"""Loops over tensor lists. The planner turns some into scans; the near misses must stay loops."""

import keras
import numpy as np
import tensorflow as tf
from recorder import scenario, tf1


def rows(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype("float32")


@scenario
def recurrent_layers(s):
    keras.utils.set_random_seed(1)
    layers = keras.layers
    x = tf1.placeholder(tf.float32, [None, None, 3])
    mask = x[:, :, 0] > -0.5
    stacked = layers.LSTM(4)(layers.LSTM(5, return_sequences=True)(x))
    outputs = [
        stacked,
        layers.GRU(4, return_sequences=True, return_state=True)(x),
        layers.SimpleRNN(2, go_backwards=True)(x),
        layers.LSTM(2, return_sequences=True)(x, mask=mask),
    ]
    s.run(tf1.global_variables_initializer())
    for shape in (1, 4, 3), (2, 1, 3), (3, 6, 3):
        s.run(outputs, feeds={x: rows(*shape)})


@scenario
def batches_that_threads_may_share(s):
    keras.utils.set_random_seed(1)
    layers = keras.layers
    x = tf1.placeholder(tf.float32, [None, None, 2])
    outputs = [
        layers.LSTM(2)(layers.LSTM(3, return_sequences=True)(x)),
        layers.GRU(2)(layers.GRU(2, return_sequences=True, reset_after=False)(x)),
        layers.LSTM(2)(x, mask=x[:, :, 0] > -0.5),
    ]
    s.run(tf1.global_variables_initializer())
    s.run(outputs, feeds={x: rows(33, 8, 2)})


def loop(x, *, start=0, stop=None, step=1, get=lambda i: i, put=lambda i: i, size=None, grow=False):
    length = tf.shape(x)[0]
    items = tf.TensorArray(tf.float32, length, element_shape=[2]).unstack(x)
    weights = tf.constant(rows(2, 2))

    def body(i, state, written):
        item = tf.tanh(items.read(get(i))[None] @ weights + state[-1:]) * tf.cast(i + 1, tf.float32)
        return i + step, tf.concat([state, item], 0) if grow else item, written.write(put(i), item)

    count, state, written = tf.while_loop(
        lambda i, *_: i < (length if stop is None else stop),
        body,
        (
            start,
            tf.zeros([1, 2]),
            tf.TensorArray(tf.float32, length if size is None else size, element_shape=[1, 2]),
        ),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, 2]), tf.TensorShape(None)),
    )
    return count, state, written.stack()


@scenario
def near_misses(s):
    x = s.fed(rows(4, 2))
    s.run(loop(x))
    s.run(loop(x, put=lambda i: 0, size=1))
    s.run(loop(x, put=lambda i: 0))
    s.run(loop(x, start=1))
    s.run(loop(x, stop=3))
    s.run(loop(x, stop=0))
    s.run(loop(x, step=2))
    s.run(loop(x, get=lambda i: 3 - i))
    s.run(loop(x, put=lambda i: 3 - i))
    s.run(loop(x, size=6))
    s.run(loop(x, grow=True))
    s.fails(loop(x, stop=5))
    s.fails(loop(x, size=3))


@scenario
def weights_that_change(s):
    weights = tf.Variable(rows(2, 2))
    x = s.fed(rows(3, 1, 2))
    x.set_shape([3, 1, 2])
    result = tf.scan(lambda state, item: tf.tanh((item + state) @ weights), x, tf.zeros([1, 2]))
    double = weights.assign(weights * 2)
    with tf.control_dependencies([double]):
        after_write = tf.scan(lambda state, item: item @ weights + state, x, tf.zeros([1, 2]))
    s.run(weights.initializer)
    for _ in range(4):
        s.run(result)
        s.run(after_write)
