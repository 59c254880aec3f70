"""TF1's conditionals and loops, which are made of Switch, Merge and frames."""

import numpy as np
import tensorflow as tf
from recorder import tf1, tf1_scenario

ops = tf.raw_ops


def counter(s, use_resource):
    count = tf1.Variable(0, use_resource=use_resource)
    s.run(count.initializer)
    return count


@tf1_scenario
def switch_and_merge(s):
    choice = tf1.placeholder(tf.bool)
    if_false, if_true = ops.Switch(data=s.fed([1.0, 2.0]), pred=choice)
    merged = ops.Merge(inputs=[if_false + 10.0, -if_true])
    for value in False, True:
        s.run(merged, feeds={choice: value})
    s.run(if_true, feeds={choice: True})
    s.fails(merged, feeds={choice: [True, False]})


@tf1_scenario
def dead_tensors(s):
    live, dead = ops.Switch(data=s.fed(1.0), pred=s.fed(False))
    s.fails(dead)
    s.fails(live, dead + live)
    s.fails(ops.Merge(inputs=[dead, dead * 2.0]).output)
    s.run(live, tf.identity(dead).op)
    with tf.control_dependencies([tf.identity(dead)]):
        dead_constant = tf.constant(2.0)
    s.fails(dead_constant)
    s.run(ops.Merge(inputs=[dead_constant, dead, live]))
    s.fails(ops.Switch(data=tf.constant(1.0), pred=tf.constant(True)).output_false)


@tf1_scenario
def references_pass_through_switches(s):
    count = counter(s, use_resource=False)
    choice = tf1.placeholder(tf.bool, [])
    if_false, if_true = ops.RefSwitch(data=count._ref(), pred=choice)
    updates = ops.AssignSub(ref=if_false, value=1), ops.AssignAdd(ref=if_true, value=10)
    merged = ops.Merge(inputs=[tf.identity(update) for update in updates])
    for value in True, False, True:
        s.run(merged, feeds={choice: value})


@tf1_scenario
def only_the_chosen_branch_runs(s):
    choice = tf1.placeholder(tf.bool, [])
    for use_resource in False, True:
        count, index = counter(s, use_resource), s.fed(7)
        result = tf.cond(
            choice, lambda c=count: tf1.assign_add(c, 1), lambda i=index: tf.gather([1, 2], i)
        )
        s.run(result, feeds={choice: True})
        s.fails(result, feeds={choice: False})
        s.run(result, feeds={choice: False, index: 1})
        s.run(count.value())


@tf1_scenario
def branches_of_different_shapes(s):
    a, b = tf1.placeholder(tf.bool, []), tf1.placeholder(tf.bool, [])
    result = tf.cond(
        a, lambda: tf.cond(b, lambda: tf.ones([2]), lambda: tf.zeros([1, 3])), lambda: 5.0
    )
    for first in True, False:
        for second in True, False:
            s.run(result * 2.0, tf.shape(result), feeds={a: first, b: second})


@tf1_scenario
def initialisation_on_first_use(s):
    source = tf1.Variable([1.0, 2.0], use_resource=False)
    copy = tf1.Variable(source.initialized_value() * 2.0, use_resource=False)
    s.run(copy.initializer)
    s.run(copy.value())
    s.run(source.initializer)
    s.run(source.assign([5.0, 6.0]))
    s.run(copy.initializer)
    s.run(copy.value())


@tf1_scenario
def assertions(s):
    x = tf1.placeholder(tf.float32, [None])
    with tf.control_dependencies([tf1.assert_positive(x)]):
        y = tf.sqrt(x)
    s.run(y, feeds={x: [4, 9]})
    s.fails(y, feeds={x: [4, -9]})


@tf1_scenario
def loops(s):
    limit, step = tf1.placeholder(tf.int32, []), s.fed([1.0, 0.5])
    step.set_shape([2])
    result = tf.while_loop(
        lambda i, a, b, _: i < limit,
        lambda i, a, b, _: (i + 1, b, a + b + step, tf.constant(7)),
        (0, tf.zeros([2]), tf.ones([2]), 0),
    )
    for value in 10, 0, 1, 50:
        s.run(result, feeds={limit: value})
    s.run(result[1], feeds={limit: 3})


