"""Stored, foreign and damaged XPlane files."""

import json
import random
from pathlib import Path

import pytest

from project import SHARED, needs_shared, tailrace, tailrace_json

STORED = Path(__file__).parent / "stored"
SAMPLE = SHARED / "profile/sample"
(FIRST_FILE,) = (STORED / "0.1.0").rglob("*.xplane.pb")


@pytest.mark.parametrize("folder", sorted(STORED.glob("*/")), ids=lambda folder: folder.name)
def test_released_versions_profiles_open(folder):
    (rank,) = tailrace_json("profile", folder)["ranks"]
    assert rank["warnings"] == []
    counts = {op["type"]: op["count"] for op in rank["ops"]}
    assert (counts["Conv2D"], counts["Exp"]) == (6, 3)
    assert [step["step"] for step in rank["steps"]] == [0, 1, 2]
    convolution = next(node for node in rank["nodes"] if node["type"] == "Conv2D")
    assert convolution["name"] in convolution["fused"]
    assert all([convolution["shapes"], convolution["gflops_per_s"], rank["peak_memory_bytes"]])


@needs_shared
def test_tensorflows_profile():
    (rank,) = tailrace_json("profile", SAMPLE)["ranks"]
    assert {(node["name"], node["type"], node["count"]) for node in rank["nodes"]} == {
        ("layer/MatMul", "MatMul", 3),
        ("layer/add", "AddV2", 3),
        ("layer/Relu", "Relu", 3),
        ("layer/Sum", "Sum", 3),
    }
    assert [step["step"] for step in rank["steps"]] == [0, 1, 2]
    computing = sum(step["computing_us"] for step in rank["steps"])
    assert computing == pytest.approx(sum(op["total_us"] for op in rank["ops"]))
    diff = tailrace_json("profile", STORED / "0.1.0", "--diff", SAMPLE)["diff"]
    product = next(op for op in diff["ops"] if op["type"] == "MatMul")
    assert product["us"] > 0 < product["other_us"]


def test_a_damaged_file_does_not_hide_the_others(tmp_path):
    (tmp_path / "good.xplane.pb").write_bytes(FIRST_FILE.read_bytes())
    (tmp_path / "cut.xplane.pb").write_bytes(FIRST_FILE.read_bytes()[:1000])
    (tmp_path / "empty.xplane.pb").touch()
    ranks = {Path(r["path"]).name: r for r in tailrace_json("profile", tmp_path)["ranks"]}
    assert ranks.pop("good.xplane.pb")["ops"]
    assert len(ranks) == 2
    for name, rank in ranks.items():
        assert f"{name}' is damaged" in rank["warnings"][0]


def test_changed_bytes_never_crash(tmp_path):
    generator = random.Random(0)
    for i in range(100):
        changed = bytearray(FIRST_FILE.read_bytes())
        for _ in range(2):
            changed[generator.randrange(len(changed))] = generator.randrange(256)
        (tmp_path / f"{i}.xplane.pb").write_bytes(changed)
    outputs = ("--trace", tmp_path / "trace.json", "--html", tmp_path / "page.html")
    assert len(tailrace_json("profile", tmp_path, *outputs)["ranks"]) == 100
    json.loads((tmp_path / "trace.json").read_text())
    assert "\x1b" not in tailrace("profile", tmp_path).stdout
