"""Replays the recorded scenarios through the C API."""

import ast
import os
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest
import recording
from graph_client import Session, StatusError

from project import BUILD, SHARED

SHARED_OPS = SHARED / "ops"
LIBRARY = Path(os.environ.get("TAILRACE_LIBRARY", BUILD / "lib/libtailrace.so")).resolve()
TENSORFLOW = (
    os.environ.get("TENSORFLOW_LIBRARY") and Path(os.environ["TENSORFLOW_LIBRARY"]).resolve()
)

SCENARIOS = {
    f"{family}.{name}": scenario
    for family in recording.families()
    for name, scenario in recording.load(family).items()
}
# (rtol, atol), as for the op conformance cases. Other dtypes match exactly.
TOLERANCES = {
    "float64": (1e-9, 1e-11),
    "complex128": (1e-9, 1e-11),
    "float32": (1e-4, 1e-5),
    "complex64": (1e-4, 1e-5),
    "float16": (5e-3, 2e-3),
    "bfloat16": (3e-2, 1e-2),
}
# TensorFlow 2.19 has no kernel to record these from.
UNRECORDABLE = {"BoostedTreesBucketize"}


def elements(tensor):
    if tensor["dtype"] == "string":
        return np.array(tensor["items"], object)
    data = recording.to_bytes(tensor["data"])
    if tensor["dtype"] == "bfloat16":
        return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, tensor["dtype"])


def is_close(got, want):
    if (got["dtype"], got["shape"]) != (want["dtype"], want["shape"]):
        return False
    if want["dtype"] not in TOLERANCES:
        return got == want
    return np.allclose(elements(got), elements(want), *TOLERANCES[want["dtype"]], equal_nan=True)


def describe(tensor):
    return f"{tensor['dtype']}{tensor['shape']} {elements(tensor)}"


def difference(session, run):
    """How the run differs from TensorFlow's, or None."""
    try:
        outputs = session.run(run["feeds"], run["fetches"], run["targets"])
    except StatusError as error:
        return (
            None
            if error.code == run.get("error")
            else f"want code {run.get('error', 0)}, got {error}"
        )
    if "error" in run:
        return f"want code {run['error']}, got {[describe(tensor) for tensor in outputs]}"
    for name, got, want in zip(run["fetches"], outputs, run["outputs"], strict=True):
        if not is_close(got, want):
            return f"{name}: want {describe(want)}, got {describe(got)}"
    return None


def replay(scenario, library_for):
    """Makes each run on a session of the library that `library_for(run)` names."""
    for name, text in scenario["files"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(recording.to_bytes(text))
    graph = recording.to_bytes(scenario["graph"])
    failures = []
    with ExitStack() as cleanup:
        sessions = {
            library: cleanup.enter_context(closing(Session(library, graph)))
            for library in set(map(library_for, scenario["runs"]))
        }
        for run in scenario["runs"]:
            if text := difference(sessions[library_for(run)], run):
                failures.append(f"the run on line {run['line']}: {text}")
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name):
    replay(SCENARIOS[name], lambda run: LIBRARY)


@pytest.mark.skipif(not TENSORFLOW, reason="TENSORFLOW_LIBRARY is not set")
@pytest.mark.parametrize("name", [name for name in SCENARIOS if name.startswith("files.save_")])
def test_tensorflow_reads_our_checkpoints(name):
    replay(SCENARIOS[name], lambda run: TENSORFLOW if run["fetches"] else LIBRARY)


@pytest.mark.parametrize("family", recording.families())
def test_every_scenario_is_recorded(family):
    written = [
        node.name
        for node in ast.parse((recording.SCENARIOS / f"{family}.py").read_text()).body
        if any(
            ast.unparse(mark).endswith("scenario") for mark in getattr(node, "decorator_list", [])
        )
    ]
    assert written == list(recording.load(family)), f"run scripts/record-tests {family}"


@pytest.mark.skipif(not SHARED_OPS.is_dir(), reason="../shared is absent")
def test_required_ops_without_cases_have_scenarios():
    required = set((SHARED_OPS / "required.txt").read_text().split())
    with_cases = {path.name.split(".")[0] for path in (SHARED_OPS / "cases").iterdir()}
    with_only_error_cases = {"Qr", "EncodePng"}
    in_scenarios = {op for scenario in SCENARIOS.values() for op in scenario["ops"]}
    missing = required - (with_cases - with_only_error_cases) - in_scenarios - UNRECORDABLE
    assert not missing, " ".join(sorted(missing))
