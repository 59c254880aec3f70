"""A model reads only in its folder or under a fed path, and writes only under a fed path."""

import json
import os
import pickle
import re
import shutil
from pathlib import Path

import pytest

import tailrace as tf
from project import ROOT, assert_fails, tailrace, tailrace_json
from text_graphs import (
    function,
    meta_graph,
    node,
    placeholder,
    signature,
    string_constant,
    write_graph,
    write_saved_model,
)

SWITCH = "TAILRACE_ALLOW_FILE_ACCESS"
Y = {"y": 'name: "y"'}
FED = {"fed": 'name: "fed" dtype: DT_STRING tensor_shape { unknown_rank: true }'}


def strings(name, *texts):
    values = " ".join(f'string_val: "{text}"' for text in texts)
    value = (
        f"tensor {{ dtype: DT_STRING tensor_shape {{ dim {{ size: {len(texts)} }} }} {values} }}"
    )
    return node(name, "Const", dtype="type: DT_STRING", value=value)


def after(effect):
    return node("y", "Identity", "path", f"^{effect}")


NAMES = strings("names", "n") + strings("whole", "")
TABLE = node("table", "HashTableV2", key_dtype="type: DT_STRING", value_dtype="type: DT_INT64")
LINES = {"key_index": "i: -2", "value_index": "i: -1"}
READ_IN_F = function("f", "STRING", "STRING", node("n", "ReadFile", "a"), returns="n:contents:0")
TRUE = node("t", "Const", dtype="type: DT_BOOL", value="tensor { dtype: DT_BOOL bool_val: true }")
F = 'func { name: "f" }'
ONE_STRING = "list { type: DT_STRING }"

