"""Compiles and calls examples/custom_op beside TensorFlow, and prints the ratios.

usage: PYTHONPATH=build/python ../peers/tf/bin/python bench/custom_op.py
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

import tailrace

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "examples/custom_op/ops.cc"


def compile_seconds(*command: str | Path) -> float:
    """Processor time, which other work on the machine disturbs less than the clock's."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = spent()
    subprocess.run(command, check=True)
    return spent() - start


def call_microseconds(*calls: Callable[[], Any]) -> list[float]:
    """The best of several rounds, in which the calls take turns."""
    count = 2000
    rounds = [
        [timeit.timeit(call, number=count, timer=time.process_time) for call in calls]
        for _ in range(15)
    ]
    return [min(times) / count * 1e6 for times in zip(*rounds, strict=True)]


def report(what: str, unit: str, theirs: float, ours: float) -> None:
    print(
        f"{what}: TensorFlow {theirs:.2f} {unit}, Tailrace {ours:.2f} {unit}: {theirs / ours:.1f}x"
    )


with tempfile.TemporaryDirectory() as folder:
    their_library, our_library = f"{folder}/theirs.so", f"{folder}/ours.so"
    # conda keeps the headers of Abseil and protobuf in the environment's own folder.
    flags = [*tf.sysconfig.get_compile_flags(), f"-I{sys.prefix}/include"]
    flags += ["-w", "-shared", "-fPIC", "-O2", "-DNDEBUG", *tf.sysconfig.get_link_flags()]
    report(
        "compile",
        "s",
        compile_seconds(os.environ.get("CXX", "c++"), SOURCE, "-o", their_library, *flags),
        compile_seconds(ROOT / "build/bin/tailrace", "op", "build", SOURCE, "-o", our_library),
    )
    their_op = tf.load_op_library(their_library).zero_out
    our_op = tailrace.load_op_library(our_library).zero_out

values = [5, 4, 3, 2, 1]
their_x, our_x = tf.constant(values), tailrace.constant(values)
assert their_op(their_x).numpy().tolist() == our_op(our_x).numpy().tolist() == [5, 0, 0, 0, 0]
report(
    "call on a tensor", "us", *call_microseconds(lambda: their_op(their_x), lambda: our_op(our_x))
)
report("call on a list", "us", *call_microseconds(lambda: their_op(values), lambda: our_op(values)))
