"""What a dump's files hold, read here without the product's readers."""

import os
import resource
import shutil
import signal
import struct
import subprocess
import sys

import numpy as np
import pytest

import tailrace as tf
from project import tailrace
from text_graphs import node, placeholder, write_graph

enable = tf.debugging.experimental.enable_dump_debug_info
disable = tf.debugging.experimental.disable_dump_debug_info
PAYLOADS = {"metadata": 3, "source_files": 4, "execution": 9, "graph_execution_traces": 10}


def varint(data, at):
    number = shift = 0
    while True:
        number, shift, at = number | (data[at] & 127) << shift, shift + 7, at + 1
        if data[at - 1] < 128:
            return number, at


def fields(data):
    found, at = {}, 0
    while at < len(data):
        tag, at = varint(data, at)
        value, at = (8, at) if tag & 7 == 1 else varint(data, at)
        if tag & 7:
            value, at = data[at : at + value], at + value
        found.setdefault(tag >> 3, []).append(value)
    return found


def runs(root, suffix):
    """For each run, the fields of each record's payload."""
    for path in sorted(root.glob(f"*.{suffix}")):
        data, at, payloads = path.read_bytes(), 0, []
        while at < len(data):
            (size,) = struct.unpack_from("<Q", data, at)
            payloads.append(fields(fields(data[at + 12 : at + 12 + size])[PAYLOADS[suffix]][0]))
            at += size + 16
        yield payloads


def records(root, suffix="execution"):
    (run,) = runs(root, suffix)
    return run


def op_types(executions):
    return [execution[1][0].decode() for execution in executions]


def summary(tensor, dtype=np.float64):
    return np.frombuffer(fields(tensor)[4][0], dtype).tolist()


def run_program(root, text, **options):
    program = "import os, tailrace as tf\nx = tf.constant([0.0])\n" + text
    setting = {**os.environ, "TAILRACE_DUMP_ROOT": str(root), "TAILRACE_DUMP_MAX_MB": "1"}
    command = [sys.executable, "-c", program]
    return subprocess.run(
        command, env=setting, capture_output=True, text=True, timeout=120, **options
    )


@pytest.fixture(autouse=True)
def _disabled_afterwards():
    yield
    disable()


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("CURT_HEALTH", [-1, 1]),
        ("CONCISE_HEALTH", [-1, 6, 1, 0, 2]),
        ("FULL_HEALTH", [-1, -1, 1, 2, 6, 1, 0, 2, 1, 1, 1]),
        ("SHAPE", [-1, 1, 2, 6, 2, 3, 0, 0, 0, 0]),
    ],
)
def test_summaries(tmp_path, mode, expected):
    enable(tmp_path, mode, tfdbg_run_id="mine")
    tf.raw_ops.Log(x=tf.constant([[0, -1, -2], [0.5, 1, 2]]))
    disable()
    assert summary(records(tmp_path)[0][7][0]) == expected
    assert records(tmp_path, "metadata")[0][3] == [b"mine"]
    assert "def test_summaries(tmp_path, mode, expected):" in [
        line.decode() for file in records(tmp_path, "source_files") for line in file.get(3, [])
    ]


@pytest.mark.parametrize("size", [1, 7, 33, 40_001])
def test_counts_agree_with_numpy(tmp_path, size):
    values = np.float32(np.random.default_rng(size).integers(-2, 3, size))
    enable(tmp_path, "FULL_HEALTH")
    -tf.constant(values)
    disable()
    counts = [np.sum(values > 0), np.sum(values == 0), np.sum(values < 0)]
    assert summary(records(tmp_path)[0][7][0])[5:] == [0, 0, 0, *counts]


@pytest.mark.parametrize(
    "choice",
    [
        {"op_regex": "Ne"},
        {"op_regex": "(?!Abs)"},
        {"tensor_dtypes": [tf.float32]},
        {"tensor_dtypes": lambda dtype: dtype.is_floating},
    ],
)
def test_filters_drop_tensors_but_not_executions(tmp_path, choice):
    enable(tmp_path, "FULL_TENSOR", **choice)
    -tf.constant([1.0])
    abs(tf.constant([1]))
    disable()
    kept, dropped = records(tmp_path)
    assert summary(kept[7][0], np.float32) == [-1]
    assert 7 not in dropped


def test_a_small_ring_keeps_the_first_bad_value(tmp_path):
    x = tf.constant([0.0])
    enable(tmp_path, "CURT_HEALTH", 2)
    for op in ["Abs"] * 5 + ["Log"] + ["Neg"] * 5:
        getattr(tf.raw_ops, op)(x=x)
    disable()
    assert op_types(records(tmp_path)) == ["Abs", "Log", "Neg", "Neg"]


def test_bad_arguments(tmp_path):
    for arguments in [("",), (tmp_path, "LOUD"), (tmp_path, "SHAPE", 1, None, tf.float32)]:
        with pytest.raises(ValueError, match="root|mode|dtypes"):
            enable(*arguments)
    with pytest.raises(NotImplementedError):
        enable(tmp_path, "FULL_NUMERICS")
    enable(tmp_path)
    enable(tmp_path)
    with pytest.raises(ValueError, match="in progress"):
        enable(tmp_path, "SHAPE")
    assert len(list(tmp_path.iterdir())) == 6
    shutil.rmtree(tmp_path)
    -tf.constant(1.0)
    disable()


def test_the_flag_traces_every_node_even_when_the_check_fails(tmp_path):
    nodes = [placeholder("x"), node("a", "Neg", "x"), node("y", "Sqrt", "a")]
    command = ["run", write_graph(tmp_path, *nodes), "--input", "x=[1]", "--dump", tmp_path]
    tailrace(*command, "--dump-mode", "LOUD", status=2)
    tailrace(*command, "--dump-mode", "CURT_HEALTH", "--check-numerics", status=1)
    traces = records(tmp_path, "graph_execution_traces")
    found = [(trace[2][0], summary(trace[5][0])) for trace in traces]
    assert found == [(b"x", [1, 0]), (b"a", [2, 0]), (b"y", [3, 1])]


def test_the_first_nan_survives_the_cap_and_a_kill(tmp_path):
    done = run_program(tmp_path, "for _ in range(30_000): -x\nx / x\nos.kill(os.getpid(), 9)")
    assert done.returncode == -signal.SIGKILL
    assert done.stderr.count("warning") == 1
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 1 << 20
    assert op_types(records(tmp_path))[-1] == "RealDiv"


def test_a_forked_worker_writes_its_own_run(tmp_path):
    run_program(tmp_path, "-x\nif os.fork() == 0:\n  abs(x)\n  os._exit(0)\nos.wait()", check=True)
    assert sorted(map(op_types, runs(tmp_path, "execution"))) == [["Abs"], ["Neg"]]
    assert len({run[0][3][0] for run in runs(tmp_path, "metadata")}) == 2


def test_a_full_disk_stops_the_dump_and_not_the_program(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    done = run_program(tmp_path, "for _ in range(5000): -x\nprint('done')", preexec_fn=limit)
    assert (done.stdout, done.stderr.count("\n")) == ("done\n", 1)
    assert "the dump has stopped" in done.stderr
