"""Ragged tensors inside variants."""

import numpy as np
import tensorflow as tf
from recorder import scenario

ops = tf.raw_ops
I32, I64 = tf.int32, tf.int64
OUTER, INNER = [0, 2, 2, 3, 5], [0, 1, 4, 4, 5, 7]
VALUES = np.arange(14, dtype=np.float32).reshape(7, 2)


def encode(s, splits, values, batched, dtype=I64):
    return ops.RaggedTensorToVariant(
        rt_nested_splits=[s.fed(level, dtype) for level in splits],
        rt_dense_values=s.fed(values),
        batched_input=batched,
    )


def decode(encoded, item_rank, rank, values=tf.float32, splits=I64):
    return ops.RaggedTensorFromVariant(
        encoded_ragged=encoded,
        input_ragged_rank=item_rank,
        output_ragged_rank=rank,
        Tvalues=values,
        Tsplits=splits,
    )


@scenario
def whole_tensors(s):
    s.run(decode(encode(s, [OUTER, INNER], VALUES, False), 2, 2))
    s.run(decode(encode(s, [INNER], list("abcdefg"), False, I32), -1, 1, tf.string, I32))
    s.run(decode(encode(s, [], VALUES, False), 0, 0))
    twice = tf.stack([encode(s, [INNER], VALUES, False), encode(s, [[0, 3]], VALUES[:3], False)])
    s.run(decode(twice, 1, 2))


@scenario
def rows(s):
    encoded = encode(s, [OUTER, INNER], VALUES, True)
    s.run(tf.shape(encoded), decode(encoded, 1, 2), decode(encoded, -1, 2))
    s.run([decode(encoded[row], 1, 1) for row in range(4)])
    s.run(decode(tf.gather(encoded, [3, 1, 3]), 1, 2))
    s.run(decode(tf.reshape(encoded, s.fed([2, 2])), 1, 3))
    s.run(decode(encoded[:0], 1, 2))
    flat = encode(s, [INNER], list("abcdefg"), True, I32)
    s.run(decode(flat, 0, 1, tf.string, I32), decode(flat[1], 0, 0, tf.string, I32))


@scenario
def dense_rows(s):
    encoded = tf.reshape(encode(s, [], VALUES, True), s.fed([-1]))
    s.run(tf.shape(encoded), decode(encoded, 0, 0), decode(encoded, 0, 1), decode(encoded[2], 0, 0))


@scenario
def map_over_rows(s):
    ragged = tf.RaggedTensor.from_row_splits(
        tf.ensure_shape(s.fed(VALUES[:, 0]), [None]), INNER, validate=False
    )
    mapped = tf.map_fn(
        lambda row: tf.concat([row, row + 1], 0),
        ragged,
        fn_output_signature=tf.RaggedTensorSpec([None], tf.float32, ragged_rank=0),
    )
    s.run(mapped.row_splits, mapped.values)


@scenario
def mistakes(s):
    s.fails(tf.size(encode(s, [[INNER]], VALUES, True)))
    s.fails(tf.size(encode(s, [[]], VALUES, True)))
    s.fails(decode(encode(s, [[0, 9]], VALUES, True), 0, 1))
    s.fails(decode(encode(s, [[0, 5, 3, 7]], VALUES, True), 0, 1))
    encoded = tf.reshape(encode(s, [OUTER, INNER], VALUES, True), s.fed([4]))
    s.fails(decode(encoded, 0, 1))
    s.fails(decode(encoded, 1, 3))
    s.fails(decode(encoded, 1, 2, values=I32))
    s.fails(decode(encoded, 1, 2, splits=I32))
    s.fails(decode(ops.OptionalNone(), 1, 1))
    unlike = tf.stack([encode(s, [INNER], VALUES, False), encode(s, [INNER], VALUES[:, :1], False)])
    s.fails(decode(unlike, 1, 2))
    s.fails(decode(tf.reshape(encode(s, [INNER], VALUES, True), s.fed([-1])), 0, 0))
