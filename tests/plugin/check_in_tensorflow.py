"""One binary in both runtimes, in one process. scripts/checks/custom-ops runs it."""

import sys

import numpy as np

import tailrace

EXAMPLE, SAMPLE = (f"{sys.argv[1]}/{name}.so" for name in ("example", "sample"))

# Each runtime is the first to load one of the libraries, and Tailrace starts before TensorFlow.
our_example = tailrace.load_op_library(EXAMPLE)
import tensorflow as tf  # noqa: E402

their_example, their_sample = tf.load_op_library(EXAMPLE), tf.load_op_library(SAMPLE)
our_sample = tailrace.load_op_library(SAMPLE)


def results(example, sample):
    tensors = [
        example.namespace_nested_zero_out([5, 4, 3, 2, 1]),
        example.sliding_window([1.0, 5.0, 2.0], reduction="max"),
        sample.twice(["", "ab", "c" * 20]),
        sample.twice(np.arange(1000, dtype=np.float16)),
        sample.lists([[[1], [2]], 3], ["a" * 50, 1.5]),
    ]
    return [np.asarray(tensor.numpy()).tolist() for tensor in tf.nest.flatten(tensors)]


assert results(our_example, our_sample) == results(their_example, their_sample)
# TensorFlow takes a tensor attribute only in a graph.
described = tf.function(lambda: their_sample.describe(shape=[2]))()
assert described.numpy() == our_sample.describe(shape=[2]).numpy()

for how in ("refuse", "throw early", "throw", "rank", "dtype", "shape", "check", "nothing"):
    errors = []
    for sample in (our_sample, their_sample):
        try:
            sample.misbehave([1.0], how)
        except (tf.errors.OpError, tailrace.errors.OpError) as error:
            errors.append(type(error).__name__)
    assert len(errors) == 2 and errors[0] == errors[1], (how, errors)

traced = tf.function(their_example.zero_out).get_concrete_function(
    tf.TensorSpec([None, 3], "int32")
)
assert traced.structured_outputs.shape.as_list() == [None, 3]
print("TensorFlow and Tailrace agree.")
