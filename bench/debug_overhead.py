"""What numerics checks and dumps cost, as ratios to a plain run.

usage: debug_overhead.py MODELS_FOLDER [--tensorflow PYTHON]
"""

import argparse
import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

from sessions import MODELS, library, load, new

ROUNDS = 12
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
