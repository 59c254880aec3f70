"""What is not a whole model is refused, naming the file, the cause and the cure."""

import random
import shutil
import subprocess

import pytest

from project import BUILD, DEMO_MODEL, assert_fails

GRAPH = "saved_model.pb"
INDEX = "variables/variables.index"
DATA = "variables/variables.data-00000-of-00001"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"

each_file = pytest.mark.parametrize("name", [GRAPH, INDEX, DATA])
each_command = pytest.mark.parametrize("command", ["run", "inspect", "bench"])


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(DEMO_MODEL, tmp_path / "model")


@each_command
@each_file
def test_a_missing_file(model, name, command):
    (model / name).unlink()
    assert_fails(command, model, saying=[model, name])


@each_command
def test_variables_that_have_not_arrived(model, command):
    shutil.rmtree(model / "variables")
    assert_fails(command, model, saying=[model / INDEX, "missing"])


@each_command
@each_file
def test_an_empty_file(model, name, command):
    (model / name).write_bytes(b"")
    assert_fails(command, model, saying=[model / name])


@each_command
@each_file
def test_an_lfs_pointer(model, name, command):
    (model / name).write_bytes(LFS_POINTER)
    assert_fails(command, model, saying=[model / name, "git lfs pull"])


@each_file
def test_a_file_cut_short(model, name):
    whole = (model / name).read_bytes()
    (model / name).write_bytes(whole[:500])
    needed = [len(whole)] if name == GRAPH else []
    assert_fails("run", model, saying=[model / name, "500", *needed])


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_a_graph_cut_inside_its_first_fields(model, size):
    (model / GRAPH).write_bytes((model / GRAPH).read_bytes()[:size])
    assert_fails("run", model, saying=[model / GRAPH])


@each_command
@pytest.mark.parametrize("name", [INDEX, DATA])
def test_checksums_catch_a_flipped_bit(model, name, command):
    data = bytearray((model / name).read_bytes())
    data[100] ^= 4
    (model / name).write_bytes(data)
    assert_fails(command, model, saying=[model / name, "checksum"])


def test_a_flipped_bit_in_the_graph_never_crashes(model):
    whole = (model / GRAPH).read_bytes()
    chance = random.Random(0)
    for _ in range(200):
        data = bytearray(whole)
        at = chance.randrange(len(data))
        data[at] ^= 1 << chance.randrange(8)
        (model / GRAPH).write_bytes(data)
        command = [BUILD / "bin/tailrace", "bench", model, "--seconds=0"]
        assert subprocess.run(command, capture_output=True, timeout=60).returncode in (0, 1), at


@pytest.mark.parametrize(
    ("start", "phrases"),
    [
        (b"PK\3\4", [".keras", "export("]),
        (b"\x89HDF\r\n\x1a\n", [".h5", "export("]),
        (b"\x1c\0\0\0TFL3", ["TensorFlow Lite", "converted from"]),
        (b"\x08\x08\x12\x04test", ["ONNX", "converted from"]),
        (b"\x1f\x8b\x08", ["gzip", "unpack"]),
        (b"\n<!DOCTYPE html>", ["web page"]),
        (b"\x08\x01\x12\x40", ["name it saved_model.pb"]),
        (b"\xff" * 20, ["not a GraphDef"]),
    ],
)
def test_another_format_is_known_by_its_content(tmp_path, start, phrases):
    path = tmp_path / "download.bin"
    path.write_bytes(start + bytes(64))
    assert_fails("run", path, saying=[path, *phrases])


def test_paths_that_hold_no_model(model, tmp_path):
    assert_fails("run", tmp_path / "absent", saying=[tmp_path / "absent", "no such"])
    assert_fails("run", tmp_path, saying=["inside it", model])
    assert_fails("run", model / "variables", saying=["folder above"])
    (model / GRAPH).unlink()
    assert_fails("run", model, saying=["only part of a model"])
    assert_fails("run", model / "variables", saying=["checkpoint"])


def test_a_frozen_graph_under_a_saved_models_name(model):
    (model / GRAPH).write_bytes(b"\x0a\x09\x0a\x01x\x12\x04NoOp")
    assert_fails("run", model, saying=[model / GRAPH, "frozen graph"])


def test_bad_text_gives_its_place(tmp_path):
    path = tmp_path / "graph.pbtxt"
    path.write_text('node {\n  nmae: "x"\n}')
    assert_fails("run", path, saying=[path, "line 2, column 3", "'nmae'"])
