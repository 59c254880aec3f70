"""--trace keeps the rules that Perfetto needs."""

import json
from collections import defaultdict
from itertools import pairwise

import pytest

from ascend_files import (
    EPOCH,
    KERNELS,
    STEPS,
    kernel,
    span,
    steps,
    track_name,
    write_rank,
    write_summaries,
)
from project import SHARED, assert_fails, needs_shared, tailrace_json

HARDWARE = [track_name("process", 7, 0, "Ascend Hardware"), track_name("thread", 7, 2, "Stream 2")]


def export(path, tmp_path):
    """Checks the rules, and returns the report and the events, with their tracks' names."""
    report = tailrace_json("profile", path, "--trace", tmp_path / "merged.json")
    text = (tmp_path / "merged.json").read_text("utf-8")
    events = json.loads(text, parse_constant=pytest.fail)["traceEvents"]
    names = {
        (event["pid"], event["tid"]): event["args"]["name"]
        for event in events
        if event["name"] in ("process_name", "thread_name")
    }
    events = [event for event in events if event["ph"] != "M"]
    assert min(event["ts"] for event in events) == 0
    queues, flows = defaultdict(list), defaultdict(set)
    for event in events:
        event["process"], event["thread"] = (
            names[event["pid"], 0],
            names[event["pid"], event["tid"]],
        )
        if event["ph"] == "X" and event["thread"].startswith("Stream"):
            queues[event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
        if "id" in event:
            assert type(event["id"]) is int and 0 < event["id"] <= len(events)
            flows[event["id"]].add(event["process"].split(":")[0])
    for spans in queues.values():
        assert all(end <= start for (_, end), (start, _) in pairwise(sorted(spans)))
    assert all(len(ranks) == 1 for ranks in flows.values())
    return report, events


def write_trace(root, events, rank=0):
    path = write_rank(root, rank) / "trace_view.json"
    path.write_text(json.dumps(events))
    return path


def test_ranks_share_one_clock_and_keep_their_own_tracks_and_flows(tmp_path):
    for rank in (0, 1):
        flows = [
            {
                "ph": phase,
                "name": "launch",
                "cat": "async_npu",
                "id": 2**60 + i,
                "pid": 7,
                "tid": 2,
                "ts": str(EPOCH + 10),
            }
            for i in (0, 1)
            for phase in "sf"
        ]
        write_trace(
            tmp_path / "run",
            [span("k", 7, 2, rank * 1.001, 20, a=[1, {"": "é"}]), *flows, *HARDWARE],
            rank,
        )
    _, events = export(tmp_path / "run", tmp_path)
    assert [
        (event["process"], event["ts"], event["args"]) for event in events if event["ph"] == "X"
    ] == [
        ("rank 0: Ascend Hardware", 0, {"a": [1, {"": "é"}]}),
        ("rank 1: Ascend Hardware", 1.001, {"a": [1, {"": "é"}]}),
    ]
    assert [event["id"] for event in events if "id" in event] == [1, 1, 2, 2, 3, 3, 4, 4]


@pytest.mark.parametrize("order", [1, -1])
def test_rounding_never_makes_kernels_overlap(tmp_path, order):
    spans = [span("k", 7, 2, i / 10, 0.1 + i % 2 * 0.0006) for i in range(200)]
    write_trace(tmp_path / "run", HARDWARE + spans[::order])
    _, events = export(tmp_path / "run", tmp_path)
    assert {event["thread"] for event in events} == {"Stream 2"}
    assert [event["dur"] for event in events] == pytest.approx([0.1] * 200, abs=0.0011)


def test_tasks_that_truly_overlap_keep_their_lengths_in_lanes(tmp_path):
    write_trace(tmp_path / "run", [*HARDWARE, span("a", 7, 2, 0, 10), span("b", 7, 2, 5, 10)])
    _, events = export(tmp_path / "run", tmp_path)
    assert [(event["thread"], event["dur"]) for event in events] == [
        ("Stream 2", 10),
        ("Stream 2 (2)", 10),
    ]


def test_a_damaged_trace_gives_its_events_up_to_the_damage_and_the_tables_stay(tmp_path):
    path = write_trace(
        tmp_path / "run", [span(f"op{i}", 1, 1, i, 1, x=float("nan")) for i in range(3)]
    )
    path.write_bytes(path.read_bytes()[:-20].replace(b"op1", b"op\xfe"))
    report, events = export(tmp_path / "run", tmp_path)
    assert {event["name"] for event in events} == {"op0", "op\\xfe", *(row[3] for row in KERNELS)}
    [rank] = report["ranks"]
    assert steps(rank) == STEPS
    [warning] = rank["warnings"]
    assert str(path) in warning and "not valid JSON" in warning


def test_a_rank_without_a_timeline_is_named(tmp_path):
    write_summaries(write_rank(tmp_path / "run", 1, kernels=None))
    assert_fails(
        "profile", tmp_path / "run", "--trace", tmp_path / "merged.json", saying=["no timeline"]
    )
    write_rank(tmp_path / "run", 0, [kernel("k", "K", 0, 1)])
    report, events = export(tmp_path / "run", tmp_path)
    assert len(events) == 1
    assert "no timeline" in report["ranks"][1]["warnings"][-1]


@needs_shared
@pytest.mark.parametrize(
    "run", ["cnn_level1", "cnn_db_level1", "qwen3_pipeline", "mindspore_2023", "loose/2023_columns"]
)
def test_real_runs(run, tmp_path):
    path = SHARED / "ascend/runs" / run
    _, events = export(path, tmp_path)
    assert len(events) > 500
    if traces := [*path.rglob("trace_view.json"), *path.rglob("msprof_*.json")]:
        theirs = [event for trace in traces for event in json.loads(trace.read_text())]
        assert len(events) == sum(event["ph"] != "M" for event in theirs)
