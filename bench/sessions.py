"""Runs the benchmark models through the C API, for the benchmarks of the tools' overhead."""

import ctypes
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

LIBRARY = Path(__file__).resolve().parents[1] / "build/lib/libtailrace.so"
MODELS = ["mobilenet_v2", "efficientnet_b0", "resnet50", "bert_mini"]
DTYPES = {"float32": 1, "int32": 3, "int64": 9}
# On one thread, processor time leaves out the machine's other work.
CLOCK = time.process_time if os.environ.get("TAILRACE_NUM_THREADS") == "1" else time.perf_counter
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
