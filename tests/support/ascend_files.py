"""Writes small Ascend runs by hand."""

import csv
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

from project import tailrace_json

EPOCH = Decimal("1736408883704643.217")
CANN = "PROF_000001_20250109154800123_ABCDEFGHIJKLMNOP"
HEADER = [
    "Step Id", "Device_id", "Stream ID", "Name", "Type", "Accelerator Core", "Start Time(us)",
    "Duration(us)", "Input Shapes", "aicore_time(us)",
]  # fmt: skip


def kernel(name, op_type, start, duration, core="AI_CORE", step=1, device=0, stream=2):
    """Times are microseconds, and the start counts from EPOCH."""
    start = f"{EPOCH + Decimal(str(start))}\t"
    return [step, device, stream, name, op_type, core, start, str(duration), '"8,8;8"', "N/A"]


def collective(name, start, duration, **where):
    return kernel(name, "N/A", start, duration, "COMMUNICATION", stream="N/A", **where)


KERNELS = [
    kernel("mm1", "MatMul", 0, 1000.125),
    collective("hcom_allReduce__001_0_1", 900, 400.5),
    kernel("add", "Add", 1200, 50.25, "AI_VECTOR_CORE"),
    kernel("mm2", "MatMul", 2000, 2500.5),
]
OPS = [("MatMul", "AI_CORE", 2, 3500.625), ("Add", "AI_VECTOR_CORE", 1, 50.25)]
# Computing, communication, overlapped and free.
STEPS = [(1, 3550.875, 400.5, 150.375, 699.5)]


def ops(rank):
    return [(op["type"], op["core"], op["count"], op["total_us"]) for op in rank["ops"]]


def steps(rank):
    keys = ("step", "computing_us", "communication_us", "overlapped_us", "free_us")
    return [tuple(step[key] for key in keys) for step in rank["steps"]]


def only_rank(path):
    [rank] = tailrace_json("profile", path)["ranks"]
    return rank


def write_csv(path, rows, encoding="utf-8", **dialect):
    path.parent.mkdir(0o755, parents=True, exist_ok=True)
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def write_rank(root, rank=0, kernels=KERNELS):
    """Returns its ASCEND_PROFILER_OUTPUT."""
    output = root / f"worker{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT"
    output.mkdir(parents=True)
    (output.parent / f"profiler_info_{rank}.json").write_text(json.dumps({"rank_id": str(rank)}))
    if kernels is not None:
        write_csv(output / "kernel_details.csv", [HEADER, *kernels])
    return output


def write_summaries(output):
    write_csv(
        output / "op_statistic.csv",
        [["OP Type", "Core Type", "Count", "Total Time(us)"], *OPS],
    )
    write_csv(
        output / "step_trace_time.csv",
        [["Step", "Computing", "Communication", "Overlapped", "Free"], *STEPS],
    )


def span(name, pid, tid, start, duration, **args):
    start = str(EPOCH + Decimal(str(start)))
    return {
        "ph": "X",
        "name": name,
        "pid": pid,
        "tid": tid,
        "ts": start,
        "dur": duration,
        "args": args,
    }


def track_name(kind, pid, tid, name):
    return {"ph": "M", "name": f"{kind}_name", "pid": pid, "tid": tid, "args": {"name": name}}


def write_database(path):
    """KERNELS, in WAL mode as the vendor's are."""
    strings = {}

    def string(text):
        return strings.setdefault(text, len(strings))

    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value);
            CREATE TABLE TASK (startNs, endNs, deviceId, streamId, globalTaskId);
            CREATE TABLE COMPUTE_TASK_INFO (name, opType, taskType, globalTaskId);
            CREATE TABLE COMMUNICATION_OP (opName, startNs, endNs);
            CREATE TABLE STEP_TIME (id, startNs, endNs);
        """)

        def insert(table, *values):
            database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)

        for task, (_, device, stream, name, op_type, core, start, length, *_) in enumerate(KERNELS):
            start = int(Decimal(start) * 1000)
            end = start + int(Decimal(length) * 1000)
            if core == "COMMUNICATION":
                insert("COMMUNICATION_OP", string(name), start, end)
            else:
                insert("TASK", start, end, device, stream, task)
                insert("COMPUTE_TASK_INFO", string(name), string(op_type), string(core), task)
        insert("STEP_TIME", 1, int(EPOCH * 1000) - 7000, end)
        for text, number in strings.items():
            insert("STRING_IDS", number, text)
