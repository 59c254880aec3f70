"""tailrace run, inspect and bench."""

import json
import subprocess

import numpy as np
import pytest

from project import BUILD, DEMO_MODEL, DEMO_PICTURE, assert_fails, tailrace, tailrace_json
from text_graphs import (
    meta_graph,
    node,
    placeholder,
    signature,
    write_echo,
    write_graph,
    write_saved_model,
)

RUN_DEMO = ["run", DEMO_MODEL, "--input", f"image={DEMO_PICTURE}", "--pixel-range", "0,255"]
# As examples/digits/train.py printed them.
TENSORFLOW_SCORES = [
    *(3.4661768e-10, 8.2984758e-11, 1.5009300e-06, 1.2207742e-05, 2.1482263e-08),
    *(3.7363628e-09, 2.9164067e-12, 0.99998480, 1.4356394e-06, 2.2956245e-08),
]


def test_the_demo_gives_tensorflows_scores(tmp_path):
    output = tailrace_json(*RUN_DEMO, "--output", tmp_path / "new")["outputs"]["digit"]
    saved = np.load(tmp_path / "new/digit.npy")
    assert (saved.dtype, output["dtype"], output["shape"]) == (np.float32, "float32", [1, 10])
    np.testing.assert_allclose(saved, [TENSORFLOW_SCORES], rtol=1e-3)
    np.testing.assert_array_equal(np.float32(output["values"]), saved)


def test_the_summary_shows_the_picture_and_the_top_classes():
    done = tailrace(*RUN_DEMO, "--show-inputs")
    assert done.stderr == ""
    assert done.stdout.count("|\n") == 8
    assert "Output digit: float32[1,10]" in done.stdout
    assert "top classes: 7 (99.998%), 3 (0.001%)" in done.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["walk"],
        ["run"],
        ["run", "model", "--colour"],
        ["run", "model", "--input", "no-equals-sign"],
        ["run", "model", "--threads", "0"],
        ["run", "model", "--pixel-range", "1"],
        ["inspect", "model", "another"],
    ],
)
def test_wrong_usage(arguments):
    done = tailrace(*arguments, status=2)
    assert done.stdout == ""
    assert "--help" in done.stderr


def test_help_and_version():
    assert "--signature" in tailrace("run", "--help").stdout
    assert "+tailrace." in tailrace("--version").stdout


def test_the_model_may_follow_the_flags():
    tailrace("run", *RUN_DEMO[2:], DEMO_MODEL)
    tailrace("run", "--input", f"image={DEMO_PICTURE}", DEMO_MODEL)


@pytest.mark.parametrize(
    ("flags", "phrases"),
    [
        (["--signature", "predict"], ["'predict'", "'serving_default'"]),
        (["--tags", "train"], ["{train}", "{serve}"]),
        (["--input", "picture=1"], ["'picture'", "'image' float32[?,8,8,1]"]),
        (["--fetch", "number"], ["'number'", "'digit' float32[?,10]"]),
        ([], ["missing input 'image' float32[?,8,8,1]", "--input"]),
        (["--input", "image=[[1, 2]]"], ["'image'", "[1,2]", "[?,8,8,1]"]),
        (["--input", 'image="seven"'], ["'image'", "string", "float32"]),
        (["--input", "image=absent.png"], ["'image'", "'absent.png'", "no such file"]),
        (RUN_DEMO[2:] + RUN_DEMO[2:4], ["'image'", "twice"]),
    ],
)
def test_a_bad_request(flags, phrases):
    assert_fails("run", DEMO_MODEL, *flags, saying=phrases)


def test_any_tensor_can_be_fed_or_fetched(tmp_path):
    graph = write_graph(
        tmp_path, placeholder("x"), node("a/neg", "Neg", "x"), node("y", "Square", "a/neg")
    )
    assert tailrace_json("run", graph, "--input", "a/neg:0=3")["outputs"]["y"]["values"] == 9
    tailrace("run", graph, "--input", "x=3", "--fetch", "a/neg:0", "--output", tmp_path / "out")
    assert np.load(tmp_path / "out/a_neg:0.npy") == -3


def test_nan_is_a_result_and_is_valid_json(tmp_path):
    flags = ["run", write_echo(tmp_path), "--input", 'x=["NaN", "-Infinity", 0.1]']
    assert tailrace_json(*flags)["outputs"]["y"]["values"] == ["NaN", "-Infinity", 0.1]
    assert "1 NaN, 1 infinite" in tailrace(*flags).stdout