# Each uses the tensor `path`.
READ = node("y", "ReadFile", "path")
WRITE = node("w", "WriteFile", "path", "path") + after("w")
SAVE = NAMES + node("w", "SaveV2", "path", "names", "whole", "path") + after("w")
RESTORE = NAMES + node("y", "RestoreV2", "path", "names", "whole", dtypes=ONE_STRING)
READERS = {
    "plain": READ,
    "vocabulary": TABLE
    + node("i", "InitializeTableFromTextFileV2", "table", "path", **LINES)
    + after("i"),
    "call": READ_IN_F + node("y", "f", "path"),
    "branch": READ_IN_F
    + TRUE
    + node("y", "If", "t", "path", then_branch=F, else_branch=F, Tout=ONE_STRING),
    "loop": READ_IN_F
    + node("y", "While", "path", cond='func { name: "g" }', body=F)
    # It goes on while the string is a path.
    + function(
        "g",
        "STRING",
        "BOOL",
        node("m", "StaticRegexFullMatch", "a", pattern='s: "/.*"'),
        returns="m:output:0",
    ),
    "deep call": READ_IN_F
    + "".join(
        function(
            f"f{'_' * i}", "STRING", "STRING", node("n", f"f{'_' * (i - 1)}", "a"), returns="n:r:0"
        )
        for i in range(1, 900)
    )
    + node("y", f"f{'_' * 899}", "path"),
    "posing as the caller's": node("y", "ReadFile", "path", _added_by_caller="b: true"),
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("secret", "model/assets/words", "model-2/secret", "data/sub/file"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    yield
    tf.config.set_allow_file_access(False)


def write_model(nodes, path, rest="", defaults=""):
    """Its input `fed` goes nowhere, so only the feeding matters."""
    nodes += string_constant("path", path) + placeholder("fed", "STRING")
    graph = meta_graph(nodes, signature("serving_default", FED, Y, defaults) + rest)
    return write_saved_model(Path.cwd() / "model", graph)


def run(nodes, path, fed=""):
    model = tf.saved_model.load(write_model(nodes, path))
    return model.signatures["serving_default"](fed=tf.constant(fed))["y"].numpy()


def refused(verb):
    return pytest.raises(tf.errors.PermissionDeniedError, match=f"may not {verb}.*{SWITCH}")


@pytest.mark.parametrize("nodes", READERS.values(), ids=READERS)
def test_every_way_of_reading(tmp_path, nodes):
    with refused("read"):
        run(nodes, tmp_path / "secret")
    run(nodes, tmp_path / "secret", fed=str(tmp_path / "secret"))
    run(nodes, tmp_path / "model/assets/words")
    tf.config.set_allow_file_access(True)
    run(nodes, tmp_path / "secret")


@pytest.mark.parametrize(
    ("path", "fed"),
    [
        ("model/assets/words", ""),
        ("./model//assets/../assets/words", ""),
        ("data/../model/assets/words", ""),
        ("data/sub/file", "data"),
        ("data/sub/file", "./data/"),
        ("{}/data/sub/file", "data"),
        ("data/sub/file", ["other", "{}/data/sub"]),
        ("model/../secret", "model/../secret"),
    ],
)
def test_paths_that_may_be_read(tmp_path, path, fed):
    fed = [text.format(tmp_path) for text in fed] if isinstance(fed, list) else fed
    assert run(READ, path.format(tmp_path), fed) == b"text"


@pytest.mark.parametrize(
    ("path", "fed"),
    [
        *[("secret", text) for text in ("", "/", "//", ".", "./", "..", "/.", "sec", "secret\0")],
        ("../{}/secret", ".."),
        ("data/../secret", "data/.."),
        ("data/../secret", "data"),
        ("model/../secret", ""),
        ("model/assets/../../secret", ""),
        ("model-2/secret", "model"),
        ("missing", ""),
    ],
)
def test_paths_that_may_not(tmp_path, path, fed):
    with refused("read"):
        run(READ, path.format(tmp_path.name), fed)


def test_links_are_followed_but_not_climbed(tmp_path):
    (tmp_path / "model/linked").symlink_to("../data/sub")
    (tmp_path / "alias").symlink_to("model")
    assert run(READ, "model/linked/file") == run(READ, "alias/assets/words") == b"text"
    with refused("read"):
        run(READ, "model/linked/../../secret")


def test_a_model_cache_of_links_loads(tmp_path):
    shutil.copytree(ROOT / "tests/model/saved/features", "cached", copy_function=os.symlink)
    assert (tmp_path / "cached/variables/variables.index").is_symlink()
    assert os.listdir("cached/assets")
    tailrace("bench", "cached", "--seconds=0")
    assert pickle.loads(pickle.dumps(tf.saved_model.load("cached"))).signatures


@pytest.mark.parametrize("kind", ["file", "checkpoint", "print"])
def test_every_way_of_writing(tmp_path, kind):
    def write(path, fed):
        printing = node("w", "PrintV2", "path", output_stream=f's: "file://{path}"') + after("w")
        run({"file": WRITE, "checkpoint": SAVE, "print": printing}[kind], path, fed)

    for path, fed in [("new", ""), ("model/new", ""), ("data/../new", "data"), ("new", "ne")]:
        with refused("write"):
            write(path, fed)
    assert not list(tmp_path.rglob("new*"))
    write("new", "new")
    write("data/new", "data")
    assert list(tmp_path.glob("new*")) and list(tmp_path.glob("data/new*"))


def test_a_checkpoints_files_lie_beside_its_prefix():
    run(SAVE, "model", "model")
    with refused("read"):
        run(RESTORE, "model")
    assert run(RESTORE, "model", "model") == b"model"


def test_merging_moves_only_what_may_be_written(tmp_path):
    def merge(source, target, fed):
        nodes = strings("parts", source) + node("m", "MergeV2Checkpoints", "parts", "path")
        run(nodes + after("m"), target, fed)

    run(SAVE, "model/own", "model")
    run(SAVE, "lone/part", "lone")
    for source, target in [("model/own", "data/new"), ("lone/part", "new")]:
        with refused("write"):
            merge(source, target, ["data", "lone"])
    merge("lone/part", "new", ["lone/part", "new"])
    assert os.listdir("lone") == []
    assert (tmp_path / "model/own.index").exists()


def test_a_saver_needs_only_its_prefix():
    model = ROOT / "tests/model/saved/features"
    # The calls of its SaverDef, which save and restore.
    for call in ("StatefulPartitionedCall_3", "StatefulPartitionedCall_4"):
        tailrace("run", model, '--input=saver_filename="out/weights"', f"--fetch={call}")
    assert sorted(os.listdir("out"))[-1] == "weights.index"


def test_a_grant_ends_with_its_run():
    call = tf.saved_model.load(write_model(READ, "secret")).signatures["serving_default"]
    assert call(fed=tf.constant("secret"))["y"].numpy() == b"text"
    with refused("read"):
        call(fed=tf.constant("other"))


def test_a_default_that_the_model_supplies_grants_nothing():
    default = 'defaults { key: "fed" value { dtype: DT_STRING string_val: "secret" } }'
    nodes = node("y", "ReadFile", "fed")
    model = write_model(nodes, "", defaults=default)
    assert_fails("run", model, saying=["may not read 'secret'"])
    with refused("read"):
        tf.saved_model.load(model).signatures["serving_default"]()


def asset(name):
    return f'asset_file_def {{ tensor_info {{ name: "path" }} filename: "{name}" }}'


def test_loading_is_limited_too(tmp_path):
    init = signature("__saved_model_init_op", {}, {"__saved_model_init_op": 'name: "y"'})
    assert_fails("run", write_model(WRITE, "new", init), saying=["may not write 'new'"])
    # The loader feeds an asset's path, but that is no gift of the caller's.
    with pytest.raises(PermissionError, match="may not write"):
        tf.saved_model.load(write_model(WRITE, "", init + asset("words")))
    assert (tmp_path / "model/assets/words").read_text() == "text"


@pytest.mark.parametrize("name", ["../../secret", "a/../../../secret", ".."])
def test_an_assets_name_cannot_climb(name):
    model = write_model(READ, "", asset(name))
    assert_fails("run", model, "--allow-file-access", saying=[f"'{name}' leads out"])


def test_a_frozen_graph_and_the_switches(tmp_path):
    def run_graph(path):
        return ["run", write_graph(tmp_path / "model", string_constant("path", path), READ)]

    tailrace(*run_graph("model/assets/words"))
    command = run_graph("secret")
    assert_fails(*command, saying=["may not read 'secret'", "--allow-file-access", SWITCH])
    assert_fails("bench", *command[1:], saying=[SWITCH])
    assert_fails(*command, "--check-numerics", saying=[SWITCH])
    assert tailrace_json(*command, "--allow-file-access")["outputs"]["y"]["values"] == "text"
    tailrace(*command, env={**os.environ, SWITCH: "1"})


def test_the_command_line_feeds_paths():
    model = write_model(node("y", "ReadFile", "fed"), "")
    output = tailrace_json("run", model, "--input", f"fed={json.dumps('secret')}")["outputs"]
    assert output["y"]["values"] == "text"


def test_eager_ops_are_not_limited():
    tf.saved_model.load(write_model(READ, ""))
    tf.io.write_file("new", tf.io.read_file("secret"))
    assert tf.io.read_file("new").numpy() == b"text"


def test_every_kernel_file_that_opens_files_asks_first():
    opens = re.compile(r"\b(ReadFile|WriteFile|MapFile|ListDirectory|f?open|Bundle\w+er \w+)\(")
    texts = {path: path.read_text() for path in (ROOT / "src/kernels").rglob("*.cc")}
    opening = [path for path, text in texts.items() if opens.search(text)]
    assert len(opening) >= 4
    for path in opening:
        assert re.search(r"Require(File|Checkpoint)Access", texts[path]), path
        assert re.search(r"k(Reads|Writes)Files", texts[path]), path
