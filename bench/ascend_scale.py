"""Times `tailrace profile` on generated Ascend runs, at a tenth of the size and then in full.

usage: build/venv/bin/python bench/ascend_scale.py [ROWS [TRACE_BYTES]]

Kernel rows are timed beside ascend_with_pandas.py, and the two must agree. That script runs in
PANDAS_PYTHON, by default the Python that `scripts/checks/ray` installs.
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
TAILRACE = [ROOT / "build/bin/tailrace", "profile", "--json"]
PANDAS = [
    os.environ.get("PANDAS_PYTHON", ROOT.parent / "peers/ray/bin/python"),
    ROOT / "bench/ascend_with_pandas.py",
]
RANKS = 64
SLOW_RANK = 41
STEPS = 10
EPOCH_NS = 1_764_246_877_073_569_640
# As wide as the rows that CANN 8.3 writes at Level1.
COUNTERS = 26
HEADER = (
    "Step Id,Device_id,Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,"
    "Start Time(us),Duration(us),Wait Time(us),Block Dim,Mix Block Dim,HF32 Eligible,Input Shapes,"
    "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,Context ID"
    + "".join(f",counter_{i}" for i in range(COUNTERS))
)
TAIL = (
    '1.087,40,0,NO,"""4096,1024;1024,3072""",DT_BF16;DT_BF16,ND;ND,"""4096,3072""",DT_BF16,ND,N/A'
    + ",0.0,14.446" * (COUNTERS // 2)
)


def microseconds(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}"


def write_kernels(path: Path, rows: int, lateness_ns: int) -> None:
    """One row in twenty is a collective, half of which is hidden by the next kernel."""
    generator = random.Random(0)
    now = EPOCH_NS
    with path.open("w") as file:
        print(HEADER, file=file)
        for i in range(rows):
            length, kind = generator.randrange(20_000, 200_000), generator.randrange(60)
            if i % 20 == 19:
                what = f"N/A,hcom_allReduce__097_{i // 20}_1,hcom_allReduce_,N/A,COMMUNICATION"
                times = f"{microseconds(now + lateness_ns)}\t,{(length - lateness_ns) / 1000}"
                now += length // 2
            else:
                what = f"2,aclnnOp{kind}_Op{kind}AiCore_Op{kind},Op{kind},dynamic,AI_CORE"
                times = f"{microseconds(now)}\t,{length / 1000}"
                now += length + generator.randrange(5000)
            print(f"{i * STEPS // rows},0,4294967295,{i},{what},{times},{TAIL}", file=file)


def write_ranks(root: Path, rows: int) -> None:
    """To spare the disk, all ranks but the slow one are links to one file."""
    write_kernels(root / "even", rows // RANKS, 0)
    write_kernels(root / "slow", rows // RANKS, 15_000)
    for rank in range(RANKS):
        output = root / f"{rank:02}_ascend_pt/ASCEND_PROFILER_OUTPUT"
        output.mkdir(0o755, parents=True)
        (output.parent / f"profiler_info_{rank}.json").write_text(f'{{"rank_id": {rank}}}')
        os.link(root / ("slow" if rank == SLOW_RANK else "even"), output / "kernel_details.csv")


def write_trace(path: Path, size: int) -> None:
    """Each kernel has a launch, a flow between the two, and its span in the Overlap Analysis."""
    events: list[dict[str, Any]] = [
        {"ph": "X", "name": "AscendCL@aclnnMm", "pid": 1, "dur": 9.5, "args": {"level": "acl"}},
        {"ph": "s", "name": "torch_to_npu", "cat": "async_npu", "pid": 1, "id": "NOW"},
        {"ph": "X", "name": "aclnnMm_MatMulCommon_MatMulV2", "pid": 2, "dur": 30.12528125,
         "args": {"Model Id": 4294967295, "Task Type": "AI_CORE", "Task Id": 11053, "Batch Id": 0}},
        {"ph": "f", "name": "torch_to_npu", "cat": "async_npu", "pid": 2, "id": "NOW", "bp": "e"},
        {"ph": "X", "name": "Computing", "pid": 3, "dur": 30.125},
    ]  # fmt: skip
    pattern = "".join(json.dumps(event | {"tid": 2, "ts": "NOW"}) + ", " for event in events)
    names = [
        {"ph": "M", "name": "process_name", "pid": pid, "tid": 0, "args": {"name": name}}
        for pid, name in enumerate(["CANN", "Ascend Hardware", "Overlap Analysis"], 1)
    ]
    with path.open("w") as file:
        file.write("[")
        for i in range(size // len(pattern.replace("NOW", microseconds(EPOCH_NS)))):
            file.write(pattern.replace("NOW", microseconds(EPOCH_NS + i * 32_001)))
        file.write(json.dumps(names)[1:])


def measure(title: str, command: list[Any]) -> tuple[Any, float, float]:
    """Returns the command's JSON, its time and its CPU time."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(
        f"{title:44}{seconds:7.2f} s{cpu:7.2f} CPU-s{usage.ru_maxrss / 1024:6.0f} MiB", flush=True
    )
    return json.loads(output), seconds, cpu


def check_agreement(ours: Any, theirs: Any) -> None:
    assert ours["slow_rank"] == theirs["slow_rank"] == SLOW_RANK
    for our_rank, their_rank in zip(ours["ranks"], theirs["ranks"], strict=True):
        for table in ("ops", "steps"):
            for our_row, their_row in zip(our_rank[table], their_rank[table], strict=True):
                # pandas reads start times as doubles.
                assert all(
                    math.isclose(our_row[key], their_row[key], rel_tol=0.01) for key in their_row
                )


def main(rows: int = 10_000_000, trace_bytes: int = 2_000_000_000) -> None:
    for count in (rows // 10, rows) if rows else ():
        with tempfile.TemporaryDirectory() as root:
            write_ranks(Path(root), count)
            ours, seconds, cpu = measure(f"{count:,} rows, Tailrace", [*TAILRACE, root])
            theirs, their_seconds, their_cpu = measure(f"{count:,} rows, pandas", [*PANDAS, root])
            check_agreement(ours, theirs)
            print(
                f"  {their_seconds / seconds:.1f} times faster, {their_cpu / cpu:.1f} by CPU time"
            )
    for size in (trace_bytes // 10, trace_bytes) if trace_bytes else ():
        with tempfile.TemporaryDirectory() as root:
            trace = Path(root, "trace_view.json")
            write_trace(trace, size)
            measure(f"{size / 1e9:g} GB trace, report", [*TAILRACE, trace])
            measure(
                f"{size / 1e9:g} GB trace, report and --trace",
                [*TAILRACE, trace, "--trace", f"{root}/out"],
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
