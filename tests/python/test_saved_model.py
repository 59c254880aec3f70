"""saved_model.load, on the models that scripts/make-test-models writes and on public ones."""

import base64
import copy
import json
import multiprocessing
import pickle
import shutil
import signal
import threading
import tracemalloc
import weakref

import numpy as np
import pytest

import tailrace as tf
from project import ROOT, SHARED, needs_shared

SAVED = ROOT / "tests/model/saved"
ANSWERS = json.loads((SAVED / "answers.json").read_text())
PUBLIC = sorted(path.parent for path in SHARED.glob("models/public/*/case.json"))

pytestmark = pytest.mark.no_leaks


@pytest.fixture
def model():
    return tf.saved_model.load(SAVED / "features")


def values(tensor):
    return np.asarray(tensor.numpy()).tolist()


def test_signatures(model):
    signature = model.signatures["serving_default"]
    assert sorted(model.signatures) == ["add", "count", "same", "serving_default"]
    assert signature.structured_input_signature == ((), {"x": tf.TensorSpec([None, 2], name="x")})
    assert signature.structured_outputs["output_0"].shape.as_list() == [None, 2]
    for x in (tf.constant([[1.0, 1.0]]), np.ones((1, 2)), [[1, 1]], tf.Variable([[1.0, 1.0]])):
        assert values(signature(x=x)["output_0"]) == [[14, 26]]
    assert values(signature([[1, 0]])["output_0"]) == [[11, 22]]


@pytest.mark.parametrize(
    ("args", "kwargs", "error", "saying"),
    [
        ((), {}, TypeError, "input 'x' is missing"),
        ((), {"z": 1}, TypeError, "no input 'z'; its inputs are: 'x' float32"),
        (([[1, 1]], 2), {}, TypeError, "by position"),
        (([[1, 1]],), {"x": [[1, 1]]}, TypeError, "twice"),
        ((object(),), {}, TypeError, "input 'x' cannot be made from this object"),
        (([["a", "b"]],), {}, tf.errors.InvalidArgumentError, "'x' must be float32"),
        (([1, 2, 3],), {}, tf.errors.InvalidArgumentError, r"shape \[\?,2\].*\[3\]"),
    ],
)
def test_bad_arguments_are_named(model, args, kwargs, error, saying):
    with pytest.raises(error, match=saying):
        model.signatures["serving_default"](*args, **kwargs)


def test_an_input_is_read_in_place_but_never_shared(model):
    array = np.ones(1 << 20, np.float32)
    tracemalloc.start()
    results = model.signatures["same"](x=array)["output_0"], model.same(array)
    copied = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    array[0] = 5
    assert [result.numpy()[0] for result in results] == [1, 1]
    assert copied < array.nbytes


def test_a_call_finds_its_trace(model):
    x = tf.constant([1.0, 2.0])
    assert values(model(x)) == [3, 5]
    assert values(model(x, True)) == values(model(training=True, x=x)) == [21, 41]
    assert values(model(x, shift=5.0)) == [7, 9]
    assert model(tf.constant([1])).dtype == model(np.int32([1])).dtype == tf.int32
    assert values(model.add(x)) == [4, 5]
    assert values(model.add([1], y=1)) == [2]
    assert values(model.concrete(x, b=x)[0]) == [0, 0]
    with pytest.raises(
        ValueError, match=r"(?s)matching concrete function for __call__.*'shift': 6"
    ):
        model(x, shift=6.0)
    with pytest.raises(TypeError, match=r"float32\[2\]"):
        model.project(x)


def test_nested_arguments_and_results(model):
    result = model.nested({"a": [1.0], "b": [[2.0]]}, ([3.0], [4.0]))
    assert values(result["sum"]) == [3]
    assert (values(result["pair"].low), values(result["pair"].high)) == ([4], [3])
    assert result["no"] == [None]


def test_sparse_and_ragged_values_are_refused_by_name(model):
    with pytest.raises(NotImplementedError, match="argument 's' holds a SparseTensor"):
        model.densify([[1.0, 2.0]])
    with pytest.raises(NotImplementedError, match="argument 'r' holds a RaggedTensor"):
        model.flatten([[1.0], [2.0, 3.0]])
    with pytest.raises(NotImplementedError, match="result holds a RaggedTensor"):
        model.split(["a b"])


def test_attributes_and_variables(model):
    assert [v.name for v in model.variables] == ["scale:0", "calls:0", "weights:0"]
    assert len(model.trainable_variables) == 2
    assert model.parts["list"][0] is model.scale
    assert model.parts["tuple"][0] is model.calls
    assert model.child.owners[0] is model
    with pytest.raises(AttributeError, match="no attribute 'bias'.*weights"):
        _ = model.child.bias


def test_functions_and_signatures_share_the_variables(model):
    for step in range(1, 5):
        model.child.weights.assign(np.eye(2, dtype=np.float32) * step)
        assert values(model.project([[1.0, 1.0]])) == [[10 + step, 20 + step]]
        model.signatures["count"]()
        assert values(model.count()) == values(model.calls) == 2 * step
    assert values(tf.saved_model.load(SAVED / "features").calls) == 0


