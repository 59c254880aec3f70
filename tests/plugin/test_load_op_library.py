"""Custom ops from Python."""

import inspect
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import tailrace as tf


@pytest.fixture
def example(example_library):
    return tf.load_op_library(example_library)


@pytest.fixture
def sample(sample_library):
    return tf.load_op_library(str(sample_library))


def listed(tensor):
    return tensor.numpy().tolist()


@pytest.mark.parametrize("name", ["zero_out", "namespace_zero_out", "namespace_nested_zero_out"])
def test_zero_out(example, name):
    zero_out = getattr(example, name)
    assert listed(zero_out([5, 4, 3, 2, 1])) == [5, 0, 0, 0, 0]
    assert listed(zero_out(zero_out(to_zero=[[1, 2], [3, 4]]), name="again")) == [[1, 0], [0, 0]]
    assert listed(zero_out(7)) == 7
    assert listed(zero_out([])) == []
    assert zero_out.__name__ == name


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
def test_attributes_and_dtypes(example, dtype):
    series = np.array([1, 5, 2, 4], dtype)
    assert example.sliding_window(series).numpy().dtype == dtype
    assert listed(example.sliding_window(series)) == [6, 7, 6]
    assert listed(example.sliding_window(series, 3, reduction="max")) == [5, 5]


def test_bad_calls_name_the_op(example):
    for series, options in [([[1]], {}), ([1], {"width": 0}), ([1], {"reduction": "min"})]:
        with pytest.raises(tf.errors.InvalidArgumentError, match="SlidingWindow"):
            example.sliding_window(series, **options)


def test_functions_are_documented(example):
    assert list(inspect.signature(example.sliding_window).parameters) == [
        *("series", "width", "reduction", "name")
    ]
    for phrase in ("Reduces each run", "series: a tensor of T", "width: int", "default is 2"):
        assert phrase in example.sliding_window.__doc__


def test_every_path_to_a_file_gives_one_module(example, example_library, tmp_path, monkeypatch):
    (tmp_path / "link.so").symlink_to(example_library)
    os.link(example_library, tmp_path / "hard.so")
    monkeypatch.chdir(example_library.parent)
    for path in (tmp_path / "link.so", tmp_path / "hard.so", example_library.name):
        assert tf.load_op_library(path) is example


def test_resource_loader_gives_the_callers_folder():
    loader = tf.compat.v1.resource_loader
    assert loader.get_data_files_path() == str(Path(__file__).parent)
    assert loader.get_path_to_datafile("ops.so") == str(Path(__file__).parent / "ops.so")


def test_every_kind_of_attribute(sample):
    assert sample.describe().numpy() == b"-3 0.5 1 a'b half [2,?] 7 0 1 2 yy x"
    text = sample.describe(s="", shape=[], tensor=9, ints=[4], words=[], types=[tf.bool]).numpy()
    assert text == b"-3 0.5 1  half [] 9 1 4"


def test_lists(sample):
    same, flat, count = sample.lists([[[1], [2]], 3], ["a" * 50, 1.5])
    assert [tensor.numpy() for tensor in same] == [b"a" * 50, 1.5]
    assert [listed(tensor) for tensor in flat] == [[1, 2], [3]]
    assert listed(count) == 4


def test_type_constraints_choose_the_kernel(sample):
    assert listed(sample.twice(["", "ab", "c" * 20])) == [b"", b"abab", b"c" * 40]
    every_half = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(sample.twice(every_half).numpy(), every_half + every_half)
    with pytest.raises(tf.errors.NotFoundError, match=r"Twice.*T=int32.*T=float32"):
        sample.twice([1])


