"""Checkpoints and plain files.

In a scenario named save_*, the runs without fetches write and the others only read, so that one
library can make the first kind and another the second.
"""

from pathlib import Path

import numpy as np
import tensorflow as tf
from recorder import scenario, tf1

ops = tf.raw_ops
TABLE = np.arange(24, dtype=np.float32).reshape(4, 6)
NUMBER_TYPES = [
    tf.uint8, tf.float32, tf.float16, tf.bfloat16, tf.float64, tf.complex64, tf.complex128,
    tf.int8, tf.int16, tf.int32, tf.int64, tf.uint16, tf.uint32, tf.uint64, tf.bool,
]  # fmt: skip
# Three bytes come first, so TensorFlow leaves the others misaligned.
SAMPLES = {dtype.name: np.arange(3).astype(dtype.as_numpy_dtype) for dtype in NUMBER_TYPES} | {
    "strings": np.array([[b"", b"\0\xff"], [b"a", b"long " * 40]], object),
    "no strings": np.zeros([0], object),
    "scalar": np.float32(1.5),
    "empty": np.zeros([2, 0], np.int32),
}


def save(prefix, tensors, specs=None):
    names, values = zip(*tensors, strict=True)
    specs = [""] * len(names) if specs is None else specs
    return ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=specs, tensors=values)


def restore(prefix, name, spec="", dtype=tf.float32):
    return ops.RestoreV2(
        prefix=prefix, tensor_names=[name], shape_and_slices=[spec], dtypes=[dtype]
    )


def merge(prefixes, destination, **attrs):
    return ops.MergeV2Checkpoints(
        checkpoint_prefixes=prefixes, destination_prefix=destination, **attrs
    )


def restore_samples(prefix):
    dtypes = [tf.as_dtype(value.dtype) for value in SAMPLES.values()]
    return ops.RestoreV2(
        prefix=prefix,
        tensor_names=list(SAMPLES),
        shape_and_slices=[""] * len(dtypes),
        dtypes=dtypes,
    )


def partitioned_checkpoint():
    """Steps that leave two shards of slices, and the tensors to read back from them."""
    tall = tf.range(20_000)
    steps = [
        save(
            "a/part",
            [("table", TABLE[:1]), ("table", TABLE[1:, :2]), ("whole", TABLE)],
            ["4 6 0,1:-", "4 6 1,3:0,2", "4 6 -:0,6"],
        ),
        save(
            "a/part2",
            [("table", TABLE[1:, 2:]), ("words", ["a", "b"]), ("words", ["c"])],
            ["4 6 1,3:2,4", "3 0,2", "3 2,1"],
        ),
        save(
            "b/part",
            [("tall", tall[19_998:]), ("tall", tall[64:66])],
            ["20000 19998,2", "20000 64,2"],
        ),
        merge(["a/part", "a/part2", "b/part"], "model"),
    ]
    reads = [
        *(
            restore("model", "table", spec)
            for spec in ("", "4 6 0,1:-", "4 6 0,3:1,2", "4 6 -:5,1")
        ),
        restore("model", "whole", "4 6 1,2:3,2"),
        restore("model", "words", "3 0,2", tf.string),
        restore("model", "tall", "20000 19999,1", tf.int32),
        restore("model", "tall", "20000 64,2", tf.int32),
    ]
    return steps, reads


def run_in_tensorflow(*steps):
    with tf1.Session() as session:
        for step in steps:
            session.run(step)


@scenario
def save_every_dtype(s):
    s.run(save("new/model", SAMPLES.items()))
    s.run(restore_samples("new/model"))


@scenario
def save_over_an_old_checkpoint(s):
    for value in TABLE, -TABLE[0]:
        s.run(save("model", [("table", s.fed(value))]))
        s.run(restore("model", "table"))


@scenario
def save_slices_and_merge(s):
    steps, reads = partitioned_checkpoint()
    for step in steps:
        s.run(step)
    s.run(reads)
    s.fails(restore("a/part", "whole"))


