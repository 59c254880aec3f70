"""Times DebugDataReader and InfNanMonitor on a long dump, beside TensorFlow's.

usage: build/venv/bin/python bench/read_dump.py [EVENTS [TENSORFLOW_EVENTS]]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SEED = ROOT / "tests/dumps/stored/0.1.0"
TENSORFLOW_PYTHON = ROOT.parent / "peers/tf/bin/python"
OURS = "from tailrace.debugging import DebugDataReader, InfNanMonitor"
THEIRS = """
from tensorflow.python.debug.lib.debug_events_monitors import InfNanMonitor
from tensorflow.python.debug.lib.debug_events_reader import DebugDataReader"""
READ = """
import sys, time
count, start = 0, time.process_time()
for run in ("eager", "graph"):
    reader = DebugDataReader(f"{sys.argv[1]}/{run}")
    monitor = InfNanMonitor(reader)
    reader.update()
    assert monitor.alerts()
    count += reader.num_executions() + reader.num_graph_execution_traces()
print(count, time.process_time() - start)
"""


def lengthen(root: Path, events: int) -> None:
    """Copies the seed, with the first execution and the first trace each made half the events."""
    shutil.copytree(SEED, root)
    for pattern in ("eager/*.execution", "graph/*.graph_execution_traces"):
        (path,) = root.glob(pattern)
        records = path.read_bytes()
        first = records[: int.from_bytes(records[:8], "little") + 16]
        path.write_bytes(first * (events // 2) + records)


def seconds_per_event(name: str, python: str, imports: str, events: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        lengthen(Path(folder, "dump"), events)
        output = subprocess.check_output([python, "-c", imports + READ, f"{folder}/dump"])
    count, seconds = map(float, output.split())
    print(f"{name}: {count:,.0f} events, {seconds:.2f} CPU s, {seconds / count * 1e6:.2f} us each")
    return seconds / count


def main() -> None:
    events = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    peer_events = int(sys.argv[2]) if len(sys.argv) > 2 else events
    own = seconds_per_event("Tailrace", sys.executable, OURS, events)
    peer = seconds_per_event("TensorFlow", str(TENSORFLOW_PYTHON), THEIRS, peer_events)
    print(f"{peer / own:.0f} times faster")


if __name__ == "__main__":
    main()
