"""The runtime library works when only its folder is copied to another machine."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[2] / "build"
RUNTIMES = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so")


@pytest.mark.parametrize("library", ["lib/libtailrace.so", "compat/lib/libtensorflow.so.2"])
def test_a_copied_folder_needs_only_the_c_and_cpp_runtimes(library, tmp_path):
    original = BUILD / library
    folder = shutil.copytree(original.parent, tmp_path / "lib", symlinks=True)
    copy = folder / original.name

    listing = subprocess.run(["ldd", copy], check=True, capture_output=True, text=True).stdout
    needed = dict(re.findall(r"(\S+) => (\S+)", listing))
    others = {name: path for name, path in needed.items() if not RUNTIMES.match(Path(name).name)}
    assert others
    for name, path in others.items():
        assert name.startswith("libtailrace-")
        assert Path(path) == folder / name

    load = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
    subprocess.run([sys.executable, "-c", load, copy], check=True)
