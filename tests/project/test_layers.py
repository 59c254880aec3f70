"""A folder of src/ includes only itself and the layers below it."""

import re

import pytest

from project import ROOT

LAYERS = [
    "base", "wire", "simd", "tensor", "checkpoint", "op", "kernels",
    "graph", "plan", "eager", "model", "debug", "profile", "capi", "plugin",
]  # fmt: skip
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def includes(folder):
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".h", ".cc", ".def"):
            for header in INCLUDE.findall(path.read_text()):
                yield path.relative_to(ROOT).as_posix(), header


def test_every_folder_is_a_layer():
    assert {path.name for path in (ROOT / "src").iterdir() if path.is_dir()} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_lower_ones(layer):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], "cli", ".."}
    found = [pair for pair in includes(ROOT / "src" / layer) if pair[1].split("/")[0] in forbidden]
    assert found == []


def test_only_simd_uses_highway():
    def brings_highway(header):
        return header.startswith("hwy/") or f"src/{header}" in users

    every = [*includes(ROOT / "src"), *includes(ROOT / "cli")]
    users = set()
    while more := {path for path, header in every if brings_highway(header)} - users:
        users |= more
    assert users
    assert [path for path in users if not path.startswith("src/simd/")] == []
