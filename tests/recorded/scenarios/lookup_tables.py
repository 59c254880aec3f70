"""Static, mutable and dense hash tables."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from recorder import scenario

ops = tf.raw_ops
I32, I64, F32, STRING = tf.int32, tf.int64, tf.float32, tf.string
WORDS = ["oak", "elm", "", "a word that is too long to be stored inline"]
WHOLE_LINE, LINE_NUMBER = -2, -1


def i64(values):
    return np.array(values, np.int64)


def static(key=STRING, value=I64, **attrs):
    return ops.HashTableV2(key_dtype=key, value_dtype=value, **attrs)


def mutable(key=STRING, value=I64, **attrs):
    return ops.MutableHashTableV2(key_dtype=key, value_dtype=value, **attrs)


def dense(empty, deleted, value=I64, buckets=8, **attrs):
    return ops.MutableDenseHashTableV2(
        empty_key=empty,
        deleted_key=deleted,
        value_dtype=value,
        initial_num_buckets=buckets,
        **attrs,
    )


def initialize(table, keys, values):
    return ops.InitializeTableV2(table_handle=table, keys=keys, values=values)


def from_file(table, filename, key=WHOLE_LINE, value=LINE_NUMBER, **attrs):
    return ops.InitializeTableFromTextFileV2(
        table_handle=table, filename=filename, key_index=key, value_index=value, **attrs
    )


def find(table, keys, default=None):
    default = i64(-1) if default is None else default
    return ops.LookupTableFindV2(table_handle=table, keys=keys, default_value=default)


def insert(table, keys, values):
    return ops.LookupTableInsertV2(table_handle=table, keys=keys, values=values)


def remove(table, keys):
    return ops.LookupTableRemoveV2(table_handle=table, keys=keys)


def restore(table, keys, values):
    return ops.LookupTableImportV2(table_handle=table, keys=keys, values=values)


def export(table, key=STRING, value=I64):
    return ops.LookupTableExportV2(table_handle=table, Tkeys=key, Tvalues=value)


def sorted_export(table):
    """For string keys and distinct int64 values. TensorFlow's own order is arbitrary."""
    keys, values = export(table)
    order = tf.math.top_k(values, tf.size(values)).indices
    return tf.gather(keys, order), tf.gather(values, order)


def size(table):
    return ops.LookupTableSizeV2(table_handle=table)


def opaque(table):
    """The handle, without the dtypes and shapes that graph construction would check."""
    return ops.Reshape(tensor=ops.Pack(values=[table]), shape=np.zeros([0], np.int32))


@scenario
def static_table(s):
    table = static()
    s.run(size(table))
    s.fails(find(table, ["oak"]))
    s.fails(export(table))
    s.run(initialize(table, WORDS, i64([1, 2, 3, 4])))
    s.run(size(table), sorted_export(table))
    s.run(find(table, s.fed([WORDS, ["ash", "oak", "Oak", "oak"]])), find(table, "elm"))
    s.run(find(table, s.fed(np.zeros([0, 2], object), STRING)))
    s.run(find(table, ["ash", "oak", "yew"], i64([7, 8, 9])))
    s.fails(insert(table, ["ash"], i64([5])))
    s.fails(remove(table, ["oak"]))


@scenario
def static_table_dtypes(s):
    keys = {I32: [-5, 0, 2**31 - 1], I64: [-(2**63), 0, 2**40], STRING: WORDS[1:]}
    values = {I32: [1, 2, 3], F32: [0.5, 1.5, np.inf], tf.float64: [1, 2, 3], STRING: WORDS[1:]}
    for key, key_list in keys.items():
        for value, value_list in values.items():
            table = static(key, value)
            all_keys, all_values = tf.constant(key_list, key), tf.constant(value_list, value)
            s.run(restore(table, all_keys[::2], all_values[::2]))
            s.run(find(table, all_keys, all_values[0]))
    table = static(STRING, tf.bool)
    s.run(initialize(table, ["yes"], [True]))
    s.run(find(table, ["no", "yes"], False))


@scenario
def initializing_twice(s):
    table = static()
    s.run(initialize(table, ["oak", "elm"], i64([1, 2])))
    s.run(initialize(table, ["oak", "elm"], i64([1, 2])))
    s.run(restore(table, ["oak", "ash"], i64([3, 4])))
    s.fails(initialize(table, ["oak"], i64([1])))
    s.run(find(table, ["oak", "elm", "ash"]))


@scenario
def bad_initializers(s):
    table = static()
    s.run(initialize(table, ["oak", "oak"], i64([1, 1])))
    s.run(size(table))
    s.fails(initialize(static(), ["oak", "oak"], i64([1, 2])))
    s.fails(initialize(static(), s.fed([], STRING), s.fed([], I64)))
    s.fails(restore(static(), s.fed([], STRING), s.fed([], I64)))
    s.fails(initialize(static(), s.fed(["oak"]), s.fed([1, 2], I64)))
    s.fails(initialize(static(), s.fed([["oak"]]), s.fed([[1]], I64)))
    s.fails(initialize(opaque(static()), i64([1]), i64([1])))
    s.fails(initialize(opaque(static()), ["oak"], [1.0]))
    s.fails(initialize(mutable(), ["oak"], i64([1])))


