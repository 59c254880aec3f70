"""tailrace debug."""

import json
import math
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dump_files import SUFFIXES, Dump, record
from project import BUILD, SHARED, asan_options, assert_fails, needs_shared, tailrace, tailrace_json

STORED = Path(__file__).parent / "stored"
SAMPLES = SHARED / "tfdbg/dumps"
TRACES = "graph_execution_traces"


def only_run(root):
    (run,) = tailrace_json("debug", root)["runs"]
    return run


def logarithm(root, x=(1, 0), **options):
    dump = Dump(root, **options)
    dump.trace("Placeholder", "x", x)
    dump.trace("Abs", "abs", np.abs(x), ["x"], line=2)
    dump.trace("Log", "log", [math.log(abs(v)) if v else -math.inf for v in x], ["abs"], line=3)
    return dump


@needs_shared
@pytest.mark.parametrize("folder", sorted(SAMPLES.glob("*/")), ids=lambda folder: folder.name)
def test_tensorflows_dumps(folder):
    expected, run = json.loads((folder / "expected.json").read_text()), only_run(folder)
    assert run["run_id"] == expected["tfdbg_run_id"]
    assert run["executions"] == expected["counts"]["executions"]
    assert run[TRACES] == expected["counts"][TRACES]
    assert run["damage"] == []
    alert = min(expected["alerts"], key=lambda alert: alert["wall_time"], default=None)
    first = run["first_inf_nan"]
    assert (first is None) == (alert is None)
    if alert:
        assert (first["file"], first["line"]) == ("/example/blowup.py", alert["user_line"])
        for key in ("op_type", "op_name", "output_slot", "num_nan", "wall_time"):
            assert first[key] == alert[key]


def test_a_dump_of_version_0_1_opens():
    eager, graph = tailrace_json("debug", STORED / "0.1.0")["runs"]
    for run in (eager, graph):
        assert (run["tensorflow_version"], run["damage"]) == ("2.19.1+tailrace.0.1.0", [])
        assert (run["first_inf_nan"]["op_type"], run["first_inf_nan"]["num_neg_inf"]) == ("Log", 1)
    assert (eager["executions"], eager["first_inf_nan"]["line"]) == (5, 5)
    assert graph["later_nan"]["op_name"] == "y"


def test_the_summary_leads_with_the_culprit_and_its_feeders(tmp_path):
    logarithm(tmp_path).trace("Mul", "product", [0, math.nan], ["log", "x"])
    text = tailrace("debug", tmp_path).stdout
    assert text.startswith("First Inf or NaN: Log 'log:0'\n")
    assert "/app/model.py:3, in f" in text
    assert text.index("<- Abs 'abs:0'") < text.index("<- Placeholder 'x:0'")
    assert "First NaN: Mul 'product:0'" in text


def test_an_earlier_eager_op_comes_before_a_trace(tmp_path):
    dump = Dump(tmp_path)
    dump.execute("Neg", 1, [-1])
    dump.execute("Sqrt", 2, [math.nan], [1], line=2)
    dump.execute("Exp", 3, [math.nan], [2])
    dump.trace("Placeholder", "x", [math.nan])
    first = only_run(tmp_path)["first_inf_nan"]
    assert (first["op_type"], first["op_name"], first["line"]) == ("Sqrt", None, 2)
    assert [(n["op_type"], n["distance"]) for n in first["neighbours"]] == [("Neg", -1), ("Exp", 1)]


def test_several_runs(tmp_path):
    logarithm(tmp_path, [1, 2], run_id="good")
    logarithm(tmp_path, run_id="bad")
    runs = tailrace_json("debug", tmp_path)["runs"]
    assert [(r["run_id"], bool(r["first_inf_nan"])) for r in runs] == [("good", 0), ("bad", 1)]


def test_diff(tmp_path):
    for name, x in {"a": [1, 2], "same": [1, 2], "other": [1, 2.5]}.items():
        logarithm(tmp_path / name, x)
    logarithm(tmp_path / "longer", [1, 2]).trace("Neg", "neg", [0, 1], ["log"])

    def diff(name):
        return tailrace_json("debug", tmp_path / "a", "--diff", tmp_path / name)["diff"]

    assert (diff("same")["agreed"], diff("same")["parting"]) == (3, None)
    assert "element 1 is 2 against 2.5" in diff("other")["parting"]["reason"]
    assert diff("longer")["parting"]["second"]["op_name"] == "neg"
    text = tailrace("debug", tmp_path / "a", "--diff", tmp_path / "other").stdout
    assert "First run: Placeholder 'x:0'" in text


@needs_shared
def test_diff_ignores_modes_and_the_schedulers_order():
    report = tailrace_json("debug", SAMPLES / "full_health", "--diff", SAMPLES / "concise_health")
    assert (report["diff"]["agreed"], report["diff"]["parting"]) == (40, None)


@pytest.mark.parametrize(
    ("spoil", "saying"),
    [
        (lambda data: data[:-3], "cut short"),
        (lambda data: data[:-6] + b"?" + data[-5:], "wrong checksum"),
        (lambda data: data[: len(data) * 2 // 3 - 2] + b"?" * 30, "wrong checksum"),
    ],
)
def test_damage_is_reported(tmp_path, spoil, saying):
    path = logarithm(tmp_path).path(TRACES)
    path.write_bytes(spoil(path.read_bytes()))
    run = only_run(tmp_path)
    assert 1 <= run[TRACES] <= 2
    assert saying in run["damage"][0]
    assert path.name in tailrace("debug", tmp_path).stdout


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_one_file_may_be_nonsense(tmp_path, suffix):
    logarithm(tmp_path).path(suffix).write_bytes(record(random.Random(1).randbytes(40)))
    run = only_run(tmp_path)
    assert len(run["damage"]) == 1
    assert suffix == TRACES or run["first_inf_nan"]["op_name"] == "log"


def test_no_dump(tmp_path):
    assert_fails("debug", tmp_path, saying=[tmp_path, "holds no dump"])
    assert_fails("debug", tmp_path / "absent", saying=["absent"])


def test_names_stay_text(tmp_path):
    odd = "</script><b>\x1b[2J"
    Dump(tmp_path, run_id=odd, name=odd, path=odd, lines=[odd]).trace(odd, odd, [math.nan])
    assert only_run(tmp_path)["first_inf_nan"]["op_name"] == odd
    assert "\x1b" not in tailrace("debug", tmp_path, "--html", tmp_path / "page.html").stdout
    assert "<b>" not in (tmp_path / "page.html").read_text()


def test_memory_does_not_grow_with_tensor_size(tmp_path, monkeypatch):
    # AddressSanitizer would hold on to freed memory.
    monkeypatch.setenv("ASAN_OPTIONS", asan_options("quarantine_size_mb=0"))
    # A small parent, since a child's peak starts at its parent's.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )

    def peak_kilobytes(root):
        command = [sys.executable, "-S", "-c", measure, BUILD / "bin/tailrace", "debug", root]
        return int(subprocess.check_output(command, text=True).splitlines()[-1])

    dump = Dump(tmp_path)
    dump.trace("Log", "log", np.full(300_000, np.nan))
    small = peak_kilobytes(tmp_path)
    dump.path(TRACES).write_bytes(dump.path(TRACES).read_bytes() * 50)
    assert only_run(tmp_path)[TRACES] == 50
    assert peak_kilobytes(tmp_path) < small + 10_000
