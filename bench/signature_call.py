"""Times calls of a tiny model from Python, beside TensorFlow.

usage: build/venv/bin/python bench/signature_call.py ../peers/tf/bin/python
"""

import importlib
import json
import subprocess
import sys
import timeit
from pathlib import Path

MODEL = Path(__file__).resolve().parent.parent / "tests/model/saved/features"


def measure(package: str) -> dict[str, float]:
    """The microseconds a call takes, in the fastest of many short rounds."""
    tf = importlib.import_module(package)
    model = tf.saved_model.load(str(MODEL))
    signature, x = model.signatures["serving_default"], tf.constant([[1.0, 2.0]])
    calls = {"signature": lambda: signature(x=x), "saved function": lambda: model.project(x)}
    return {
        name: min(timeit.repeat(call, number=50, repeat=40)) / 50 * 1e6
        for name, call in calls.items()
    }


def main() -> None:
    if sys.argv[1:] == ["--tensorflow"]:
        print(json.dumps(measure("tensorflow")))
        return
    peer = json.loads(subprocess.check_output([sys.argv[1], __file__, "--tensorflow"]))
    for name, ours in measure("tailrace").items():
        print(f"{name}: {ours:.2f} us; TensorFlow {peer[name]:.1f} us; {peer[name] / ours:.0f}x")


if __name__ == "__main__":
    main()
