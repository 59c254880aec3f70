"""Runs scenarios under TensorFlow and notes its answers."""

import contextlib
import importlib
import inspect
import tempfile
import traceback
from pathlib import Path

import numpy as np
import recording
import tensorflow as tf

tf1 = tf.compat.v1


def scenario(build):
    """Marks a function of one Recorder. It is called in a new graph and an empty folder."""
    build.has_functional_control_flow = True
    return build


def tf1_scenario(build):
    """The same, but tf.cond and tf.while_loop make Switch and Merge nodes."""
    build.has_functional_control_flow = False
    return build


def encode(value, dtype):
    dtype = dtype.base_dtype
    array = np.asarray(value, object if dtype == tf.string else dtype.as_numpy_dtype)
    tensor = {"dtype": dtype.name, "shape": list(array.shape)}
    if dtype == tf.string:
        return tensor | {"items": [recording.to_text(tf.compat.as_bytes(s)) for s in array.flat]}
    return tensor | {"data": recording.to_text(array.tobytes())}


def ancestors(operations):
    seen, pending = set(), list(operations)
    while pending:
        if (operation := pending.pop()) not in seen:
            seen.add(operation)
            pending += [tensor.op for tensor in operation.inputs] + operation.control_inputs
    return seen


class Recorder:
    """One session. Files that are in the working folder at its first run are stored with it."""

    def __init__(self):
        self.session = tf1.Session()
        self.standing_feeds = {}
        self.files = {}
        self.runs = []
        self.surprises = []

    def fed(self, value, dtype=None):
        """A placeholder of unknown shape, given `value` in each run that needs it.

        Nothing can be folded or checked ahead of time, so the kernel itself is tested.
        """
        with tf.Graph().as_default():
            constant = tf.constant(value, dtype)
        with tf.control_dependencies(None):
            placeholder = tf1.placeholder(constant.dtype, name="fed")
        self.standing_feeds[placeholder] = tf.get_static_value(constant)
        return placeholder

    def run(self, *wanted, feeds=None):
        """Fetches the tensors and runs the operations in `wanted`, which may be nested."""
        self._record(wanted, feeds or {}, should_fail=False)

    def fails(self, *wanted, feeds=None):
        """The same, for a run that TensorFlow must refuse."""
        self._record(wanted, feeds or {}, should_fail=True)

    def _record(self, wanted, feeds, should_fail):
        if not self.runs:
            paths = sorted(path for path in Path().rglob("*") if path.is_file())
            self.files = {str(path): recording.to_text(path.read_bytes()) for path in paths}
        wanted = [self.session.graph.as_graph_element(item) for item in tf.nest.flatten(wanted)]
        targets = [item for item in wanted if isinstance(item, tf.Operation)]
        fetches = [item for item in wanted if not isinstance(item, tf.Operation)]
        needed = ancestors(targets + [tensor.op for tensor in fetches])
        feeds = {t: value for t, value in self.standing_feeds.items() if t.op in needed} | feeds
        run = {
            "line": inspect.currentframe().f_back.f_back.f_lineno,
            "feeds": {tensor.name: encode(value, tensor.dtype) for tensor, value in feeds.items()},
            "fetches": [tensor.name for tensor in fetches],
            "targets": [operation.name for operation in targets],
        }
        try:
            values, _ = self.session.run([fetches, targets], feeds)
            run["outputs"] = [encode(v, t.dtype) for v, t in zip(values, fetches, strict=True)]
            outcome = f"gave {values}"
        except tf.errors.OpError as error:
            run["error"] = int(error.error_code)
            outcome = (
                f"failed with code {run['error']}: {error.op and error.op.type}: {reason(error)}"
            )
        if should_fail != ("error" in run):
            self.surprises.append(f"line {run['line']} {outcome}")
        self.runs.append(run)

    def stored(self):
        graph = self.session.graph.as_graph_def()
        graph.ClearField("debug_info")
        nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
        return {
            "graph": recording.to_text(graph.SerializeToString(deterministic=True)),
            "ops": sorted({node.op for node in nodes}),
            "files": self.files,
            "runs": self.runs,
        }


def reason(error):
    """TensorFlow's message without the Python stack that it appends."""
    cause = error.__context__
    return (cause.message if isinstance(cause, tf.errors.OpError) else error.message)[:300]


def record_scenario(build):
    if build.has_functional_control_flow:
        tf1.enable_control_flow_v2()
    else:
        tf1.disable_control_flow_v2()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), tf.Graph().as_default():
        recorder = Recorder()
        try:
            build(recorder)
        except Exception:
            recorder.surprises.append(traceback.format_exc())
        recorder.session.close()
        return recorder.stored(), recorder.surprises


def record_family(family):
    """Stores the family, unless some run did not end as its scenario said. Returns those."""
    scenarios, surprises = {}, []
    for name, item in vars(importlib.import_module(f"scenarios.{family}")).items():
        if inspect.isfunction(item) and hasattr(item, "has_functional_control_flow"):
            scenarios[name], unexpected = record_scenario(item)
            surprises += [f"{family}.{name}: {text}" for text in unexpected]
    if not surprises:
        recording.store(family, scenarios)
    return surprises