@tf1_scenario
def errors_inside_a_loop(s):
    limit = tf1.placeholder(tf.int32, [])
    result = tf.while_loop(
        lambda i, _: i < limit, lambda i, t: (i + 1, t + tf.gather([4, 5], i)), (0, 0)
    )
    s.fails(result, feeds={limit: 3})
    s.run(result, feeds={limit: 2})


@tf1_scenario
def shapes_that_grow(s):
    limit = tf1.placeholder(tf.int32, [])
    result = tf.while_loop(
        lambda i, x: i < limit,
        lambda i, x: (i + 1, tf.concat([x, x + tf.cast(tf.shape(x)[0], tf.float32)], 0)),
        (0, tf.zeros([1, 2])),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, 2])),
    )
    for value in 3, 0, 1, 3:
        s.run(result, tf.shape(result[1]), feeds={limit: value})


@tf1_scenario
def nesting(s):
    def collatz_steps(n):
        def body(n, steps):
            return tf.cond(tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), steps + 1

        return tf.while_loop(lambda n, _: n > 1, body, (n, 0))[1]

    def total(limit):
        def body(n, total):
            return n + 1, total + tf.cond(n > 2, lambda: collatz_steps(n), lambda: limit)

        return tf.while_loop(lambda n, _: n <= limit, body, (1, 0))[1]

    limit = tf1.placeholder(tf.int32, [])
    result = tf.cond(limit > 0, lambda: total(limit), lambda: -1)
    for value in 7, 0, 1:
        s.run(result, feeds={limit: value})


@tf1_scenario
def one_loop_feeds_the_next(s):
    first = tf.while_loop(lambda x: x < 100, lambda x: [x * 3], [tf.reshape(s.fed(2), [])])[0]
    second = tf.while_loop(lambda i, _: i * i < first, lambda i, t: (i + 1, t + first), (0, 0))
    s.run(first, second)


@tf1_scenario
def variables_in_loops(s):
    limit = tf1.placeholder(tf.int32, [])
    for use_resource in False, True:
        count = counter(s, use_resource)

        def body(i, total, count=count):
            value = tf1.assign_add(count, i) + 0
            with tf.control_dependencies([value]):
                return i + 1, total + value

        result = tf.while_loop(lambda i, _: i < limit, body, (0, 0), parallel_iterations=1)
        for value in 4, 0, 3:
            s.run(result, feeds={limit: value})
            s.run(count.value())


@tf1_scenario
def control_dependencies_around_a_loop(s):
    count = counter(s, use_resource=True)
    reset = count.assign(100, read_value=False)

    def body(i):
        with tf.control_dependencies([reset]):
            update = count.assign_add(i, read_value=False)
        with tf.control_dependencies([update]):
            return (i + 1,)

    loop = tf.while_loop(lambda i: i < 5, body, (0,))
    with tf.control_dependencies(tf.nest.flatten(loop)):
        after = count.read_value()
    s.run(after)
    s.run(after)


@tf1_scenario
def tensor_arrays_in_loops(s):
    rows = tf1.placeholder(tf.float32, [None, 2])
    weights = tf.constant([[0.5, -1.0], [0.25, 2.0]])
    mapped = tf.map_fn(lambda row: tf.map_fn(lambda x: x * tf.reduce_sum(row), row), rows)
    states = tf.scan(lambda h, row: tf.tanh(h @ weights + row), rows, tf.zeros([1, 2]))
    _, prefixes = tf.while_loop(
        lambda i, _: i < tf.shape(rows)[0],
        lambda i, array: (i + 1, array.write(i, rows[: i + 1])),
        (0, tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)),
    )
    for value in [[1, 2], [3, 4], [-1, 0]], [[0.5, 0.25]]:
        s.run(mapped, states, prefixes.concat(), feeds={rows: value})
    s.run(states, feeds={rows: np.zeros([0, 2])})