@scenario
def sharing(s):
    s.run(insert(mutable(shared_name="trees"), ["oak"], i64([1])))
    s.run(size(mutable(shared_name="trees")), size(mutable(shared_name="trees", container="far")))
    s.fails(size(mutable(I64, I64, shared_name="trees")))
    s.fails(size(mutable(shared_name="_trees")))
    s.run(insert(mutable(name="by_node", use_node_name_sharing=True), ["oak"], i64([1])))
    s.run(size(mutable(shared_name="by_node")))
    private = mutable(name="private")
    s.run(insert(private, ["oak"], i64([1])))
    s.run(size(private), size(mutable(shared_name="private")), size(mutable()))


@scenario
def anonymous_tables(s):
    pair = {"key_dtype": I64, "value_dtype": I64}
    rows = ops.AnonymousMutableHashTableOfTensors(**pair, value_shape=[1])
    buckets = ops.AnonymousMutableDenseHashTable(
        empty_key=i64(0), deleted_key=i64(-1), value_dtype=I64, initial_num_buckets=4
    )
    for table, fill, values in [
        (ops.AnonymousHashTable(**pair), initialize, i64([7])),
        (ops.AnonymousMutableHashTable(**pair), insert, i64([7])),
        (rows, insert, i64([[7]])),
        (buckets, insert, i64([7])),
    ]:
        with tf.control_dependencies([fill(table, i64([1]), values)]):
            s.run(find(table, i64([1, 2]), -values[0]))
        s.run(size(table))


@scenario
def reference_handles(s):
    Path("words.txt").write_text("oak\nelm\n")
    listed, read = (ops.HashTable(key_dtype=STRING, value_dtype=I64) for _ in range(2))
    s.run(ops.InitializeTable(table_handle=listed, keys=["elm"], values=i64([5])))
    s.run(
        ops.InitializeTableFromTextFile(
            table_handle=read, filename="words.txt", key_index=WHOLE_LINE, value_index=LINE_NUMBER
        )
    )
    for table in listed, read:
        s.run(ops.LookupTableSize(table_handle=table))
        s.run(ops.LookupTableFind(table_handle=table, keys=WORDS, default_value=i64(-1)))


@scenario
def vocabulary_files(s):
    Path("words.txt").write_bytes(b"oak\r\nwych elm\r\n ash")
    Path("columns.tsv").write_text("7\toak\t0.5\n-2\telm\t1e3\textra\n")
    Path("numbers.csv").write_text("1,10\n2, 20\n")
    table = static()
    s.run(from_file(table, "words.txt"))
    s.run(sorted_export(table))
    s.run(from_file(table, "columns.tsv"))
    s.run(size(table))
    table = static()
    s.run(from_file(table, "words.txt", vocab_size=2, offset=10))
    s.run(sorted_export(table))
    table = static(I64, STRING)
    s.run(from_file(table, "words.txt", LINE_NUMBER, WHOLE_LINE, vocab_size=3, offset=-1))
    s.run(find(table, i64([-1, 0, 1, 2]), "?"))
    table = static(STRING, F32)
    s.run(from_file(table, "columns.tsv", 1, 2))
    s.run(find(table, WORDS, 0.0))
    table = static(I64, I32)
    s.run(from_file(table, "numbers.csv", 0, 1, delimiter=",", offset=100))
    s.run(find(table, i64([1, 2, 101]), 0))


@scenario
def bad_vocabulary_files(s):
    Path("words.txt").write_text("oak\nelm\n")
    Path("gap.txt").write_text("oak\n\nelm\n")
    Path("twice.txt").write_text("oak\noak\n")
    Path("empty.txt").write_text("")
    for name in "gap.txt", "twice.txt", "empty.txt", "missing.txt", "":
        s.fails(from_file(static(), name))
    s.fails(from_file(static(), "words.txt", vocab_size=3))
    s.fails(from_file(static(), "words.txt", vocab_size=0))
    s.fails(from_file(static(), "words.txt", key=1))
    s.fails(from_file(static(), "words.txt", value=0))
    s.fails(from_file(static(), "words.txt", key=LINE_NUMBER))
    s.fails(from_file(static(STRING, I32), "words.txt"))
    s.fails(from_file(static(STRING, F32), "words.txt", value=WHOLE_LINE))
    s.fails(from_file(static(), "words.txt", delimiter="::"))
    s.fails(from_file(static(), s.fed(["words.txt"])))
    s.fails(from_file(mutable(), "words.txt"))