@pytest.mark.parametrize(
    ("how", "error", "phrase"),
    [
        ("refuse", "FailedPrecondition", "refused"),
        ("throw early", "Internal", "too early"),
        ("throw", "Internal", "thrown"),
        ("throw int", "Unknown", "unknown type"),
        ("rank", "InvalidArgument", r"shape \[2\] as a tensor of rank 2"),
        ("dtype", "InvalidArgument", "float as int32"),
        ("dimension", "InvalidArgument", "no dimension 5"),
        ("input", "InvalidArgument", "no input 1"),
        ("output dtype", "Internal", "wrong dtype"),
        ("shape", "InvalidArgument", r"\[-2\]"),
        ("shard", "InvalidArgument", "rank 3"),
        ("check", "Internal", "Check failed.*checked"),
        ("nothing", "Internal", "did not set output 0"),
    ],
)
def test_a_kernel_that_misbehaves_fails_its_call(sample, how, error, phrase):
    for _ in range(2):
        with pytest.raises(getattr(tf.errors, f"{error}Error"), match=f"Misbehave.*{phrase}"):
            sample.misbehave([1, 2], how)


def test_a_c_kernel_that_is_missing_or_forgetful(c_library):
    plugin = tf.load_op_library(c_library)
    assert listed(plugin.shift([1, 2])) == [2, 3]
    with pytest.raises(tf.errors.InternalError, match=r"Shift.*did not set output 0"):
        plugin.shift([])
    with pytest.raises(tf.errors.NotFoundError, match=r"NoKernel.*no loaded library"):
        plugin.no_kernel([1])


@pytest.mark.parametrize(
    ("setting", "value", "phrase"),
    [
        ("SECOND", "MatMul", "'MatMul' already exists: it is built in"),
        ("SECOND", "ZeroOut", "'ZeroOut' already exists: another library"),
        ("SECOND", "Innocent", "defined twice"),
        ("SECOND", "lower", "CamelCase"),
        ("SECOND", "Space>", "CamelCase"),
        ("KERNEL", "MatMul", "built in"),
        ("KERNEL", "ZeroOut", "already has a kernel"),
        ("INPUT", "x float", "expected ':'"),
        ("INPUT", "x: floaty", "'floaty' is neither a dtype nor an attribute"),
        ("INPUT", "x: n", "has type int"),
        ("INPUT", "x: n * float more", "expected the end"),
        ("INPUT", "X: float", "lower case"),
        ("INPUT", "n: float", "used twice"),
        ("ATTR", "n: integer", "not a type of attribute"),
        ("ATTR", "n: {float, 'a'}", "expected a dtype"),
        ("ATTR", "n: {'a", "closing quote"),
        ("ATTR", "n: int = x", "the attribute 'n: int = x'"),
        ("ATTR", "n: int >= 2 = 1", "minimum is 2"),
        ("ATTR", "n: list(int) = 1", "brackets"),
        ("ATTR", "n: {int32} = DT_FLOAT", "must be one of"),
    ],
)
def test_a_bad_library_registers_nothing(
    example, c_library, tmp_path, monkeypatch, setting, value, phrase
):
    monkeypatch.setenv("PLUGIN_FIRST", "Innocent")
    monkeypatch.setenv("PLUGIN_SECOND", "Guilty")
    monkeypatch.setenv(f"PLUGIN_{setting}", value)
    with pytest.raises(tf.errors.OpError, match=rf"bad\.so.*{phrase}"):
        tf.load_op_library(shutil.copy(c_library, tmp_path / "bad.so"))
    assert not {"Innocent", "Guilty"} & set(dir(tf.raw_ops))
    assert listed(example.zero_out([1, 2])) == [1, 0]


def test_a_library_that_failed_can_be_loaded_again(c_library, tmp_path, monkeypatch):
    path = shutil.copy(c_library, tmp_path / "again.so")
    monkeypatch.setenv("PLUGIN_FIRST", "HTTPShift2D")
    monkeypatch.setenv("PLUGIN_SECOND", "MatMul")
    with pytest.raises(tf.errors.AlreadyExistsError):
        tf.load_op_library(path)
    monkeypatch.setenv("PLUGIN_SECOND", "Lambda")
    monkeypatch.setenv("PLUGIN_ATTR", "class: int")
    plugin = tf.load_op_library(path)
    assert listed(plugin.http_shift2d([1])) == [2]
    assert list(inspect.signature(plugin._lambda).parameters) == ["x", "class_", "name"]


def test_a_missing_file():
    with pytest.raises(tf.errors.NotFoundError, match=r"nowhere\.so"):
        tf.load_op_library("nowhere.so")
