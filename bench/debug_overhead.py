"""What numerics checks and dumps cost, as ratios to a plain run.

usage: debug_overhead.py MODELS_FOLDER [--tensorflow PYTHON]
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

LIBRARY = Path(__file__).resolve().parents[1] / "build/lib/libtailrace.so"
MODELS = ["mobilenet_v2", "efficientnet_b0", "resnet50", "bert_mini"]
DTYPES = {"float32": 1, "int32": 3, "int64": 9}
ROUNDS = 12
# On one thread, processor time leaves out the machine's other work.
CLOCK = time.process_time if os.environ.get("TAILRACE_NUM_THREADS") == "1" else time.perf_counter
EAGER_PROGRAM = """
import sys, tempfile, time
tf = __import__(sys.argv[1])
x = tf.constant([1.0, 2.0, 3.0, 4.0])
times = []
with tempfile.TemporaryDirectory() as root:
    tf.debugging.experimental.enable_dump_debug_info(root, "FULL_HEALTH", -1)
    for _ in range(10):
        start = time.process_time()
        for _ in range(300):
            x + x
        times.append((time.process_time() - start) / 300)
    tf.debugging.experimental.disable_dump_debug_info()
print(min(times))
"""
Pointer = ctypes.c_void_p


class Output(ctypes.Structure):
    _fields_ = (("operation", Pointer), ("index", ctypes.c_int))


library = ctypes.CDLL(str(LIBRARY))


def new(function: str, *arguments: object) -> Pointer:
    getattr(library, function).restype = Pointer
    return Pointer(getattr(library, function)(*arguments))


def load(folder: Path, status: Pointer) -> Callable[[], float]:
    """Gives a function that runs the model once, and returns the seconds that it took."""
    recipe = json.loads((folder / "bench.json").read_text())
    graph, options, tags = (
        new("TF_NewGraph"),
        new("TF_NewSessionOptions"),
        ctypes.c_char_p(b"serve"),
    )
    arguments = (options, None, bytes(folder), ctypes.byref(tags), 1, graph, None, status)
    session = new("TF_LoadSessionFromSavedModel", *arguments)

    def outputs(names: list[str]) -> ctypes.Array[Output]:
        parts = [name.rpartition(":") for name in names]
        found = [new("TF_GraphOperationByName", graph, part[0].encode()) for part in parts]
        return (Output * len(names))(*map(Output, found, [int(part[2]) for part in parts]))

    def tensor(dtype: str, shape: list[int]) -> Pointer:
        random = np.random.default_rng(0).random(shape)
        value = (random if dtype == "float32" else np.ones(shape)).astype(dtype)
        dims, size = (ctypes.c_int64 * len(shape))(*shape), ctypes.c_size_t(value.nbytes)
        made = new("TF_AllocateTensor", DTYPES[dtype], dims, len(shape), size)
        ctypes.memmove(new("TF_TensorData", made), value.tobytes(), value.nbytes)
        return made

    feeds, fetches = outputs([feed["name"] for feed in recipe["feeds"]]), outputs(recipe["fetches"])
    values = (Pointer * len(feeds))(*(tensor(f["dtype"], f["shape"]) for f in recipe["feeds"]))
    results = (Pointer * len(fetches))()
    call = (session, None, feeds, values, len(feeds), fetches, results, len(fetches), None, 0, None)

    def run() -> float:
        start = CLOCK()
        library.TF_SessionRun(*call, status)
        seconds = CLOCK() - start
        if library.TF_GetCode(status):
            sys.exit(ctypes.string_at(new("TF_Message", status)).decode())
        for result in results:
            library.TF_DeleteTensor(Pointer(result))
        return seconds

    return run


def measure_model(folder: Path) -> None:
    status = new("TF_NewStatus")
    run = load(folder, status)
    plain, checked, dumped = [], [], []
    none = ctypes.c_int64(0)
    # The three take turns, so that a change in the machine's load touches them all.
    for _ in range(ROUNDS):
        plain += [run(), run()]
        library.TR_EnableCheckNumerics(None, 0, 30, 50, status)
        checked += [run(), run()]
        library.TR_DisableCheckNumerics()
        with tempfile.TemporaryDirectory() as root:
            library.TR_EnableDumpDebugInfo(
                root.encode(), b"FULL_HEALTH", none, None, None, 0, None, none, status
            )
            dumped += [run(), run()]
            library.TR_DisableDumpDebugInfo()
    base = min(plain)
    print(
        f"{folder.name:16} plain {base * 1e3:6.2f} ms   check {min(checked) / base:.2f}x   "
        f"FULL_HEALTH {min(dumped) / base:.2f}x"
    )


def eager_seconds(python: str, package: str) -> float:
    return float(subprocess.check_output([python, "-c", EAGER_PROGRAM, package]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--tensorflow", help="a Python that has TensorFlow")
    flags = parser.parse_args()
    for name in MODELS:
        measure_model(flags.models / name)
    if flags.tensorflow:
        ours = eager_seconds(sys.executable, "tailrace")
        theirs = eager_seconds(flags.tensorflow, "tensorflow")
        print(
            f"dumping an eager op: {ours * 1e6:.2f} us, in TensorFlow {theirs * 1e6:.0f} us "
            f"({theirs / ours:.0f}x)"
        )


if __name__ == "__main__":
    main()
