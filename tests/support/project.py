"""Where things are, and how tests run the command line."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TAILRACE_BUILD_DIR", "build")
IS_SANITIZED = BUILD.name == "build-asan"
SHARED = ROOT.parent / "shared"
DEMO_MODEL = ROOT / "examples/digits/model"
DEMO_PICTURE = ROOT / "examples/digits/digit.png"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="there is no ../shared")


def asan_options(extra):
    return f"{os.environ.get('ASAN_OPTIONS', '')}:{extra}"


def tailrace(*args, status=0, **options):
    """Runs the command line, and checks its exit status."""
    command = [BUILD / "bin/tailrace", *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == status, done.stderr
    return done


def tailrace_json(*args, **options):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(tailrace(*args, "--json", **options).stdout, parse_constant=refuse)


def assert_fails(*args, saying):
    """The command must fail cleanly, with each of the phrases in its message."""
    done = tailrace(*args, status=1)
    assert done.stdout == ""
    for phrase in saying:
        assert str(phrase) in done.stderr
