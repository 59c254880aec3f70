"""Times the public models beside TensorFlow, and fails if one is slower.

usage: bench/public_models.py LIBRARY TENSORFLOW_LIBRARY [--threads N] [--only NAME]...

Each library runs each model through the C API in a process of its own. A figure is the time for all
of a model's recorded runs: the sum of their medians, in the best of several processes. It includes
about a microsecond of ctypes for each run, on both sides.
"""

import argparse
import ctypes
import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

MODELS = Path(__file__).resolve().parents[2] / "shared/models"
# TensorFlow gets its best of these: whether oneDNN is on, and whether the caller runs the ops.
TENSORFLOW_SETTINGS = [(onednn, inline) for onednn in (False, True) for inline in (True, False)]
INLINE = bytes([0x28, *[0xFF] * 9, 1])  # ConfigProto.inter_op_parallelism_threads = -1


def load(checker: Any, library: str, folder: Path, case: Any, config: bytes) -> Any:
    class Configured(checker.Model):  # type: ignore[misc]
        def call(self, name: str, *args: Any) -> Any:
            result = super().call(name, *args)
            if name == "TF_NewSessionOptions":
                self.checked("TF_SetConfig", result, config, len(config))
            return result

    pointer = ctypes.c_void_p
    checker.PROTOTYPES["TF_SetConfig"] = (None, [pointer, pointer, ctypes.c_size_t, pointer])
    return Configured(library, folder, case)


def prepare(checker: Any, model: Any, folder: Path, run: Any) -> Callable[[], float]:
    """Returns a function that does the run once and gives its seconds."""
    pointer, array = ctypes.c_void_p, checker.c_array
    feeds, fetches, targets = run["feeds"], run["fetches"], run.get("targets", [])
    inputs = [model.to_tensor(checker.read_value(folder / feed["file"])) for feed in feeds]
    outputs = (pointer * len(fetches))()
    arguments = (
        *(pointer(model.session), None),
        array(checker.Output, [model.output(feed["tensor"]) for feed in feeds]),
        *(array(pointer, inputs), len(feeds)),
        array(checker.Output, [model.output(fetch["tensor"]) for fetch in fetches]),
        *(outputs, len(fetches)),
        *(array(pointer, [model.operation(name) for name in targets]), len(targets)),
        *(None, pointer(model.status)),
    )
    session_run = model.lib["TF_SessionRun"]  # Without argtypes, whose checks are slow.

    def once() -> float:
        start = time.perf_counter()
        session_run(*arguments)
        seconds = time.perf_counter() - start
        if model.call("TF_GetCode", model.status):
            sys.exit(f"{folder.name}: {model.call('TF_Message', model.status).decode()}")
        for tensor in outputs:
            model.call("TF_DeleteTensor", tensor)
        return seconds

    return once


def measure(library: str, folder: Path, config: bytes, seconds: float) -> float:
    ctypes.CDLL(library)  # Before numpy, as TensorFlow may bring a newer libstdc++.
    sys.path.insert(0, str(MODELS))
    checker = importlib.import_module("check_models")
    case = json.loads((folder / "case.json").read_text())
    model = load(checker, library, folder, case, config)
    runs = [prepare(checker, model, folder, run) for run in case["runs"]]
    for run in runs * 2:
        run()
    passes: list[list[float]] = []
    stop = time.monotonic() + seconds
    while len(passes) < 3 or time.monotonic() < stop:
        passes.append([run() for run in runs])
    return sum(statistics.median(times) for times in zip(*passes, strict=True))


def race(args: argparse.Namespace, folder: Path) -> tuple[float, float]:
    """Returns our seconds and TensorFlow's."""

    def in_new_process(library: str, onednn: bool = False, inline: bool = False) -> float:
        config = bytes([0x10, args.threads]) + (INLINE if inline else bytes([0x28, args.threads]))
        command = [__file__, "--measure", library, str(folder), config.hex(), str(args.seconds)]
        settings = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": str(int(onednn))}
        done = subprocess.run(
            [sys.executable, "-B", *command], env=os.environ | settings, capture_output=True
        )
        if done.returncode:
            sys.exit(f"{folder.name} failed in {library}:\n{done.stderr.decode(errors='replace')}")
        return float(done.stdout)

    ours, theirs = [], []
    for setting in TENSORFLOW_SETTINGS[: args.settings]:
        ours.append(in_new_process(args.library))
        theirs.append(in_new_process(args.tensorflow, *setting))
    return min(ours), min(theirs)


def main() -> int:
    if sys.argv[1:2] == ["--measure"]:
        library, path, config, seconds = sys.argv[2:]
        print(measure(library, Path(path), bytes.fromhex(config), float(seconds)))
        return 0
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=os.path.abspath)
    parser.add_argument("tensorflow", type=os.path.abspath)
    parser.add_argument("--threads", type=int, default=1, choices=range(1, 128), metavar="N")
    parser.add_argument("--only", action="append", metavar="NAME", help="may be repeated")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each process")
    parser.add_argument(
        "--settings", type=int, default=4, choices=range(1, 5), help="how many TensorFlow tries"
    )
    args = parser.parse_args()
    folders = [case.parent for case in sorted(MODELS.glob("public/*/case.json"))]
    folders = [folder for folder in folders if not args.only or folder.name in args.only]
    if not folders:
        parser.error(f"no such model in {MODELS}/public")

    print(f"{'model':24}{'Tailrace, us':>14}{'TensorFlow':>14}{'gain':>8}")
    gains = {}
    for folder in folders:
        ours, theirs = race(args, folder)
        gains[folder.name] = gain = theirs / ours
        print(f"{folder.name:24}{ours * 1e6:14,.1f}{theirs * 1e6:14,.1f}{gain:8.2f}", flush=True)
    worst = min(gains, key=gains.__getitem__)
    mean = statistics.geometric_mean(gains.values())
    print(f"geometric mean {mean:.2f}, worst {gains[worst]:.2f} ({worst})")
    return 0 if gains[worst] >= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
