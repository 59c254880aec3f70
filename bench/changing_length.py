"""Times BERT beside all four peers when each call has another length, and fails if one wins.

usage: bench/changing_length.py LIBRARY PEERS_DIR [--threads N]...

Lengths are drawn from 8 to 128, so most calls bring a shape that is new or was long unused. Each
runtime gets the same calls from Python, in a process of its own. A figure is the mean time of a
call, in the best of several processes. scripts/install-peers makes what PEERS_DIR must hold.
"""

import argparse
import ctypes
import importlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import public_models

SHARED = Path(__file__).resolve().parents[2] / "shared"
WARM_UP_CALLS, TIMED_CALLS = 10, 150
TOLERANCE = 1e-3

Run = Callable[[dict[str, Any]], Any]


def through_c_api(library: str, folder: Path, threads: int) -> Run:
    description = json.loads((folder / "bench.json").read_text())
    names = {feed["key"]: feed["name"] for feed in description["feeds"]}
    case = {"kind": "saved_model", "tags": ["serve"]}
    config = bytes([0x10, threads]) + public_models.INLINE
    model = public_models.load(
        importlib.import_module("check_models"), library, folder, case, config
    )
    return lambda feeds: model.run(
        {names[key]: value for key, value in feeds.items()}, description["fetches"], []
    )[0]


def openvino(library: str, folder: Path, threads: int) -> Run:
    ov = importlib.import_module("peer_latency").OpenVino(library)
    core = ov.get("ov_core_create")
    model = ov.get("ov_core_read_model", core, bytes(folder), None)
    words = [b"PERFORMANCE_HINT", b"LATENCY", b"INFERENCE_PRECISION_HINT", b"f32"]
    words += [b"INFERENCE_NUM_THREADS", b"%d" % threads]
    compiled, count = ctypes.c_void_p(), ctypes.c_size_t(len(words))
    ov.call("ov_core_compile_model", core, model, b"CPU", count, ctypes.byref(compiled), *words)
    request = ov.get("ov_compiled_model_create_infer_request", compiled)

    class Shape(ctypes.Structure):
        _fields_ = (("rank", ctypes.c_int64), ("dims", ctypes.POINTER(ctypes.c_int64)))

    def run(feeds: dict[str, Any]) -> Any:
        for key, value in feeds.items():
            tensor = ov.get("ov_infer_request_get_tensor", request, key.encode())
            ov.call("ov_tensor_set_shape", tensor, Shape(2, (ctypes.c_int64 * 2)(*value.shape)))
            ov.memory(tensor)[:] = value.tobytes()
        ov.call("ov_infer_request_infer", request)
        return ov.memory(ov.get("ov_infer_request_get_output_tensor", request)).cast("f").tolist()

    return run


def onnxruntime(_: str, folder: Path, threads: int) -> Run:
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    session = runtime.InferenceSession(str(folder / "model.onnx"), options)
    return lambda feeds: session.run(None, feeds)[0]


def litert(_: str, folder: Path, threads: int) -> Run:
    interpreters = importlib.import_module("ai_edge_litert.interpreter")
    interpreter = interpreters.Interpreter(str(folder / "model.tflite"), num_threads=threads)
    signature = interpreter.get_signature_runner("serving_default")
    return lambda feeds: next(iter(signature(**feeds).values()))


LOADERS = {
    "tailrace": through_c_api,
    "tensorflow": through_c_api,
    "openvino": openvino,
    "onnxruntime": onnxruntime,
    "litert": litert,
}


def measure(name: str, library: str, folder: Path, threads: int) -> dict[str, Any]:
    if library:
        ctypes.CDLL(library)  # Before numpy, as a peer may bring a newer libstdc++.
    sys.path += [str(SHARED / "bench"), str(SHARED / "models")]
    numpy = importlib.import_module("numpy")
    run = LOADERS[name](library, folder, threads)
    random = numpy.random.RandomState(1)
    feeds = json.loads((folder / "bench.json").read_text())["feeds"]
    calls = [
        {feed["key"]: random.randint(0, feed["bound"], (1, length), "int32") for feed in feeds}
        for length in random.randint(8, 129, WARM_UP_CALLS + TIMED_CALLS)
    ]
    for call in calls[:WARM_UP_CALLS]:
        run(call)
    start = time.perf_counter()
    outputs = [run(call) for call in calls[WARM_UP_CALLS:]]
    seconds = time.perf_counter() - start
    return {"ms": seconds * 1e3 / TIMED_CALLS, "outputs": numpy.ravel(outputs).tolist()}


def race(library: Path, peers: Path, threads: int, rounds: int) -> float:
    """Returns our gain over the fastest peer."""
    libraries = {
        "tailrace": library,
        "tensorflow": peers / "tf/lib/libtensorflow.so",
        "openvino": min((peers / "ov/lib").glob("libopenvino_c.so*")),
    }
    results: dict[str, list[dict[str, Any]]] = {name: [] for name in LOADERS}
    for turn in range(rounds):
        # NumPy's threads would spin beside the run.
        settings = {"TF_ENABLE_ONEDNN_OPTS": str(turn % 2), "OPENBLAS_NUM_THREADS": "1"}
        for name in LOADERS:
            python = sys.executable if name in libraries else peers / "converted/bin/python"
            arguments = [name, libraries.get(name, ""), peers / "any_length", threads]
            done = subprocess.run(
                [str(word) for word in (python, "-B", __file__, "--measure", *arguments)],
                env=os.environ | settings,
                capture_output=True,
            )
            if done.returncode:
                sys.exit(f"{name} failed:\n{done.stderr.decode(errors='replace')}")
            results[name].append(json.loads(done.stdout))
    times = {name: min(result["ms"] for result in results[name]) for name in LOADERS}
    for name in LOADERS:
        pairs = zip(results["tailrace"][0]["outputs"], results[name][0]["outputs"], strict=True)
        if not all(abs(ours - theirs) <= TOLERANCE for ours, theirs in pairs):
            sys.exit(f"the outputs differ from {name}'s")
        gain = times[name] / times["tailrace"]
        print(f"threads={threads} {name:12}{times[name]:8.2f} ms{gain:7.2f}x", flush=True)
    ours: float = times.pop("tailrace")
    fastest: float = min(times.values())
    return fastest / ours


def main() -> int:
    if sys.argv[1:2] == ["--measure"]:
        name, library, folder, threads = sys.argv[2:]
        print(json.dumps(measure(name, library, Path(folder), int(threads))))
        return 0
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--threads", type=int, action="append", help="default: 1 and all cores")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each figure")
    args = parser.parse_args()
    worst = min(
        race(args.library.resolve(), args.peers.resolve(), threads, args.rounds)
        for threads in args.threads or sorted({1, len(os.sched_getaffinity(0))})
    )
    print(f"worst gain over the fastest peer: {worst:.2f}")
    return 0 if worst >= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
