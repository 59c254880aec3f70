"""Placeholders, function calls, and the conditionals and loops that are built on functions."""

import tensorflow as tf
from recorder import scenario, tf1

ops = tf.raw_ops
FLOATS = tf.TensorSpec(None, tf.float32)


def function(body, *specs):
    concrete = tf.function(body, autograph=False).get_concrete_function(*specs)
    concrete.add_to_graph(tf1.get_default_graph())
    return concrete


def counter(s):
    count = tf.Variable(0)
    s.run(count.initializer)
    return count


@scenario
def placeholders(s):
    x = tf1.placeholder(tf.float32, [None, 2])
    scale = tf1.placeholder_with_default(2.0, [])
    middle = x * scale
    y = middle + 1.0
    s.run(y, feeds={x: [[1, 2]]})
    s.run(y, middle, y, feeds={x: [[1, 2], [3, 4]], scale: 3})
    s.run(y, feeds={middle: [[5, 6]]})
    s.run(scale)
    s.fails(y)
    s.fails(x)


@scenario
def calls(s):
    swap = function(lambda a, b: (b, a * b, tf.constant("text")), FLOATS, FLOATS)
    for op in ops.PartitionedCall, ops.StatefulPartitionedCall:
        types = [tf.float32, tf.float32, tf.string]
        s.run(op(args=[s.fed([1.0, 2.0]), s.fed(3.0)], Tout=types, f=swap))
        s.fails(op(args=[s.fed([1.0, 2.0]), s.fed([1.0, 2.0, 3.0])], Tout=types, f=swap))


@scenario
def calls_keep_side_effects_in_order(s):
    count = counter(s)

    @tf.function(autograph=False)
    def step(amount):
        count.assign(count * 2)
        count.assign_add(amount)

    @tf.function(autograph=False)
    def steps():
        step(tf.constant(1))
        between = count.read_value()
        step(tf.constant(5))
        return between

    between = steps()
    for _ in range(2):
        s.run(between)
        s.run(count.value())
    s.run(between.op)
    s.run(count.value())


@scenario
def conditions_of_any_type(s):
    branches = {
        "then_branch": function(lambda x: x + 1.0, FLOATS),
        "else_branch": function(lambda x: tf.stack([x, x]), FLOATS),
    }
    for op in ops.If, ops.StatelessIf:
        for condition in True, False, 0, 3, 0.0, -0.5, "", "a", [False], [], [0, 0]:
            s.run(op(cond=s.fed(condition), input=[s.fed([1.0])], Tout=[tf.float32], **branches))


@scenario
def only_the_chosen_branch_runs(s):
    count = counter(s)
    choice = tf1.placeholder(tf.bool, [])
    table = tf.constant([1, 2])
    index = s.fed(7)
    result = tf.cond(choice, lambda: count.assign_add(1), lambda: tf.gather(table, index))
    s.run(result, feeds={choice: True})
    s.fails(result, feeds={choice: False})
    s.run(result, feeds={choice: False, index: 1})
    s.run(count.value())
    s.run(tf.cond(tf.constant(True), lambda: 1, lambda: tf.gather(table, 7 + 0 * index)))


@scenario
def cases(s):
    branches = [function(body, FLOATS) for body in (lambda x: x + 1.0, tf.negative, tf.square)]
    index = tf1.placeholder(tf.int32)
    for op in ops.Case, ops.StatelessCase:
        result = op(branch_index=index, input=[s.fed([3.0])], Tout=[tf.float32], branches=branches)
        for value in 0, 1, 2, 3, -1:
            s.run(result, feeds={index: value})
        s.fails(result, feeds={index: [0, 1]})


@scenario
def cases_with_state(s):
    count = counter(s)
    index = tf1.placeholder(tf.int32, [])
    result = tf.switch_case(index, [lambda: count.assign_add(1), lambda: count.assign(count * 10)])
    for value in 0, 1, 0, 5:
        s.run(result, feeds={index: value})


@scenario
def loops(s):
    integer = tf.TensorSpec([], tf.int32)
    # The condition is an integer, and the body swaps two of its values.
    condition = function(lambda n, a, b: n, integer, FLOATS, FLOATS)
    body = function(lambda n, a, b: (n - 1, b, a + b), integer, FLOATS, FLOATS)
    for op in ops.While, ops.StatelessWhile:
        for count in 0, 1, 10:
            start = [s.fed(count), s.fed([0.0, 2.0]), s.fed([1.0, 1.0])]
            s.run(op(input=start, cond=condition, body=body))
        start = [s.fed(1), s.fed([0.0, 2.0]), s.fed([1.0, 1.0, 1.0])]
        s.fails(op(input=start, cond=condition, body=body))


@scenario
def shapes_that_grow(s):
    limit = tf1.placeholder(tf.int32, [])
    result = tf.while_loop(
        lambda i, x, text: i < limit,
        lambda i, x, text: (i + 1, tf.concat([x, x + 1.0], 0), text + "ab"),
        (0, tf.zeros([1, 2]), tf.constant("")),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, 2]), tf.TensorShape([])),
    )
    for value in 3, 0, 1, 3:
        s.run(result, feeds={limit: value})


@scenario
def nesting(s):
    def collatz_steps(n):
        def body(n, steps):
            return tf.cond(tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), steps + 1

        return tf.while_loop(lambda n, _: n > 1, body, (n, 0))[1]

    def total(limit):
        return tf.while_loop(
            lambda n, _: n <= limit, lambda n, t: (n + 1, t + collatz_steps(n)), (1, 0)
        )[1]

    limit = tf1.placeholder(tf.int32, [])
    result = tf.cond(limit > 0, lambda: total(limit), lambda: -1)
    for value in 7, 0, 1:
        s.run(result, feeds={limit: value})


@scenario
def variables_in_loops(s):
    count = counter(s)

    @tf.function(autograph=False)
    def run(limit):
        def body(total):
            count.assign_add(1)
            return (total + count,)

        return tf.while_loop(lambda _: count < limit, body, (0,))

    limit = tf1.placeholder(tf.int32, [])
    result = run(limit)
    for value in 4, 4, 6:
        s.run(result, feeds={limit: value})
        s.run(count.value())


@scenario
def map_and_scan(s):
    rows = tf1.placeholder(tf.float32, [None, 2])
    weights = tf.constant([[0.5, -1.0], [0.25, 2.0]])
    mapped = tf.map_fn(lambda row: row * tf.reduce_sum(row), rows)
    states = tf.scan(lambda h, row: tf.tanh(h @ weights + row), rows, tf.zeros([1, 2]))
    for value in [[1, 2], [3, 4], [-1, 0]], [[0.5, 0.25]]:
        s.run(mapped, states, feeds={rows: value})


@scenario
def gradients_of_conditionals_and_loops(s):
    x = tf1.placeholder(tf.float32, [])
    y = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * x + 1.0), (0, x))[1]
    z = tf.cond(x > 0, lambda: tf.square(x * x), lambda: tf.exp(x * 2.0))
    slopes = tf.gradients(y, x), tf.gradients(z, x)
    for value in 1.5, -0.5:
        s.run(y, z, slopes, feeds={x: value})
