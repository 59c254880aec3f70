"""Damaged files, bad requests, odd lifetimes, threads and forks, at a small scale."""

import os
import subprocess
import sys

import pytest

from project import BUILD, DEMO_MODEL, IS_SANITIZED, SHARED, asan_options, needs_shared

pytestmark = needs_shared

MODELS = [
    (DEMO_MODEL, "serving_default_image:float32:2,8,8,1"),
    (SHARED / "models/public/mnist_keras", "serving_default_input:float32:1,28,28"),
]
each_model = pytest.mark.parametrize(("model", "feed"), MODELS, ids=["digits", "mnist_keras"])


def assert_cases_pass(pattern, model, feed):
    command = [sys.executable, SHARED / "capi/stress.py", BUILD / "compat/lib/libtensorflow.so.2"]
    command += [model, "--feed", feed, "--fetch", "StatefulPartitionedCall:0"]
    command += ["--scale", "0.05", "--timeout", "30", "--only", pattern]
    if IS_SANITIZED:
        # The sanitizer needs terabytes of address space.
        command += ["--memory-mb", "0"]
    environment = {**os.environ, "TAILRACE_CHECK_SHAPES": "1"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(" passed, 0 failed\n")
    assert not done.stdout.endswith("\n0 passed, 0 failed\n")


@each_model
def test_no_case_fails(model, feed):
    assert_cases_pass("^(?!memory/)", model, feed)


@each_model
def test_memory_does_not_grow(model, feed, monkeypatch):
    # AddressSanitizer would hold on to freed memory.
    monkeypatch.setenv("ASAN_OPTIONS", asan_options("quarantine_size_mb=0"))
    assert_cases_pass("^memory/", model, feed)
