"""Tensor lists and optional values."""

import numpy as np
import tensorflow as tf
from recorder import scenario

ops = tf.raw_ops
F32 = tf.float32
ROWS = np.arange(6, dtype=np.float32).reshape(3, 2)
SCALAR = np.zeros([0], np.int32)
NO_INDICES = np.zeros([0], np.int32)


def empty(shape, limit=-1, dtype=F32):
    return ops.EmptyTensorList(element_shape=shape, max_num_elements=limit, element_dtype=dtype)


def reserve(shape, size, dtype=F32):
    return ops.TensorListReserve(element_shape=shape, num_elements=size, element_dtype=dtype)


def from_tensor(tensor, shape=-1):
    return ops.TensorListFromTensor(tensor=tensor, element_shape=shape)


def push(items, *tensors):
    for tensor in tensors:
        items = ops.TensorListPushBack(input_handle=items, tensor=tensor)
    return items


def pop(items, shape=-1, dtype=F32):
    return ops.TensorListPopBack(input_handle=items, element_shape=shape, element_dtype=dtype)


def put(items, index, item, **attrs):
    return ops.TensorListSetItem(input_handle=items, index=index, item=item, **attrs)


def get(items, index, shape=-1, dtype=F32):
    return ops.TensorListGetItem(
        input_handle=items, index=index, element_shape=shape, element_dtype=dtype
    )


def stack(items, shape=-1, dtype=F32, **attrs):
    return ops.TensorListStack(
        input_handle=items, element_shape=shape, element_dtype=dtype, **attrs
    )


def length(items):
    return ops.TensorListLength(input_handle=items)


def opaque(s, items):
    """The list, without the dtype and shape that graph construction would check."""
    hidden = tf.compat.v1.placeholder_with_default(items, None)
    return ops.Reshape(tensor=hidden, shape=s.fed(SCALAR))


@scenario
def push_and_pop(s):
    items = push(empty(s.fed([-1]), 2), s.fed([1.0]), s.fed([2.0, 3.0]))
    rest, last = pop(items)
    s.run(length(items), length(rest), last, stack(rest))
    s.fails(length(push(items, s.fed([4.0]))))
    s.fails(length(push(rest, s.fed(4.0))))
    s.fails(stack(items))
    s.fails(pop(pop(rest)[0])[1])
    s.run(pop(reserve(s.fed([-1, 2]), 1), s.fed([3, -1]))[1])
    s.fails(pop(reserve(s.fed([-1]), 1))[1])


@scenario
def set_and_get(s):
    items = put(reserve(s.fed(-1), s.fed(3)), s.fed(1), s.fed([1.0, 2.0]))
    s.run(get(items, s.fed(1)), get(items, s.fed(2)), stack(items), stack(items, num_elements=3))
    s.run(stack(put(items, s.fed(4), [3.0, 4.0], resize_if_index_out_of_bounds=True)))
    for index in -1, 3:
        s.fails(get(items, s.fed(index)))
        s.fails(length(put(items, s.fed(index), [1.0, 2.0])))
    s.fails(stack(items, num_elements=2))
    s.fails(stack(items, s.fed([3])))
    s.fails(get(put(items, 0, s.fed([1.0])), 2))
    s.fails(length(put(reserve(s.fed([2]), 1), 0, s.fed([1.0]))))
    s.fails(length(reserve([2], s.fed(-1))))
    s.fails(length(reserve([2], s.fed([1, 1]))))


@scenario
def lists_are_values(s):
    original = from_tensor(s.fed(ROWS))
    first, second = put(original, 0, [7.0, 7.0]), put(original, 1, [8.0, 8.0])
    longer, shorter = push(first, [9.0, 9.0]), pop(first)[0]
    stacks = [stack(items) for items in (original, first, second, longer, shorter)]
    s.run(stacks)
    s.run(stacks)
    constant = put(reserve(SCALAR, 2), 0, 1.0)
    changed = stack(put(constant, 0, get(constant, 0) + s.fed(1.0)))
    s.run(changed)
    s.run(changed)


@scenario
def element_shapes(s):
    for shape in -1, SCALAR, [2, -1], np.int64([0, 3]):
        items = empty(s.fed(shape))
        s.run(
            [
                ops.TensorListElementShape(input_handle=items, shape_type=t)
                for t in (tf.int32, tf.int64)
            ]
        )
    for shape in 2, [-2], [[1]]:
        s.fails(length(empty(s.fed(shape))))
    s.run(stack(empty(s.fed([2, -1])), s.fed([-1, 3])), stack(reserve(s.fed([2]), 3)))
    s.fails(stack(empty(s.fed([-1]))))
    s.fails(stack(reserve(s.fed([-1]), 2)))
    s.fails(stack(reserve(s.fed([2]), 2), s.fed([3])))
    s.fails(length(from_tensor(s.fed(ROWS), s.fed([3]))))
    s.fails(length(from_tensor(s.fed(1.0))))


