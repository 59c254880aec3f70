"""FIFO queues, in their resource and reference forms."""

import numpy as np
import tensorflow as tf
from recorder import scenario

TABLE = np.arange(10, dtype=np.float32).reshape(5, 2)
WORDS = ["a", "", "a string too long to be stored inline", "d", "e"]


class Queue:
    """`suffix` is "V2" for the resource ops, or empty."""

    def __init__(self, s, types, suffix="V2", **attrs):
        self.s, self.types, self.suffix = s, types, suffix
        self.handle = getattr(tf.raw_ops, f"FIFOQueue{suffix}")(component_types=types, **attrs)

    def op(self, name, **arguments):
        return getattr(tf.raw_ops, f"Queue{name}{self.suffix}")(handle=self.handle, **arguments)

    def put(self, *values, form="", **attrs):
        return self.op(f"Enqueue{form}", components=[self.s.fed(v) for v in values], **attrs)

    def take(self, count=None, form="Many"):
        if count is None:
            return self.op("Dequeue", component_types=self.types)
        return self.op(f"Dequeue{form}", n=self.s.fed(count), component_types=self.types)


@scenario
def first_in_first_out(s):
    for suffix in ("V2", ""):
        queue = Queue(s, [tf.float32, tf.string], suffix)
        size, take = queue.op("Size"), queue.take()
        s.run(size)
        s.run(queue.put(TABLE, "one"))
        s.run(queue.put(TABLE[:0], WORDS))
        s.run(queue.put(TABLE, WORDS, form="Many"))
        for _ in range(7):
            s.run(size)
            s.run(take)
        s.run(size)


@scenario
def batches(s):
    for suffix in ("V2", ""):
        queue = Queue(s, [tf.float32, tf.string], suffix, shapes=[[2], []], capacity=6)
        s.run(queue.take(0))
        s.run(queue.put(TABLE, WORDS, form="Many"))
        s.run(queue.put(TABLE[:0], np.zeros([0], bytes), form="Many"))
        s.run(queue.put(TABLE[0], "last"))
        s.run(queue.take(3))
        s.run(queue.take(2, "UpTo"))
        s.run(queue.take(0, "UpTo"))
        s.run(queue.take())


@scenario
def elements_without_bytes(s):
    queue = Queue(s, [tf.int64], shapes=[[0, 2]])
    s.run(queue.put(np.zeros([3, 0, 2], np.int64), form="Many"))
    s.run(queue.take(2))
    s.run(queue.op("Size"))


@scenario
def closing(s):
    for suffix, cancel in (("V2", False), ("V2", True), ("", False)):
        queue = Queue(s, [tf.float32], suffix, shapes=[[2]])
        is_closed, close = queue.op("IsClosed"), queue.op("Close", cancel_pending_enqueues=cancel)
        s.run(queue.put(TABLE, form="Many"))
        s.run(is_closed)
        s.run(close)
        s.run(is_closed)
        s.fails(queue.put(TABLE[0]))
        s.fails(queue.put(TABLE, form="Many"))
        s.run(queue.put(TABLE[:0], form="Many"))
        s.run(queue.take())
        s.fails(queue.take(5))
        s.run(queue.op("Size"))
        s.run(queue.take(1))
        s.run(queue.take(5, "UpTo"))
        s.fails(queue.take(1, "UpTo"))
        s.fails(queue.take())
        s.run(queue.take(0))
        (s.run if cancel else s.fails)(close)


@scenario
def sharing(s):
    first, second = (Queue(s, [tf.int32], suffix, shared_name="q") for suffix in ("V2", ""))
    s.run(second.handle)
    s.run(first.put(7))
    s.run(Queue(s, [tf.int32]).op("Size"))
    s.run(Queue(s, [tf.int32], shared_name="q", container="box").op("Size"))
    s.run(second.take())
    s.fails(Queue(s, [tf.int64], shared_name="q").op("Size"))
    s.fails(Queue(s, [tf.int32], shared_name="q", capacity=3).op("Size"))
    s.fails(Queue(s, [tf.int32], shared_name="q", shapes=[[]]).op("Size"))


@scenario
def mistakes(s):
    queue = Queue(s, [tf.float32, tf.int32], shapes=[[2], []])
    s.fails(queue.put(TABLE[0]))
    s.fails(queue.put(TABLE[0], 1.0))
    s.fails(queue.put(TABLE, 1))
    s.fails(queue.put(TABLE[0], 1, timeout_ms=5))
    s.fails(queue.put(TABLE, [1, 2], form="Many"))
    s.fails(queue.put(TABLE.T, [1, 2], form="Many"))
    s.fails(queue.take(-1))
    s.run(queue.put(TABLE[0], 1))
    s.fails(queue.op("Dequeue", component_types=[tf.float32, tf.int64]))
    s.run(queue.op("Size"))
    shapeless = Queue(s, [tf.int32])
    s.run(shapeless.put(1))
    s.fails(shapeless.take(1))
    s.fails(shapeless.take(1, "UpTo"))
    s.fails(Queue(s, [tf.int32], shapes=[[], []]).op("Size"))
    s.fails(Queue(s, [tf.int32], shapes=[[None]]).op("Size"))
