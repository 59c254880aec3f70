"""Profiles of Tailrace's own runs, as `tailrace profile` reads them."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import tailrace as tf
from project import BUILD, DEMO_MODEL, DEMO_PICTURE, assert_fails, tailrace, tailrace_json
from tailrace.profiler.experimental import Profile, ProfilerOptions, Trace, start, stop
from text_graphs import node, placeholder, write_graph


def files_in(logdir):
    return sorted(logdir.glob("plugins/profile/*/*.xplane.pb"))


def rank_of(path):
    (rank,) = tailrace_json("profile", path)["ranks"]
    assert rank["warnings"] == []
    return rank


def counts(rank):
    return {op["type"]: op["count"] for op in rank["ops"]}


def flops(entry):
    return round(entry["gflops_per_s"] * entry["total_us"] * 1e3, 1) / entry["count"]


def python(program, logdir):
    command = [sys.executable, "-c", f"import os, time, tailrace as tf\n{program}"]
    return subprocess.Popen(command, env={**os.environ, "TAILRACE_PROFILE_DIR": str(logdir)})


def test_a_fused_step_has_its_principal_nodes_name(tmp_path):
    def ones(name, *shape):
        dims = " ".join(f"dim {{ size: {dim} }}" for dim in shape)
        value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims} }} float_val: 1 }}"
        return node(name, "Const", dtype="type: DT_FLOAT", value=value)

    graph = write_graph(
        tmp_path,
        *(placeholder("x", shape=[2, 3]), ones("w", 3, 5), ones("b", 5)),
        node("layer/product", "MatMul", "x", "w"),
        node("layer/sum", "BiasAdd", "layer/product", "b"),
        node("layer/y", "Relu", "layer/sum"),
    )
    tailrace("run", graph, "--input", "x=[[1,2,3],[4,5,6]]", "--profile", tmp_path / "log")
    rank = rank_of(tmp_path / "log")
    (step,) = rank["nodes"]
    assert (step["name"], step["type"], step["threads"]) == ("layer/product", "MatMul", 1)
    assert step["fused"] == ["layer/product", "layer/sum", "layer/y"]
    assert step["shapes"] == "[2,3] [3,5] [5] -> [2,5]"
    assert flops(step) == 2 * 2 * 3 * 5
    assert step["gb_per_s"] * step["total_us"] * 1e3 == pytest.approx(4 * (6 + 15 + 5 + 10), 0.01)
    assert [s["computing_us"] for s in rank["steps"]] == [pytest.approx(step["total_us"])]


def test_a_loop_is_one_step_and_is_not_charged_for_its_body(tmp_path):
    def function(name, result, dtype, body):
        ends = f'input_arg {{ name: "x" type: DT_FLOAT }} output_arg {{ name: "y" type: {dtype} }}'
        return f"""function {{ signature {{ name: "{name}" {ends} }}
            {body.replace("node {", "node_def {")} ret {{ key: "y" value: "{result}" }} }}"""

    real = "type: DT_FLOAT"
    test = function("test", "finite:y:0", "DT_BOOL", node("finite", "IsFinite", "x", T=real))
    body = function("_<body>", "add:z:0", "DT_FLOAT", node("add", "AddV2", "x", "x", T=real))
    calls = {"cond": 'func { name: "test" }', "body": 'func { name: "_<body>" }'}
    loop = node("loop", "While", "x", T=f"list {{ {real} }}", **calls)
    graph = write_graph(tmp_path, placeholder("x", shape=[]), loop, f"library {{ {test} {body} }}")
    tailrace("run", graph, "--input", "x=1", "--fetch", "loop:0", "--profile", tmp_path / "log")
    rank = rank_of(tmp_path / "log")
    names = {node["name"]: node["count"] for node in rank["nodes"]}
    assert names == {"loop": 1, "test/finite": 129, "add": 128}
    (step,) = rank["steps"]
    assert sum(op["total_us"] for op in rank["ops"]) <= step["computing_us"]


def test_flops_follow_from_the_shapes(tmp_path):
    def ones(*shape):
        return tf.constant(np.ones(shape, np.float32))

    image, window = ones(1, 6, 6, 4), {"strides": [1, 1, 1, 1], "padding": "VALID"}
    with Profile(tmp_path):
        tf.raw_ops.MatMul(a=ones(7, 2), b=ones(3, 7), transpose_a=True, transpose_b=True)
        tf.raw_ops.BatchMatMulV2(x=ones(5, 2, 7), y=ones(7, 3))
        tf.raw_ops.Einsum(inputs=[ones(5, 2, 7), ones(7, 3)], equation="...ij,jk->...ik")
        tf.raw_ops.Conv2D(input=image, filter=ones(3, 3, 4, 8), **window)
        tf.raw_ops.DepthwiseConv2dNative(input=image, filter=ones(3, 3, 4, 2), **window)
        tf.raw_ops.MaxPool(input=image, ksize=[1, 2, 2, 1], **window)
        tf.reduce_sum(image, 0)
        tf.raw_ops.Exp(x=image)
    assert {op["type"]: flops(op) for op in rank_of(tmp_path)["ops"]} == pytest.approx(
        {
            "MatMul": 2 * 2 * 7 * 3,
            "BatchMatMulV2": 2 * 5 * 2 * 7 * 3,
            "Einsum": 2 * 5 * 2 * 7 * 3,
            "Conv2D": 2 * 16 * 8 * 9 * 4,
            "DepthwiseConv2dNative": 2 * 16 * 8 * 9,
            "MaxPool": 25 * 4 * 4,
            "Sum": 144,
            "Exp": 144,
        },
        rel=0.01,
    )


def test_traces_make_steps_and_failures_and_threads_disturb_nothing(tmp_path):
    x = tf.constant([1.0, 2.0])
    with Trace("before"), Profile(tmp_path, ProfilerOptions(host_tracer_level=3)):
        for step in (7, 8):
            with Trace("odd:Name \udcff", step_num=step) as trace:
                with pytest.raises(tf.errors.InvalidArgumentError):
                    tf.raw_ops.MatMul(a=x, b=x)
                worker = threading.Thread(target=tf.exp, args=[x])
                worker.start()
                worker.join()
                tf.zeros([1 << 20])
                trace.set_metadata(note="later")
    rank = rank_of(tmp_path)
    assert counts(rank)["Exp"] == 2
    assert not counts(rank).keys() & {"MatMul", "Name"}
    assert [step["step"] for step in rank["steps"]] == [7, 8]
    assert rank["peak_memory_bytes"] >= 4 << 20
    tailrace("profile", tmp_path, "--trace", tmp_path / "trace.json")
    assert (tmp_path / "trace.json").read_text().count('"later"') == 2


def test_start_and_stop_fail_as_in_tensorflow(tmp_path):
    with pytest.raises(tf.errors.UnavailableError, match="No profiler is running"):
        stop()
    start(str(tmp_path))
    with pytest.raises(tf.errors.AlreadyExistsError, match="Another profiler is running"):
        start(str(tmp_path))
    stop(save=False)
    assert list((tmp_path / "plugins/profile").iterdir()) == []


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    logdir = tmp_path / "file/log"
    arguments = ("run", DEMO_MODEL, "--input", f"image={DEMO_PICTURE}")
    assert_fails(*arguments, "--profile", logdir, saying=[tmp_path / "file"])
    done = tailrace(*arguments, env={**os.environ, "TAILRACE_PROFILE_DIR": str(logdir)})
    assert done.stderr.count("profiling has stopped") == 1


def test_the_c_calls(tmp_path):
    library = ctypes.CDLL(BUILD / "lib/libtailrace.so")
    library.TR_BeginTrace.restype = ctypes.c_void_p
    assert library.TR_BeginTrace(b"idle", ctypes.c_int64(0)) is None
    library.TR_EndTrace(None)
    library.TR_StartProfile(bytes(tmp_path), None)
    for step in (-1, 5):
        library.TR_EndTrace(ctypes.c_void_p(library.TR_BeginTrace(b"t", ctypes.c_int64(step))))
    library.TR_StopProfile(1, None)
    assert [step["step"] for step in rank_of(tmp_path)["steps"]] == [5]


def test_a_long_run_keeps_all_totals_and_the_latest_steps(tmp_path):
    x = tf.constant(1.0)
    with Profile(tmp_path):
        for step in range(300):
            with Trace("step", step_num=step):
                for _ in range(1000):
                    x + x
    rank = rank_of(tmp_path)
    assert counts(rank) == {"AddV2": 300_000}
    assert [step["step"] for step in rank["steps"]] == list(range(201, 300))
    assert files_in(tmp_path)[0].stat().st_size < 8 << 20


def test_ever_new_shapes_are_counted_together(tmp_path):
    x = tf.constant([], tf.float32)
    with Profile(tmp_path):
        for size in range(30_000):
            tf.raw_ops.Reshape(tensor=x, shape=[0, size])
    rank = rank_of(tmp_path)
    assert counts(rank) == {"Reshape": 30_000}
    assert [node["count"] for node in rank["nodes"] if not node["shapes"]] == [10_000]


@pytest.mark.parametrize("killer", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_process_leaves_a_profile(tmp_path, killer):
    process = python("tf.exp(1.0); time.sleep(100)", tmp_path)
    deadline = time.monotonic() + 60
    while not any(b"Exp:Exp" in file.read_bytes() for file in files_in(tmp_path)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    process.send_signal(killer)
    assert process.wait() == -killer
    assert counts(rank_of(tmp_path)) == {"Exp": 1}


def test_a_forked_child_has_a_run_of_its_own(tmp_path):
    program = """
tf.exp(1.0)
for has_ops in (True, False):
    if os.fork() == 0:
        raise SystemExit(int(tf.sin(0.0)) if has_ops else 0)
    assert os.wait()[1] == 0
tf.exp(1.0)
"""
    assert python(program, tmp_path).wait(60) == 0
    ranks = tailrace_json("profile", tmp_path)["ranks"]
    assert sorted(map(counts, ranks), key=str) == [{"Exp": 2}, {"Sin": 1}]


def test_the_environments_profile_waits_for_the_programs(tmp_path):
    program = f"""
tf.exp(1.0)
with tf.profiler.experimental.Profile({str(tmp_path / "own")!r}):
    tf.sin(1.0)
tf.cos(1.0)
"""
    assert python(program, tmp_path / "environment").wait(60) == 0
    assert counts(rank_of(tmp_path / "own")) == {"Sin": 1}
    assert len(files_in(tmp_path / "environment")) == 2
    latest = rank_of(tmp_path / "environment")
    assert counts(latest) == {"Cos": 1}
    assert "1 earlier profile" in " ".join(latest["notes"])