@scenario
def dtypes(s):
    for value in ["a", "b" * 30], [True, True], [1j, 2], np.float16([1, 2]), np.int64([[], []]):
        tensor = s.fed(value)
        items = ops.TensorListResize(input_handle=from_tensor(tensor), size=3)
        s.run(stack(items, dtype=tensor.dtype), get(items, 1, dtype=tensor.dtype))
    floats = opaque(s, from_tensor(ROWS))
    s.fails(get(floats, 0, dtype=tf.int32))
    s.fails(stack(floats, dtype=tf.float64))
    s.fails(length(push(floats, [1, 2])))
    s.fails(length(put(floats, 0, ["a", "b"])))
    s.fails(length(ops.OptionalNone()))


@scenario
def lists_of_lists(s):
    inner = from_tensor(s.fed(ROWS))
    outer = push(empty(SCALAR, dtype=tf.variant), inner, pop(inner)[0])
    s.run([stack(get(outer, i, dtype=tf.variant)) for i in range(2)])


@scenario
def resize(s):
    items = from_tensor(s.fed(ROWS), [2])
    s.run([stack(ops.TensorListResize(input_handle=items, size=s.fed(n))) for n in (0, 2, 5)])
    s.fails(length(ops.TensorListResize(input_handle=items, size=s.fed(-1))))


@scenario
def gather_and_scatter(s):
    def gather(items, indices, shape=-1):
        return ops.TensorListGather(
            input_handle=items,
            indices=s.fed(indices),
            element_shape=s.fed(shape),
            element_dtype=F32,
        )

    def scatter(indices, size):
        return ops.TensorListScatterV2(
            tensor=s.fed(ROWS), indices=s.fed(indices), element_shape=-1, num_elements=s.fed(size)
        )

    def scatter_into(items, rows, indices):
        return ops.TensorListScatterIntoExistingList(
            input_handle=items, tensor=s.fed(rows), indices=s.fed(indices)
        )

    items = scatter([4, 0, 2], -1)
    s.run(stack(items), stack(scatter([1, 0, 1], 4)), gather(items, [2, 1, 2]))
    s.run(stack(ops.TensorListScatter(tensor=ROWS, indices=[2, 3, 0], element_shape=[2])))
    s.run(gather(items, NO_INDICES, [2]), gather(items, [1], [2]))
    s.run(stack(scatter_into(items, -ROWS[:2], [5, 0])), stack(items))
    s.run(stack(scatter_into(items, ROWS[:0], NO_INDICES)))
    s.fails(gather(items, [5]))
    s.fails(gather(items, [1]))
    s.fails(length(scatter([0, 1, 3], 3)))
    s.fails(length(scatter([0, 1, -1], -1)))
    s.fails(length(scatter([0, 1], -1)))
    s.fails(length(scatter([0, 1, 2], -2)))
    s.fails(length(scatter_into(items, ROWS, [0])))
    s.fails(length(scatter_into(items, 1.0, [0])))


@scenario
def split_and_concat(s):
    def split(lengths, shape=-1):
        return ops.TensorListSplit(
            tensor=s.fed(ROWS), element_shape=s.fed(shape), lengths=s.fed(lengths, tf.int64)
        )

    def concat(items, shape=-1, leading=()):
        return ops.TensorListConcatV2(
            input_handle=items,
            element_shape=s.fed(shape),
            leading_dims=s.fed(leading, tf.int64),
            element_dtype=F32,
        )

    items = split([2, 0, 1])
    s.run(concat(items), get(items, 1), ops.TensorListConcat(input_handle=items, element_dtype=F32))
    s.run(concat(empty(-1), [-1, 2]), concat(reserve(-1, 2), [3, 1]))
    with_gap = ops.TensorListResize(input_handle=items, size=4)
    s.run(concat(with_gap, leading=[2, 0, 1, 3]))
    s.run(concat(put(reserve(-1, 2), 1, s.fed(ROWS))))
    s.fails(concat(with_gap))
    s.fails(concat(empty(-1)))
    s.fails(concat(from_tensor(s.fed([1.0, 2.0]))))
    s.fails(concat(push(items, s.fed([[1.0]]))))
    for lengths in [2, 2], [1, 1], [4, -1]:
        s.fails(length(split(lengths)))
    s.fails(length(split([3], [-1, 3])))


@scenario
def long_loops_are_linear(s):
    count = s.fed(200_000)

    def body(i, pushed, filled):
        return i + 1, push(pushed, i), put(filled, i, i)

    start = 0, empty(SCALAR, dtype=tf.int32), reserve(SCALAR, count, tf.int32)
    _, *lists = tf.while_loop(lambda i, *_: i < tf.reshape(count, []), body, start)
    s.run([tf.reduce_sum(tf.cast(stack(items, dtype=tf.int32), tf.int64)) for items in lists])


@scenario
def optionals(s):
    def unwrap(optional, types, shapes):
        return ops.OptionalGetValue(optional=optional, output_types=types, output_shapes=shapes)

    some, none = ops.OptionalFromValue(components=[s.fed(ROWS), s.fed("a")]), ops.OptionalNone()
    s.run(ops.OptionalHasValue(optional=some), ops.OptionalHasValue(optional=none))
    s.run(unwrap(some, [F32, tf.string], [[None, 2], None]))
    s.fails(unwrap(none, [F32], [None]))
    s.fails(unwrap(some, [F32], [None]))
    s.fails(unwrap(some, [F32, tf.int32], [None, None]))
    s.fails(unwrap(some, [F32, tf.string], [[3], None]))
    s.fails(ops.OptionalHasValue(optional=empty(-1)))
