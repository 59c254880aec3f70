"""Keras 3 models written by tf.saved_model.save restore through the object graph."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from project import BUILD, ROOT, assert_fails, tailrace_json

SAVED = ROOT / "tests/model/saved"
ANSWERS = json.loads((SAVED / "answers.json").read_text())


@pytest.mark.parametrize(("name", "key"), [("keras3", "inputs"), ("keras3_in_module", "x")])
def test_the_command_line_gives_pythons_result(name, key):
    result = tailrace_json("run", SAVED / name, "--input", f"{key}={ANSWERS['input']}")
    np.testing.assert_allclose(result["outputs"]["output_0"]["values"], ANSWERS[name], rtol=1e-5)


@pytest.mark.parametrize(("name", "key"), [("keras3", "inputs"), ("keras3_in_module", "x")])
def test_the_c_api_gives_pythons_result(name, key, tmp_path):
    program, compat = tmp_path / "run", BUILD / "compat"
    flags = [f"-I{compat}/include", f"-L{compat}/lib", f"-Wl,-rpath,{compat}/lib", "-ltensorflow"]
    subprocess.run(["cc", ROOT / "tests/model/run_keras3.c", "-o", program, *flags], check=True)
    printed = subprocess.check_output([program, SAVED / name, f"serving_default_{key}"], text=True)
    np.testing.assert_allclose(np.float32(printed.split()), np.ravel(ANSWERS[name]), rtol=1e-5)


def test_loading_fails_without_the_checkpoint(tmp_path):
    shutil.copy(SAVED / "keras3/saved_model.pb", tmp_path)
    assert_fails("run", tmp_path, "--input", "inputs=[[1,2,3]]", saying=["variables.index"])
