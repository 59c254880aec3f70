"""Datasets in memory, iterators, and TF1's summaries and queue handles."""

import numpy as np
import tensorflow as tf
from recorder import scenario

ops = tf.raw_ops
TABLE = np.arange(6, dtype=np.float32).reshape(3, 2)


def iterator_of(types, shapes, name="", make=ops.IteratorV2):
    structure = {"output_types": types, "output_shapes": shapes}
    handle = make(shared_name=name, container="", **structure)
    return handle, ops.IteratorGetNext(iterator=handle, **structure)


def start(s, handle, components, shapes, make=ops.TensorSliceDataset):
    dataset = make(components=[s.fed(value) for value in components], output_shapes=shapes)
    return ops.MakeIterator(dataset=dataset, iterator=handle)


@scenario
def one_element(s):
    shapes = [[3, 2], []]
    handle, element = iterator_of([tf.float32, tf.string], shapes, make=ops.Iterator)
    restart = start(s, handle, [TABLE, "text"], shapes, ops.TensorDataset)
    s.fails(element)
    for _ in range(2):
        s.run(restart)
        s.run(element)
        s.fails(element)


@scenario
def rows(s):
    handle, element = iterator_of([tf.float32, tf.string], [[None], []])
    s.run(start(s, handle, [TABLE, ["a", "b", "c"]], [[2], []]))
    for _ in range(3):
        s.run(element)
    s.fails(element)
    s.run(start(s, handle, [TABLE[:0], np.zeros([0], bytes)], [[2], []]))
    s.fails(element)


@scenario
def iterators_are_shared_only_by_name(s):
    handle, element = iterator_of([tf.int32], [[]], "shared")
    s.run(start(s, handle, [[1, 2]], [[]]))
    s.run(element)
    s.run(iterator_of([tf.int32], [[]], "shared")[1])
    s.fails(iterator_of([tf.int64], [[]], "shared")[1])
    unnamed, _ = iterator_of([tf.int32], [[]])
    s.run(start(s, unnamed, [[1, 2]], [[]]))
    s.fails(iterator_of([tf.int32], [[]])[1])


@scenario
def structures_that_disagree(s):
    handle, _ = iterator_of([tf.float32], [[2]])
    s.fails(start(s, handle, [TABLE.T], [[3]]))
    s.fails(start(s, handle, [TABLE.T], [[2]]))
    s.fails(start(s, handle, [[[1, 2]]], [[2]]))
    s.fails(start(s, handle, [TABLE, TABLE], [[2], [2]]))
    s.fails(start(s, handle, [1.0], [[]]))
    pair, _ = iterator_of([tf.float32] * 2, [[2], [2]])
    s.fails(start(s, pair, [TABLE, TABLE[:2]], [[2], [2]]))
    s.run(start(s, handle, [TABLE], [[2]]))
    s.fails(ops.IteratorGetNext(iterator=handle, output_types=[tf.int32], output_shapes=[[2]]))


@scenario
def tensor_summaries(s):
    for value in (TABLE, 7, TABLE[:0], ["a", ""], [True]):
        s.run(ops.TensorSummary(tensor=s.fed(value), labels=["label"]))


@scenario
def queue_handles(s):
    for container in ("", "box"):
        s.run(
            ops.RandomShuffleQueue(component_types=[tf.int32], container=container, shared_name="q")
        )
