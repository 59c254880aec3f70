"""Layouts, figures and reports, on runs that are small enough to work out by hand."""

import json
import os
import pty
import random
import subprocess

import pytest

from ascend_files import (
    CANN,
    HEADER,
    KERNELS,
    OPS,
    STEPS,
    collective,
    kernel,
    only_rank,
    ops,
    span,
    steps,
    track_name,
    write_csv,
    write_database,
    write_rank,
    write_summaries,
)
from project import BUILD, assert_fails, tailrace, tailrace_json
from tailrace import errors, profiler

OP_SUMMARY = [
    "Device_id", "Stream ID", "Op Name", "OP Type", "Task Type", "Task Start Time(us)",
    "Task Duration(us)",
]  # fmt: skip


def write_op_summary(path, kernels):
    write_csv(path, [OP_SUMMARY, *(row[1:8] for row in kernels)])


def test_kernel_rows_give_the_figures_whatever_the_summaries_say(tmp_path):
    output = write_rank(tmp_path, 3, KERNELS[::-1])
    write_csv(output / "op_statistic.csv", [["OP Type", "Count", "Total Time(us)"], ["X", 1, 1]])
    rank = only_rank(tmp_path)
    assert (rank["path"], rank["rank"], rank["device"]) == (str(output.parent), 3, 0)
    assert (ops(rank), steps(rank), rank["warnings"]) == (OPS, STEPS, [])
    [note] = rank["notes"]
    assert "no trace_view.json" in note
    assert rank["gaps"] == [
        {
            "step": 1,
            "start_us": 1300.5,
            "duration_us": 699.5,
            "after": "hcom_allReduce__001_0_1",
            "before": "mm2",
        }
    ]


def test_steps_equal_those_counted_on_a_grid(tmp_path):
    generator = random.Random(1)
    rows, expected = [], []
    for step in range(30):
        busy = {"AI_CORE": set(), "HCCL": set()}
        for core in generator.choices(list(busy), k=12):
            start, length = step * 1000 + generator.randrange(100), generator.randrange(1, 20)
            rows.append(kernel("k", "K", start, length, core, step))
            busy[core] |= {*range(start, start + length)}
        computing, communication = busy.values()
        both = computing | communication
        free = max(both) + 1 - min(both) - len(both)
        expected.append(
            (step, len(computing), len(communication), len(computing & communication), free)
        )
    generator.shuffle(rows)
    write_rank(tmp_path, kernels=rows)
    assert steps(only_rank(tmp_path)) == expected


def test_markers_give_preparing_and_the_pauses_between_steps(tmp_path):
    rows = [
        kernel("a", "A", 10, 10),
        kernel("a", "A", 110, 100, step=2),
        kernel("a", "A", 300, 5, step=3),
    ]
    markers = [span(f"ProfilerStep#{i + 1}", 1, 1, i * 100, 99) for i in range(3)]
    (write_rank(tmp_path, kernels=rows) / "trace_view.json").write_text(json.dumps(markers))
    found = [(step["preparing_us"], step["free_us"]) for step in only_rank(tmp_path)["steps"]]
    assert found == [(10, 90), (10, 0), (100, 0)]


def test_receives_are_a_bubble_and_a_collectives_kernels_are_not_computing(tmp_path):
    rows = [
        kernel("a", "A", 0, 10),
        collective("hcom_receive__1_0_1", 10, 30),
        kernel("hcom_AicpuKernel", "B", 12, 20, "AI_CPU"),
    ]
    write_rank(tmp_path, kernels=rows)
    [step] = only_rank(tmp_path)["steps"]
    assert (step["computing_us"], step["bubble_us"], step["stage_us"]) == (10, 30, 10)


def test_types_that_were_not_recorded_come_from_names(tmp_path):
    names = {
        "aclnnMm_MatMulCommon_MatMulV2": "MatMulV2",
        "trans_TransData_7": "TransData",
        "Conv2D1": "Conv2D",
        "Conv2D1_MemSet": "MemSet",
    }
    write_rank(tmp_path, kernels=[kernel(name, "N/A", 0, 1, "N/A") for name in names])
    rank = only_rank(tmp_path)
    assert [op["type"] for op in rank["ops"]] == list(names.values())
    assert "names" in rank["notes"][0]


