"""With the vendor's summaries removed from a copy of each real run, we compute them again."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from pytest import approx

from ascend_files import only_rank
from project import SHARED, needs_shared, tailrace_json

pytestmark = needs_shared

RUNS = SHARED / "ascend/runs"
SUMMARIES = ("*_statistic.csv", "step_trace_time.csv", "analysis.db", "communication*.json")
WITH_ROWS = sorted(
    path.parent
    for pattern in ("kernel_details.csv", "ascend_*.db")
    for path in RUNS.glob(f"*/*/ASCEND_PROFILER_OUTPUT/{pattern}")
)
# Our key, the CSV's column, the database's, and the tolerance in microseconds.
STEP_FIGURES = [
    ("computing_us", "Computing", "computing", 0.03),
    ("communication_us", "Communication", "communication", 0.03),
    ("exposed_us", "Communication(Not Overlapped)", "communication_not_overlapped", 0.03),
    ("overlapped_us", "Overlapped", "overlapped", 0.03),
    ("free_us", "Free", "free", 0.03),
    ("stage_us", "Stage", "stage", 0.25),
    ("bubble_us", "Bubble", "bubble", 0.03),
    ("preparing_us", "Preparing", "preparing", 0.25),
]


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def vendor_steps(output):
    if rows := read_csv(output / "step_trace_time.csv"):
        return [(row["Step"], [row[figure[1]] for figure in STEP_FIGURES]) for row in rows]
    columns = ", ".join(figure[2] for figure in STEP_FIGURES)
    uri = f"{(output / 'analysis.db').as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        return [
            (row[0], row[1:])
            for row in database.execute(f"SELECT step, {columns} FROM StepTraceTime")
        ]


def assert_steps_match(rank, output):
    for ours, (step, values) in zip(rank["steps"], vendor_steps(output), strict=True):
        assert ours["step"] == int(step)
        for (key, _, _, tolerance), value in zip(STEP_FIGURES, values, strict=True):
            if key != "preparing_us" or ours[key] is not None:
                assert ours[key] == approx(float(value), abs=tolerance, rel=0), key


def copy_rank(output, target, *left_out):
    return shutil.copytree(
        output.parent, target, ignore=shutil.ignore_patterns("*memory*", *left_out)
    )


@pytest.mark.parametrize("output", WITH_ROWS, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_the_vendors_summaries_are_reproduced(output, tmp_path):
    rank = only_rank(copy_rank(output, tmp_path / "copy", *SUMMARIES))
    assert rank["warnings"] == []
    assert not any("come from" in note for note in rank["notes"])
    assert_steps_match(rank, output)
    knows_host = (output / "trace_view.json").exists() or any(output.glob("ascend_*.db"))
    assert (rank["steps"][0]["preparing_us"] is not None) == knows_host

    if theirs := read_csv(output / "op_statistic.csv"):
        ours = {(op["type"], op["core"]): op for op in rank["ops"]}
        assert len(ours) == len(theirs)
        for row in theirs:
            op = ours[row["OP Type"], row["Core Type"]]
            assert op["count"] == int(row["Count"])
            assert op["ratio_percent"] == approx(float(row["Ratio(%)"]), abs=0.001)
            for part in ("Total", "Min", "Avg", "Max"):
                assert op[f"{part.lower()}_us"] == approx(float(row[f"{part} Time(us)"]), abs=0.01)

    if knows_host and (theirs := read_csv(output / "api_statistic.csv")):
        ours = {(api["level"], api["name"]): api for api in rank["apis"]}
        assert len(ours) == len(theirs)
        for row in theirs:
            api = ours[row["Level"], row["API Name"]]
            assert api["count"] == int(row["Count"])
            assert api["total_us"] == approx(float(row["Time(us)"]), abs=0.01)
            assert api["variance"] == approx(float(row["Variance"]), abs=0.01)


def test_a_trace_alone_gives_the_same_steps(tmp_path):
    output = RUNS / "cnn_level1/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT"
    rank = only_rank(copy_rank(output, tmp_path / "copy", "*.csv"))
    assert_steps_match(rank, output)
    assert sum(op["count"] for op in rank["ops"]) == 187


def test_a_rank_without_rows_falls_back_and_still_takes_part_in_collectives():
    report = tailrace_json("profile", RUNS / "qwen3_pipeline")
    rank = report["ranks"][1]
    assert (rank["rank"], rank["ops"]) == (1, [])
    assert_steps_match(rank, RUNS / "qwen3_pipeline/rank_1_ascend_pt/ASCEND_PROFILER_OUTPUT")
    assert "step_trace_time.csv" in rank["notes"][0]
    assert report["collectives"][0]["name"] == "hcom_reduceScatter__097_4_1"
    assert report["collectives"][0]["longest_wait_us"] == approx(35730.14 - 26309.14)


def test_each_iteration_of_an_old_timeline_is_a_step():
    rank = only_rank(RUNS / "mindspore_2023")
    files = sorted(RUNS.glob("mindspore_2023/*/device_0/timeline/msprof_*.json"))
    assert [step["step"] for step in rank["steps"]] == [1, 2]
    for step, file in zip(rank["steps"], files, strict=True):
        events = json.loads(file.read_text())
        for name in ("Computing", "Communication", "Free"):
            total = sum(event["dur"] for event in events if event["name"] == name)
            assert step[f"{name.lower()}_us"] == approx(total, abs=0.03)


@pytest.mark.parametrize(
    "path", sorted(RUNS.glob("loose/*/*.csv")), ids=lambda path: path.parent.name
)
def test_every_row_of_a_loose_file_is_read(path):
    rank = only_rank(path.parent)
    computing = [row for row in read_csv(path) if "HCCL" not in row.values()]
    assert sum(op["count"] for op in rank["ops"]) == len(computing)
    assert (len(rank["steps"]), rank["warnings"]) == (1, [])