def test_a_users_text_stays_text(tmp_path):
    graph = write_graph(
        tmp_path, placeholder("x", "STRING"), node(r"../\033[2J\"y", "Identity", "x")
    )
    values = ['\x1b[31m"\\\n\x9b\u00e9\U0001f600', {"b64": "/+8="}]
    flags = ["run", graph, "--input", f"x={json.dumps(values)}", "--output", tmp_path / "out"]
    assert tailrace_json(*flags)["outputs"]['../\x1b[2J"y']["values"] == values
    (written,) = (tmp_path / "out").iterdir()
    assert json.loads(written.read_text()) == values
    for arguments in (flags, ["inspect", graph], ["inspect", graph, "--json"]):
        assert tailrace(*arguments).stdout.replace("\n", "").isprintable()


def test_a_failed_write_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    assert_fails(*RUN_DEMO, "--output", tmp_path / "file", saying=[tmp_path / "file"])
    with open("/dev/full", "w") as full:
        command = [BUILD / "bin/tailrace", *RUN_DEMO]
        assert subprocess.run(command, stdout=full, stderr=subprocess.PIPE).returncode == 1


def test_inspect_describes_the_model():
    report = tailrace_json("inspect", DEMO_MODEL)
    assert report["signatures"]["serving_default"]["inputs"] == {
        "image": {"tensor": "serving_default_image:0", "dtype": "float32", "shape": [None, 8, 8, 1]}
    }
    assert report["ops"]["Conv2D"] == 2
    assert report["graph_bytes"] == (DEMO_MODEL / "saved_model.pb").stat().st_size
    assert report["unsupported_ops"] == report["ops_reading_files"] == []
    assert report["ops_writing_files"] == []
    assert "serving_default_image:0" in tailrace("inspect", DEMO_MODEL).stdout


def test_inspect_lists_every_unsupported_op_that_is_reached(tmp_path):
    nodes = (
        placeholder("x")
        + node("a", "FirstCustom", "x")
        + node("default_dtype", "ComplexAbs", "a")
        + node("b", "SecondCustom", "default_dtype")
        + node("unused", "ThirdCustom", "x")
        + node("y", "Neg", "x")
    )
    inputs = {"x": 'name: "x:0"'}
    signatures = signature("custom", inputs, {"y": 'name: "b:0"'})
    signatures += signature("plain", inputs, {"y": 'name: "y:0"'})
    write_saved_model(tmp_path, meta_graph(nodes, signatures))

    report = tailrace_json("inspect", tmp_path)
    assert report["unsupported_ops"] == ["FirstCustom", "SecondCustom"]
    assert report["signatures"]["plain"]["unsupported_ops"] == []
    text = tailrace("inspect", tmp_path).stdout
    assert "SecondCustom  reached by 'custom'\n" in text
    assert "ThirdCustom" not in text
    tailrace("run", tmp_path, "--signature", "plain", "--input", "x=1")
    assert_fails("run", tmp_path, "--signature=custom", "--input=x=1", saying=["FirstCustom"])


def test_inspect_reports_file_access_without_running_it(tmp_path):
    path = f'tensor {{ dtype: DT_STRING string_val: "{tmp_path}/written" }}'
    nodes = (
        node("path", "Const", dtype="type: DT_STRING", value=path)
        + node("init", "WriteFile", "path", "path")
        + node("text", "ReadFile", "path")
    )
    init = signature("__saved_model_init_op", {}, {"__saved_model_init_op": 'name: "init"'})
    write_saved_model(tmp_path, meta_graph(nodes, init + signature("f", {}, {"y": 'name: "text"'})))
    text = tailrace("inspect", tmp_path).stdout
    assert "Ops that read files\n  ReadFile  reached by 'f'" in text
    assert "Ops that write files\n  WriteFile  reached by loading" in text
    assert not (tmp_path / "written").exists()


def test_bench_makes_up_inputs():
    report = tailrace_json("bench", DEMO_MODEL, "--seconds", "0.05", "--threads", "1")
    latency = report["latency_ms"]
    assert (
        0 < latency["min"] <= latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["max"]
    )
    assert report["inputs"]["image"]["shape"] == [1, 8, 8, 1]
    assert report["threads"] == 1
    assert min(report[key] for key in ("load_ms", "first_run_ms", "runs", "peak_memory_bytes")) > 0


def test_bench_asks_for_an_input_of_unknown_rank(tmp_path):
    assert_fails("bench", write_echo(tmp_path), saying=["'x'", "--input"])
    assert "p99" in tailrace("bench", write_echo(tmp_path), "--input=x=[1]", "--seconds=0").stdout