@scenario
def restore_every_dtype(s):
    run_in_tensorflow(save("model", SAMPLES.items()))
    s.run(restore_samples(s.fed("model")))


@scenario
def restore_slices(s):
    steps, reads = partitioned_checkpoint()
    run_in_tensorflow(*steps)
    s.run(reads)
    s.fails(restore("model", "tall", dtype=tf.int32))
    for spec in "4 7 -:-", "4 6 3,2:-", "4 6 -", "4 6 0,0:-", "4 x -:-", "-:-", "4 6 -1,2:-":
        s.fails(restore("model", "whole", s.fed(spec)))


@scenario
def restore_errors(s):
    run_in_tensorflow(
        *(save(name, [("table", TABLE)]) for name in ("model", "flipped", "short", "lost"))
    )
    shard = ".data-00000-of-00001"
    Path(f"flipped{shard}").write_bytes(b"\1" + TABLE.tobytes()[1:])
    Path(f"short{shard}").write_bytes(TABLE.tobytes()[:-1])
    Path(f"lost{shard}").unlink()
    Path("torn.index").write_bytes(Path("model.index").read_bytes()[:-1])
    for prefix in "absent", "flipped", "short", "lost", "torn":
        s.fails(restore(prefix, "table"))
    s.fails(restore("model", "absent"))
    s.fails(restore("model", "table", dtype=tf.int32))
    s.fails(restore(s.fed(["model", "model"]), "table"))
    s.fails(
        ops.RestoreV2(
            prefix="model",
            tensor_names=s.fed(["table"] * 2),
            shape_and_slices=s.fed([""] * 2),
            dtypes=[tf.float32],
        )
    )


@scenario
def saving_and_merging_errors(s):
    s.fails(save("model", [("twice", 1.0), ("twice", 2.0)]))
    s.fails(save("model", [("table", TABLE)], ["4 6 0,1:-"]))
    s.fails(save("model", [("table", TABLE)], s.fed(["", ""])))
    s.run(save("a", [("table", TABLE)]), save("b", [("table", TABLE)]))
    s.fails(merge(["a", "b"], "model"))
    s.fails(merge(["a", "absent"], "model"))
    s.fails(merge(["absent"], "model", allow_missing_files=True))
    s.run(merge(["absent", "a"], "new/model", allow_missing_files=True, delete_old_dirs=False))
    s.run(restore("new/model", "table"))


@scenario
def saver_restores_partitioned_variables(s):
    partitioner = tf1.fixed_size_partitioner(3)
    start = tf.constant_initializer(1.5)
    table = tf1.get_variable("table", [4, 2], initializer=start, partitioner=partitioner)
    saver = tf1.train.Saver(sharded=True).saver_def
    feeds = {tf1.get_default_graph().get_tensor_by_name(saver.filename_tensor_name): "model"}
    s.run(tf1.global_variables_initializer())
    s.run(saver.save_tensor_name, feeds=feeds)
    s.run([part.assign(tf.zeros_like(part)).op for part in table])
    s.run(saver.restore_op_name, feeds=feeds)
    s.run(tf.convert_to_tensor(table))


@scenario
def read_and_write(s):
    Path("given.txt").write_bytes(b"given\n")
    s.run(ops.ReadFile(filename="given.txt"))
    contents = ops.ReadFile(filename="new/folder/file")
    s.fails(contents)
    for data in b"\0\xff" * 40, b"":
        s.run(ops.WriteFile(filename="new/folder/file", contents=s.fed(data)))
        s.run(contents)
    s.fails(ops.ReadFile(filename="new"))
    s.fails(ops.ReadFile(filename=s.fed(["given.txt"])))
    s.fails(ops.WriteFile(filename="new", contents="a"))
    s.fails(ops.WriteFile(filename="file", contents=s.fed(["a"])))
