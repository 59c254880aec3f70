import os
from pathlib import Path

import pytest

from project import ROOT, tailrace

HERE = Path(__file__).parent


def built(source):
    @pytest.fixture(scope="session")
    def library(tmp_path_factory):
        path = tmp_path_factory.mktemp("ops") / f"{source.stem}.so"
        flags = {"CXXFLAGS": "-O0 -Wall -Wextra -Werror"}
        tailrace("op", "build", source, "-o", path, env={**os.environ, **flags})
        return path

    return library


example_library = built(ROOT / "examples/custom_op/ops.cc")
sample_library = built(HERE / "sample_ops.cc")
c_library = built(HERE / "c_plugin.c")