@scenario
def mutable_table(s):
    table = mutable()
    s.run(size(table), export(table), find(table, WORDS))
    s.run(insert(table, [["oak", "elm"], ["oak", ""]], i64([[1, 2], [3, 4]])))
    s.run(insert(table, WORDS[3], i64(5)))
    s.run(size(table), sorted_export(table), find(table, ["ash", "oak", "yew"], i64([7, 8, 9])))
    s.run(remove(table, ["oak", "ash", "oak"]))
    s.run(size(table), find(table, WORDS))
    s.run(restore(table, ["ash", "elm"], i64([8, 9])))
    s.run(sorted_export(table))
    s.run(restore(table, s.fed([], STRING), s.fed([], I64)))
    s.run(size(table))


@scenario
def mutable_table_of_vectors(s):
    table = ops.MutableHashTableOfTensorsV2(key_dtype=I64, value_dtype=STRING, value_shape=[2])
    s.run(insert(table, i64([1, 2]), [WORDS[:2], WORDS[2:]]))
    s.run(find(table, i64([[2], [3]]), ["x", "y"]))
    s.run(find(table, i64([3, 1, 4]), [["a", "b"], ["c", "d"], ["e", "f"]]))
    s.run(remove(table, i64([1])))
    s.run(export(table, I64, STRING))
    s.fails(find(table, i64([1]), s.fed("x")))
    s.fails(insert(table, i64([1]), s.fed(["x"])))
    s.fails(size(ops.MutableHashTableOfTensorsV2(key_dtype=I64, value_dtype=I64)))


@scenario
def bad_uses(s):
    table = opaque(mutable())
    s.fails(find(table, i64([1])))
    s.fails(find(table, ["oak"], 0.0))
    s.fails(find(table, ["oak"], s.fed([1, 2], I64)))
    s.fails(insert(table, ["oak"], i64([1, 2])))
    s.fails(insert(table, ["oak"], [1.0]))
    s.fails(remove(table, i64([1])))
    s.fails(restore(table, ["oak"], s.fed([1, 2], I64)))


@scenario
def dense_buckets_match_as_they_grow(s):
    random = np.random.default_rng(1)
    numbers = random.permutation(200)[:40] - 100
    numbers = numbers * 8 + 2
    for empty, deleted, keys in [
        (i64(0), i64(-1), numbers),
        (np.int32(0), np.int32(-1), numbers.astype(np.int32)),
        ("", "-", [f"{n} " * (i % 9 + 1) for i, n in enumerate(numbers)]),
        (i64([0, 0]), i64([0, 1]), np.stack([numbers, numbers[::-1]], 1)),
        (["", ""], ["", "-"], [[str(n), "x"] for n in numbers]),
    ]:
        table, keys = dense(empty, deleted, I32), tf.constant(keys)
        for begin, end in (0, 6), (6, 7), (7, 30):
            s.run(insert(table, keys[begin:end], tf.range(begin, end)))
            s.run(export(table, keys.dtype, I32))
        s.run(remove(table, keys[20:35]))
        s.run(size(table), find(table, keys, -1), export(table, keys.dtype, I32))
        s.run(insert(table, keys[30:], tf.range(10)))
        s.run(size(table), find(table, keys, -1), export(table, keys.dtype, I32))


@scenario
def dense_checkpoint(s):
    table = dense(i64(0), i64(-1), F32, value_shape=[2])
    # 9 lies past a deleted bucket, which must not end its search.
    values = np.arange(8, dtype=np.float32).reshape(4, 2)
    s.run(restore(table, s.fed([[0], [-1], [9], [3]], I64), s.fed(values)))
    s.run(size(table), find(table, i64([9, 3, 1]), [-1.0, -2.0]))
    s.run(insert(table, i64([5]), [[8.0, 9.0]]))
    s.run(size(table), export(table, I64, F32))
    copy = dense(i64(0), i64(-1), F32, buckets=64, value_shape=[2])
    s.run(restore(copy, *export(opaque(table), I64, F32)))
    s.run(size(copy), find(copy, i64(5), [0.0, 0.0]), export(copy, I64, F32))
    s.fails(restore(copy, s.fed([[0], [1], [2], [3]], I64), s.fed(np.zeros([4, 3], np.float32))))


@scenario
def bad_dense_tables(s):
    table = dense(i64(0), i64(-1))
    for reserved in i64([0]), i64([-1]):
        s.fails(find(table, reserved))
        s.fails(insert(table, reserved, i64([1])))
        s.fails(remove(table, reserved))
    s.fails(find(opaque(dense(i64([0, 0]), i64([0, 1]))), s.fed([[1, 2, 3]], I64)))
    s.fails(size(dense(i64(0), i64(0))))
    s.fails(size(dense(s.fed(0, I64), s.fed([1], I64))))
    s.fails(size(dense(s.fed([[0]], I64), s.fed([[1]], I64))))
    s.fails(size(dense(i64(0), i64(1), buckets=2)))
    s.fails(size(dense(i64(0), i64(1), buckets=12)))
    s.fails(size(dense(i64(0), i64(1), max_load_factor=1.0)))
    s.fails(size(dense(i64(0), i64(1), value_shape=[1, 1])))
