"""The op tables against TensorFlow's registry, and the manual against the tables."""

import gzip
import json
import subprocess
import sys

import numpy as np
import pytest

from project import BUILD, ROOT, SHARED

REGISTRY = SHARED / "ops/op_defs.json.gz"


def default_text(kind, value):
    """A default as our tables print it."""
    if value is None:
        return "<unknown>"
    if isinstance(value, list):
        separator = "," if kind == "shape" else ", "
        return "[" + separator.join(default_text(kind, item) for item in value) + "]"
    if "string" not in kind:
        return str(value).lower()
    return "'" + "".join(c if c >= " " else f"\\x{ord(c):02x}" for c in value) + "'"


def comparable(attr, is_ours):
    attr = {key: value for key, value in attr.items() if key != "runnable"}
    if "allowed" in attr:
        attr["allowed"] = sorted(set(attr["allowed"]))
    if "default" in attr and attr["type"] == "float":
        attr["default"] = np.float32(attr["default"])
    elif "default" in attr and not is_ours:
        attr["default"] = default_text(attr["type"], attr["default"])
    return attr


@pytest.mark.skipif(not REGISTRY.exists(), reason="TensorFlow's registry is not at ../shared")
def test_definitions_equal_tensorflows():
    registry = json.loads(gzip.decompress(REGISTRY.read_bytes()))
    ours = json.loads(subprocess.check_output([BUILD / "bin/describe_ops"]))
    assert len(ours) > 400
    for op in ours:
        theirs = registry[op["name"]]
        for key in ("inputs", "outputs", "is_stateful"):
            assert op[key] == theirs[key], op["name"]
        assert [comparable(attr, True) for attr in op["attrs"]] == [
            comparable(attr, False) for attr in theirs["attrs"]
        ], op["name"]


def test_the_manual_is_current():
    assert (
        subprocess.run([sys.executable, ROOT / "scripts/make-op-docs", "--check"]).returncode == 0
    )