def test_ranks_are_found_at_any_depth_and_once(tmp_path):
    write_rank(tmp_path / "job/node1/logs", 10)
    write_rank(tmp_path, 2)
    write_csv(tmp_path / "bare/ASCEND_PROFILER_OUTPUT/kernel_details.csv", [HEADER, *KERNELS])
    write_op_summary(
        tmp_path / CANN / "mindstudio_profiler_output/op_summary_20250109154900.csv", KERNELS
    )
    (tmp_path / "job/loop").symlink_to(tmp_path)
    ranks = tailrace_json("profile", tmp_path)["ranks"]
    assert [rank["label"] for rank in ranks] == ["rank 2", "rank 10", CANN, "bare"]
    assert [ops(rank) for rank in ranks] == [OPS] * 4


@pytest.mark.parametrize(
    "inner", [".", "ASCEND_PROFILER_OUTPUT/", "ASCEND_PROFILER_OUTPUT/kernel_details.csv"]
)
def test_the_path_may_be_inside_a_rank(tmp_path, inner):
    [rank] = tailrace_json("profile", inner, cwd=write_rank(tmp_path).parent)["ranks"]
    assert steps(rank) == STEPS


def test_slices_are_joined_and_repeated_exports_are_not(tmp_path):
    output = write_rank(tmp_path, kernels=None)
    exported = output.parent / CANN / "mindstudio_profiler_output"
    for time in ("20250109154900", "20250110090000"):
        write_op_summary(exported / f"op_summary_slice_0_{time}.csv", KERNELS[:2])
        write_op_summary(exported / f"op_summary_slice_1_{time}.csv", KERNELS[2:])
    rank = only_rank(tmp_path)
    assert (ops(rank), steps(rank)) == (OPS, [(None, *STEPS[0][1:])])
    write_csv(output / "kernel_details.csv", [HEADER, *KERNELS])
    assert ops(only_rank(tmp_path)) == OPS


def test_old_files_are_one_for_each_device_and_iteration(tmp_path):
    for device, iteration in [(0, 1), (0, 2), (5, 1)]:
        path = tmp_path / CANN / f"device_{device}/summary/op_summary_{device}_7_{iteration}.csv"
        write_csv(path, [OP_SUMMARY[1:], *(row[2:8] for row in KERNELS)])
    ranks = tailrace_json("profile", tmp_path)["ranks"]
    assert [(rank["device"], steps(rank)) for rank in ranks] == [
        (0, [*STEPS, (2, *STEPS[0][1:])]),
        (5, STEPS),
    ]


def test_a_database_is_read_without_making_files(tmp_path):
    output = write_rank(tmp_path / "a?b#c%20", kernels=None)
    write_database(output / "ascend_pytorch_profiler_0.db")
    before = (os.listdir(output), output.stat().st_mtime_ns)
    rank = only_rank(tmp_path)
    assert (ops(rank), steps(rank), rank["steps"][0]["preparing_us"]) == (OPS, STEPS, 7)
    assert (os.listdir(output), output.stat().st_mtime_ns) == before


def test_summaries_stand_in_for_absent_rows_and_the_report_says_so(tmp_path):
    write_summaries(write_rank(tmp_path, kernels=None))
    rank = only_rank(tmp_path)
    assert (ops(rank), steps(rank)) == (OPS, STEPS)
    text = tailrace("profile", tmp_path).stdout
    assert "the vendor's summary, op_statistic.csv" in text
    assert "the vendor's summary, step_trace_time.csv" in text


def test_a_trace_without_overlap_analysis_gives_steps_from_its_kernels(tmp_path):
    events = [
        span("Relu1", 7, 2, 0, 10, **{"Task Type": "AI_CORE"}),
        span("EVENT_WAIT", 7, 2, 10, 5, **{"Task Type": "EVENT_WAIT_SQE"}),
        span("hcom_allGather__1_0_1", 8, 0, 15, 20),
        track_name("process", 7, 0, "Ascend Hardware"),
        track_name("process", 8, 0, "Communication"),
    ]
    (tmp_path / "any name.json").write_text(json.dumps({"traceEvents": events}))
    rank = only_rank(tmp_path / "any name.json")
    assert (ops(rank), steps(rank)) == ([("Relu", "AI_CORE", 1, 10)], [(None, 10, 20, 0, 5)])


