"""The conventions that SavedModels follow, each in a small model."""

import shutil

import pytest

from project import DEMO_MODEL, assert_fails, tailrace, tailrace_json
from text_graphs import (
    meta_graph,
    node,
    placeholder,
    signature,
    string_constant,
    write_saved_model,
)

ASSET = 'tensor_info { name: "path:0" } filename: "words.txt"'
ASSET_LISTS = {
    "field": f"asset_file_def {{ {ASSET} }}",
    "collection": 'collection_def { key: "saved_model_assets" value { any_list { value {'
    f"[type.googleapis.com/tensorflow.AssetFileDef] {{ {ASSET} }} }} }} }} }}",
}
INIT_OPS = {
    "signature": signature("__saved_model_init_op", {}, {"__saved_model_init_op": 'name: "init"'}),
    **{
        key: f'collection_def {{ key: "{key}" value {{ node_list {{ value: "init" }} }} }}'
        for key in ("saved_model_main_op", "legacy_init_op")
    },
}


def write_asset_reader(folder, init_op, asset_list):
    """Its init op reads an asset into a variable, and its signature gives that variable."""
    nodes = (
        string_constant("path", "/stale/words.txt")
        + node("text", "ReadFile", "path")
        + node("words", "VariableV2", dtype="type: DT_STRING", shape="shape {}")
        + node("init", "Assign", "words", "text")
    )
    words = signature("read", {}, {"words": 'name: "words:0" dtype: DT_STRING_REF'})
    write_saved_model(folder, meta_graph(nodes, init_op + asset_list + words))
    (folder / "assets").mkdir()
    (folder / "assets/words.txt").write_text("moved with the model")
    return folder


@pytest.mark.parametrize("asset_list", ASSET_LISTS)
@pytest.mark.parametrize("init_op", INIT_OPS)
def test_the_init_op_runs_with_the_assets_present_paths(tmp_path, init_op, asset_list):
    model = write_asset_reader(tmp_path, INIT_OPS[init_op], ASSET_LISTS[asset_list])
    assert tailrace_json("run", model)["outputs"]["words"]["values"] == "moved with the model"


def test_an_asset_that_is_missing_or_an_lfs_pointer(tmp_path):
    model = write_asset_reader(tmp_path, INIT_OPS["signature"], ASSET_LISTS["field"])
    asset = model / "assets/words.txt"
    asset.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert_fails("run", model, saying=[asset, "git lfs pull"])
    asset.unlink()
    assert_fails("run", model, saying=[asset])


def echo_graph(op, tags):
    tensors = signature("only", {"x": 'name: "x:0"'}, {"y": 'name: "y:0"'})
    return meta_graph(placeholder("x") + node("y", op, "x"), tensors, tags)


def test_tags_choose_the_graph(tmp_path):
    write_saved_model(
        tmp_path, echo_graph("Neg", ["gpu", "serve"]), echo_graph("Square", ["serve"])
    )

    def result(*flags):
        return tailrace_json("run", tmp_path, "--input", "x=3", *flags)["outputs"]["y"]["values"]

    assert result() == 9
    assert result("--tags", "serve,gpu") == -3
    assert_fails("run", tmp_path, "--tags", "gpu", saying=["{gpu}", "{gpu,serve}, {serve}"])


def test_the_highest_version_is_used(tmp_path):
    for name in ("2", "010", "9", "old"):
        shutil.copytree(DEMO_MODEL, tmp_path / name)
    (tmp_path / "11").mkdir()
    assert tailrace_json("inspect", tmp_path)["model"] == str(tmp_path / "010")


def test_the_graph_file_stands_for_its_folder():
    assert tailrace_json("inspect", "saved_model.pb", cwd=DEMO_MODEL)["checkpoint_tensors"] > 0


def test_a_saver_without_variables_needs_no_checkpoint(tmp_path):
    nodes = string_constant("prefix", "model") + node("restore", "NoOp")
    saver = 'saver_def { filename_tensor_name: "prefix:0" restore_op_name: "restore" }'
    write_saved_model(tmp_path, meta_graph(nodes, saver))
    assert tailrace("run", tmp_path, "--fetch", "prefix").stderr == ""
    assert_fails("run", tmp_path, saying=["no signatures"])


def test_sparse_and_composite_tensors_work_through_their_components(tmp_path):
    nodes = (
        placeholder("i", "INT64")
        + placeholder("v")
        + placeholder("s", "INT64")
        + node("negated", "Neg", "v")
    )
    sparse = """dtype: DT_FLOAT tensor_shape { dim { size: -1 } }
        coo_sparse { indices_tensor_name: "i:0" values_tensor_name: "v:0"
                     dense_shape_tensor_name: "s:0" }"""
    ragged = """composite_tensor { type_spec { type_spec_class: RAGGED_TENSOR_SPEC }
        components { name: "negated:0" } components { name: "s:0" } }"""
    write_saved_model(tmp_path, meta_graph(nodes, signature("f", {"x": sparse}, {"y": ragged})))
    flags = ["--input=x.indices=[[1]]", "--input=x.values=[2]", "--input=x.dense_shape=[4]"]
    outputs = tailrace_json("run", tmp_path, *flags)["outputs"]
    assert {key: output["values"] for key, output in outputs.items()} == {"y.0": [-2], "y.1": [4]}


def test_a_signatures_default_value_is_fed(tmp_path):
    default = 'defaults { key: "x" value { dtype: DT_FLOAT float_val: 5 } }'
    tensors = signature("f", {"x": 'name: "x:0"'}, {"y": 'name: "y:0"'}, default)
    write_saved_model(tmp_path, meta_graph(placeholder("x") + node("y", "Neg", "x"), tensors))
    assert tailrace_json("run", tmp_path)["outputs"]["y"]["values"] == -5
