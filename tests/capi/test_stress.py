"""Damaged files, bad requests, odd lifetimes, threads and forks, at a small scale."""

import os
import subprocess
import sys

import pytest

from project import BUILD, DEMO_MODEL, SHARED, needs_shared

pytestmark = needs_shared

MODELS = [
    (DEMO_MODEL, "serving_default_image:float32:2,8,8,1"),
    (SHARED / "models/public/mnist_keras", "serving_default_input:float32:1,28,28"),
]


@pytest.mark.parametrize(("model", "feed"), MODELS, ids=["digits", "mnist_keras"])
def test_no_case_fails(model, feed):
    command = [sys.executable, SHARED / "capi/stress.py", BUILD / "compat/lib/libtensorflow.so.2"]
    command += [model, "--feed", feed, "--fetch", "StatefulPartitionedCall:0"]
    command += ["--scale", "0.05", "--timeout", "30"]
    environment = {**os.environ, "TAILRACE_CHECK_SHAPES": "1"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(" passed, 0 failed\n")