def write_job(root, computing_times, skew=0):
    """The ranks compute, and then meet in a collective that ends at 1000 us."""
    for rank, time in enumerate(computing_times):
        clock = rank * skew
        rows = [
            kernel("mm", "MatMul", clock, time),
            collective("hcom_allReduce__001_0_1", clock + time, 1000 - time),
        ]
        write_rank(root, rank, rows)


def test_the_straggler_is_found_even_if_clocks_differ(tmp_path):
    write_job(tmp_path, [500, 510, 900, 500], skew=-5000)
    report = tailrace_json("profile", tmp_path)
    assert report["slow_rank"] == 2
    assert [rank["waited_us"] for rank in report["ranks"]] == [400, 390, 0, 400]
    [wait] = report["collectives"]
    assert (wait["late_rank"], wait["participants"], wait["total_wait_us"]) == (2, 4, 1190)
    lines = tailrace("profile", tmp_path).stdout.splitlines()
    assert lines[2] == "Findings"
    assert "The straggler is rank 2" in lines[3] and "hcom_allReduce__001_0_1" in lines[3]


def test_even_ranks_have_no_straggler(tmp_path):
    write_job(tmp_path, [500, 501, 500])
    assert tailrace_json("profile", tmp_path)["slow_rank"] is None


def test_two_runs_in_one_folder_do_not_wait_for_each_other(tmp_path):
    write_job(tmp_path / "a", [100, 100])
    write_job(tmp_path / "b", [900, 900])
    report = tailrace_json("profile", tmp_path)
    assert report["collectives"] == []
    assert len({rank["label"] for rank in report["ranks"]}) == 4


def test_groups_whose_ids_end_alike_are_kept_apart(tmp_path):
    write_job(tmp_path, [100, 100, 900, 900])
    for rank in range(4):
        call = {
            f"hcom_allReduce__001_0_1@{rank // 2}001": {
                "Communication Time Info": {"Elapse Time(ms)": 1}
            }
        }
        path = tmp_path / f"worker{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT/communication.json"
        path.write_text(json.dumps({"step1": {"collective": call}}))
    assert tailrace_json("profile", tmp_path)["collectives"] == []


def test_a_diff_compares_mean_steps(tmp_path):
    write_rank(
        tmp_path / "a", kernels=[kernel("m", "MatMul", 0, 100), kernel("r", "Relu", 100, 10)]
    )
    write_rank(
        tmp_path / "b", kernels=[kernel("m", "MatMul", i * 500, 150, step=i) for i in (1, 2)]
    )
    command = ["profile", tmp_path / "a", "--diff", tmp_path / "b"]
    diff = tailrace_json(*command)["diff"]
    assert diff["totals"][0] == {"name": "step", "us": 110, "other_us": 150}
    assert [(op["type"], op["us"], op["other_us"]) for op in diff["ops"]] == [
        ("MatMul", 100, 150),
        ("Relu", 10, 0),
    ]
    assert "MatMul, by +50 us (+50.0%)" in tailrace(*command).stdout
    assert profiler.analyze(tmp_path / "a", diff=tmp_path / "b") == tailrace_json(*command)


def test_a_path_without_a_profile_fails(tmp_path):
    assert_fails("profile", tmp_path, saying=[tmp_path, "holds no profile"])
    assert_fails("profile", tmp_path / "absent", saying=["absent", "No such file"])
    with pytest.raises(errors.NotFoundError):
        profiler.analyze(tmp_path)


def test_progress_goes_only_to_a_terminal(tmp_path):
    write_rank(tmp_path)
    assert tailrace("profile", tmp_path).stderr == ""
    ours, theirs = pty.openpty()
    subprocess.run(
        [BUILD / "bin/tailrace", "profile", tmp_path],
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        check=True,
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        shown = b""
        while b"%" not in shown:
            shown += terminal.read(1000)
    assert b"Reading 1 rank" in shown
