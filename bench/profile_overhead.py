"""What profiling costs, as a ratio to a plain run.

usage: profile_overhead.py MODELS_FOLDER [--seconds S]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from sessions import MODELS, library, load, new

RUNS_PER_TURN = 4


def measure_model(folder: Path, seconds: float) -> None:
    status = new("TF_NewStatus")
    run = load(folder, status)

    def turn() -> float:
        # The first run after a change names the ops, or finds the caches cold.
        run()
        return min(run() for _ in range(RUNS_PER_TURN))

    plain, profiled = [], []
    end = time.monotonic() + seconds
    # The two take turns, so that a change in the machine's load touches both.
    with tempfile.TemporaryDirectory() as logdir:
        while time.monotonic() < end:
            plain.append(turn())
            library.TR_StartProfile(logdir.encode(), status)
            profiled.append(turn())
            library.TR_StopProfile(0, status)
    ratios = [on / off for on, off in zip(profiled, plain, strict=True)]
    print(
        f"{folder.name:16} plain {statistics.median(plain) * 1e3:6.2f} ms   "
        f"profiled {statistics.median(ratios):.3f}x, the median of {len(ratios)} pairs"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--seconds", type=float, default=20, help="for each model")
    flags = parser.parse_args()
    for name in MODELS:
        measure_model(flags.models / name, flags.seconds)


if __name__ == "__main__":
    main()
