"""TAILRACE_CHECK_LEAKS and its TR_* calls, seen from a C program."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from project import BUILD

SOURCE = Path(__file__).with_name("leaky.c")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path, compat = tmp_path_factory.mktemp("leaks") / "leaky", BUILD / "compat"
    flags = [f"-I{compat}/include", f"-L{compat}/lib", f"-Wl,-rpath,{compat}/lib", "-ltensorflow"]
    subprocess.run(["cc", "-g", "-pthread", SOURCE, "-o", path, *flags], check=True)
    return path


def run(program, mode, checking="1"):
    environment = {**os.environ, "TAILRACE_CHECK_LEAKS": checking}
    done = subprocess.run(
        [program, mode], capture_output=True, text=True, timeout=60, env=environment, check=True
    )
    return done.stdout, done.stderr


def test_a_clean_program_prints_nothing(program):
    assert run(program, "clean") == ("6 0", "")


def test_handles_are_counted_while_checking_is_off(program):
    assert run(program, "leak", checking="0") == ("6 6", "")
    assert run(program, "clean", checking="0") == ("6 0", "")
    assert run(program, "threads", checking="0") == ("1", "")


def test_leaks_are_listed_by_kind_shape_and_call(program):
    report = run(program, "leak")[1]
    assert "10 objects are still alive at exit" in report
    assert "1 x TFE_TensorHandle int32[2] made by TFE_Execute" in report
    assert "1 x TF_Session made by TF_NewSession" in report
    blame = r"TF_Tensor float32\[2,3\] made by TF_AllocateTensor, called from (\S+)\+(0x\w+)"
    file, offset = re.search(blame, report).groups()
    place = subprocess.check_output(["addr2line", "-e", file, offset], text=True)
    line = int(re.search(r"leaky\.c:(\d+)", place)[1])
    assert "The line that is blamed" in SOURCE.read_text().splitlines()[line - 1]


def test_double_deletes_are_reported_and_ignored(program):
    counts, report = run(program, "twice")
    assert counts == "6 0"
    assert report.count("double delete") == 10
    assert "the TF_Tensor float32[2,3] made by TF_AllocateTensor" in report
    assert "was already deleted by TF_DeleteTensor" in report
    assert "still alive" not in report


def test_checking_can_cover_part_of_a_program(program):
    counts, report = run(program, "switch", checking="")
    assert counts == "3 3"
    assert "3 x TF_Tensor float32[2,3]" in report
    assert "at exit" not in report
