"""Times the import and small eager ops, for Tailrace and for TensorFlow.

usage: PYTHONPATH=build/python ../peers/tf/bin/python bench/python_overhead.py [ROUNDS]
"""

import json
import subprocess
import sys

ROUNDS = 3
# CPU time, because a busy machine disturbs it less than it does the clock.
MEASURE = """
import json, sys, time, timeit
start = time.thread_time()
import numpy
tf = __import__(sys.argv[1])
times = {"import": time.thread_time() - start}
x, y, m = tf.constant(1.0), tf.constant(2.0), tf.ones([4, 4])
for code in ("x + y", "x * 2", "m[1]", "tf.matmul(m, m)", "tf.reduce_sum(m)", "m.numpy()"):
    rounds = timeit.repeat(code, timer=time.thread_time, number=500, repeat=5, globals=globals())
    times[code] = min(rounds) / 500
print(json.dumps(times))
"""


def measure(package: str) -> dict[str, float]:
    command = [sys.executable, "-c", MEASURE, package]
    times: dict[str, float] = json.loads(
        subprocess.check_output(command, stderr=subprocess.DEVNULL)
    )
    return times


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else ROUNDS
    rounds = [(measure("tailrace"), measure("tensorflow")) for _ in range(count)]
    print(f"{'microseconds':18}{'Tailrace':>12}{'TensorFlow':>14}{'ratio':>8}")
    for name in rounds[0][0]:
        ours, theirs = (min(pair[side][name] for pair in rounds) * 1e6 for side in (0, 1))
        print(f"{name:18}{ours:12.2f}{theirs:14.2f}{theirs / ours:8.1f}")


if __name__ == "__main__":
    main()