def test_assets_and_tables(model):
    assert values(model.words.asset_path).endswith(b"features/assets/words.txt")
    assert values(model.read_words()) == b"red\ngreen\nblue\n"
    assert values(model.look_up(["blue", "pink"])) == [2, -1]
    assert values(model.in_stock([7, 8])) == [70, 0]
    assert model.set_price(["jam"], [2.0]) is None
    assert values(model.price(["tea", "jam"])) == [1.5, 2]


@pytest.mark.parametrize("name", ["keras3", "keras3_in_module"])
def test_keras_3(name):
    result = tf.saved_model.load(SAVED / name).signatures["serving_default"](ANSWERS["input"])
    np.testing.assert_allclose(result["output_0"], ANSWERS[name], rtol=1e-5)


def test_load_errors(tmp_path):
    with pytest.raises(OSError, match="nowhere"):
        tf.saved_model.load(tmp_path / "nowhere")
    with pytest.raises(RuntimeError, match="serve"):
        tf.saved_model.load(SAVED / "features", tags="train")
    folder = shutil.copytree(SAVED / "features", tmp_path / "model")
    (folder / "variables/variables.data-00000-of-00001").write_bytes(b"short")
    with pytest.raises(OSError, match="variables.data"):
        tf.saved_model.load(folder)


def test_a_dropped_model_is_freed_at_once():
    model = tf.saved_model.load(SAVED / "features")
    function, scale = model.child.owners[0].project, weakref.ref(model.scale)
    del model
    assert values(function([[0.0, 0.0]])) == [[10, 20]]
    del function
    assert scale() is None


def test_an_endless_call_lets_threads_run_and_can_be_interrupted(model):
    main = threading.get_ident()
    interrupter = threading.Timer(0.2, signal.pthread_kill, [main, signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupter.start()
    with pytest.raises(KeyboardInterrupt):
        model.forever()
    interrupter.join()
    signal.signal(signal.SIGINT, previous)


def test_a_pickle_holds_the_files_and_the_present_state(tmp_path):
    model = tf.saved_model.load(shutil.copytree(SAVED / "features", tmp_path / "model"))
    model.scale.assign(7.0)
    model.set_price(["jam"], [2.0])
    shutil.rmtree(tmp_path / "model")
    twin, count = pickle.loads(pickle.dumps((model, model.signatures["count"])))
    assert values(twin([1.0])) == [8]
    assert values(twin.price(["tea", "jam"])) == [1.5, 2]
    assert values(twin.read_words()).startswith(b"red")
    count()
    assert (values(twin.calls), values(model.calls)) == (1, 0)
    assert values(copy.deepcopy(model.project)([[0.0, 0.0]])) == [[10, 20]]


@pytest.mark.no_leaks(garbage=False)  # A pool is a cycle.
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(model, method):
    signature = model.signatures["serving_default"]
    batches = [tf.constant([[1.0, 0.0]]), tf.constant([[0.0, 1.0]])]
    signature(batches[0])
    with multiprocessing.get_context(method).Pool(1) as pool:
        results = pool.map_async(signature, batches).get(120)
    assert [values(result["output_0"]) for result in results] == [[[11, 22]], [[13, 24]]]


def test_a_forked_child_uses_the_inherited_model(model):
    model.count()
    child = multiprocessing.get_context("fork").Process(target=lambda: exit(int(model.count())))
    child.start()
    child.join(60)
    assert child.exitcode == 2


def recorded(folder, entry):
    path = folder / entry["file"]
    if path.suffix == ".npy":
        return np.load(path)
    stored = json.loads(path.read_text())
    items = [base64.b64decode(item) for item in stored["items"]]
    return np.array(items, dtype=object).reshape(stored["shape"])


@needs_shared
@pytest.mark.no_leaks(garbage=False)  # np.load makes cycles.
@pytest.mark.parametrize("folder", PUBLIC, ids=[path.name for path in PUBLIC])
def test_public_models(folder):
    case = json.loads((folder / "case.json").read_text())
    is_frozen = case["kind"] != "saved_model"
    model = tf.saved_model.load(*[folder / "model.pb"] if is_frozen else [folder, case["tags"]])
    for run in case["runs"]:
        entries = run["feeds"] + run["fetches"]
        by_key = run.get("signature") and not run.get("targets") and all(e["key"] for e in entries)
        field = "key" if by_key else "tensor"
        feeds = {feed[field]: recorded(folder, feed) for feed in run["feeds"]}
        if by_key:
            results = model.signatures[run["signature"]](**feeds)
        else:
            names = [fetch["tensor"] for fetch in run["fetches"]] + run.get("targets", [])
            results = model(feeds, {name: name for name in names})
        for fetch in run["fetches"]:
            got, want = np.asarray(results[fetch[field]]), recorded(folder, fetch)
            if want.dtype == object:
                assert got.tolist() == want.tolist()
            else:
                tolerances = fetch.get("rtol", 0), fetch.get("atol", 0)
                np.testing.assert_allclose(got, want, *tolerances, strict=True)
