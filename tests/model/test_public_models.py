"""Published models give TensorFlow's recorded outputs."""

import base64
import functools
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from project import BUILD, DEMO_MODEL, SHARED, needs_shared, tailrace_json

pytestmark = needs_shared

MODELS = sorted(path.parent for path in SHARED.glob("models/public/*/case.json"))
each_model = pytest.mark.parametrize("folder", MODELS, ids=[path.name for path in MODELS])


@functools.cache
def machine_has(isa):
    environment = {**os.environ, "TAILRACE_ISA": isa}
    return tailrace_json("bench", DEMO_MODEL, "--seconds", 0, env=environment)["isa"] == isa


@each_model
@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_through_the_c_api(folder, isa):
    if not machine_has(isa):
        pytest.skip(f"this machine lacks {isa}")
    library = BUILD / "compat/lib/libtensorflow.so.2"
    command = [sys.executable, SHARED / "models/check_models.py", library, folder, "--in-process"]
    environment = {**os.environ, "TAILRACE_ISA": isa}
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("all runs matched\n")


def model_arguments(folder):
    case = json.loads((folder / "case.json").read_text())
    if case["kind"] == "saved_model":
        return case, [folder, "--tags", ",".join(case["tags"])]
    return case, [folder / "model.pb"]


def as_input_file(path, scratch):
    """Recorded strings have a format of their own."""
    if path.suffix == ".npy":
        return path
    stored = json.loads(path.read_text())
    items = np.array([{"b64": item} for item in stored["items"]]).reshape(stored["shape"])
    (scratch / path.name).write_text(json.dumps(items.tolist()))
    return scratch / path.name


@each_model
def test_first_run_through_the_command_line(folder, tmp_path):
    case, arguments = model_arguments(folder)
    run = case["runs"][0]
    if run.get("targets"):
        pytest.skip("the command line runs no targets")
    if run.get("signature"):
        arguments += ["--signature", run["signature"]]
    for feed in run["feeds"]:
        value = as_input_file(folder / feed["file"], tmp_path)
        arguments += ["--input", f"{feed.get('key') or feed['tensor']}={value}"]
    for fetch in run["fetches"]:
        arguments += ["--fetch", fetch["tensor"]]
    outputs = tailrace_json("run", *arguments, "--output", tmp_path / "out")["outputs"]

    for fetch in run["fetches"]:
        output, recorded = outputs[fetch["tensor"]], folder / fetch["file"]
        if output["dtype"] == "string":
            got = [
                item["b64"] if isinstance(item, dict) else base64.b64encode(item.encode()).decode()
                for item in np.array(output["values"], dtype=object).flat
            ]
            assert got == json.loads(recorded.read_text())["items"]
        else:
            tolerances = fetch.get("rtol", 0), fetch.get("atol", 0)
            got, want = np.load(output["file"]), np.load(recorded)
            np.testing.assert_allclose(got, want, *tolerances, strict=True)


@each_model
def test_no_op_is_unsupported(folder):
    assert tailrace_json("inspect", *model_arguments(folder)[1])["unsupported_ops"] == []
