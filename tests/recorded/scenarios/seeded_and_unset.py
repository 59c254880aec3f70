"""Ops whose results are fixed only by an attribute: fractional pools, and Empty."""

import itertools

import numpy as np
import tensorflow as tf
from recorder import scenario

POOLS = (tf.raw_ops.FractionalMaxPool, tf.raw_ops.FractionalAvgPool)


def image(shape, dtype=np.float32):
    return np.random.default_rng(1).uniform(-50, 50, shape).astype(dtype)


@scenario
def fractional_pools(s):
    cases = [
        (image([2, 10, 13, 2]), 1.44, 1.73, 1, 2),
        (image([1, 23, 9, 1], np.float64), 2.3, 1.0, 87654321, 0),
        (image([1, 12, 17, 3], np.int32), 3.0, 4.9, 0, 5),
        (image([1, 7, 5, 1], np.int64), 7.0, 1.2, -3, 1 << 40),
        (image([1, 150, 3, 1]), 1.1, 1.5, 11, 12),
    ]
    for value, rows, columns, seed, seed2 in cases:
        fed = s.fed(value)
        pooled = [
            pool(
                value=fed,
                pooling_ratio=[1, rows, columns, 1],
                pseudo_random=pseudo_random,
                overlapping=overlapping,
                deterministic=True,
                seed=seed,
                seed2=seed2,
            )
            for pool, pseudo_random, overlapping in itertools.product(POOLS, *[(False, True)] * 2)
        ]
        s.run(pooled)
    s.run(pooled)


@scenario
def fractional_pools_that_need_no_seed(s):
    fed = s.fed(image([1, 6, 6, 2]))
    for pool, pseudo_random in itertools.product(POOLS, (False, True)):
        s.run(pool(value=fed, pooling_ratio=[1, 2, 3, 1], pseudo_random=pseudo_random))


@scenario
def fractional_pool_mistakes(s):
    square = image([2, 4, 4, 2])
    for pool in POOLS:
        s.fails(pool(value=s.fed(square[0]), pooling_ratio=[1, 2, 2, 1]))
        s.fails(pool(value=s.fed(square[:0]), pooling_ratio=[1, 2, 2, 1]))
        s.fails(pool(value=s.fed(square), pooling_ratio=[1, 5, 2, 1]))
        s.fails(pool(value=s.fed(square), pooling_ratio=[2, 2, 2, 2]))
        s.fails(pool(value=s.fed(square), pooling_ratio=[1, 2, 2, 1], seed=1))


@scenario
def empty(s):
    for dtype in (tf.float32, tf.float16, tf.int64, tf.uint8, tf.bool, tf.string, tf.complex64):
        s.run(tf.raw_ops.Empty(shape=s.fed([2, 3]), dtype=dtype, init=True))
    s.run(tf.raw_ops.Empty(shape=s.fed([], tf.int32), dtype=tf.int32, init=True))
    s.run(tf.raw_ops.Empty(shape=s.fed([4, 0]), dtype=tf.float64))
    s.fails(tf.raw_ops.Empty(shape=s.fed([2, -1]), dtype=tf.int32))
    s.fails(tf.raw_ops.Empty(shape=s.fed([[2]]), dtype=tf.int32))
    s.fails(tf.raw_ops.Empty(shape=s.fed(2), dtype=tf.int32))
