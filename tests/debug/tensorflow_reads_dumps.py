"""TensorFlow's reader and a running TensorBoard read our dumps. Run it with TensorFlow's Python.

usage: tensorflow_reads_dumps.py PYTHON_WITH_TAILRACE TAILRACE_COMMAND
"""

import json
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorboard import program
from tensorboard.plugins.core import core_plugin
from tensorboard.plugins.debugger_v2 import debugger_v2_plugin
from tensorflow.python.debug.lib import debug_events_monitors, debug_events_reader

MODES = ["NO_TENSOR", "CURT_HEALTH", "CONCISE_HEALTH", "FULL_HEALTH", "SHAPE", "FULL_TENSOR"]
EAGER_PROGRAM = """
import sys
import tailrace as tf
for mode in sys.argv[2:]:
    tf.debugging.experimental.enable_dump_debug_info(f"{sys.argv[1]}/eager_{mode}", mode, -1)
    tf.constant([2.0, 4.0]) / 0
    tf.debugging.experimental.disable_dump_debug_info()
"""
# What the second logarithm gives, [-inf, log(log(2))], without the tensor's id.
SUMMARIES = {
    "CURT_HEALTH": [1],
    "CONCISE_HEALTH": [2, 1, 0, 0],
    "FULL_HEALTH": [-1, 1, 1, 2, 1, 0, 0, 1, 0, 0],
    "SHAPE": [1, 1, 2, 2, 0, 0, 0, 0, 0],
}
CULPRIT = "x = tf.math.log(x * self.weight)"


class Blowup(tf.Module):
    def __init__(self):
        self.weight = tf.Variable([1.0, 1.0], name="weight")

    @tf.function(input_signature=[tf.TensorSpec([2], name="x")])
    def __call__(self, x):
        for _ in tf.range(3):
            x = tf.math.log(x * self.weight)
        return x


def check_the_message(run):
    message = subprocess.run(
        [*run, "--check-numerics"], capture_output=True, text=True, check=False
    ).stderr
    print(message)
    for phrase in ('graph op "Log"', "Called from:", f"-> |   {CULPRIT}"):
        assert phrase in message, phrase


def check_an_eager_dump(root, mode):
    with debug_events_reader.DebugDataReader(str(root)) as reader:
        reader.update()
        (execution,) = reader.executions()
        assert execution.op_type == "RealDiv"
        host, frames = reader.read_execution_stack_trace(execution)
        path, line, _ = frames[-1]
        assert reader.source_lines(host, path)[line - 1].endswith("/ 0")
        if mode == "CONCISE_HEALTH":
            assert list(execution.debug_tensor_values[0]) == [-1, 2, 0, 2, 0]
        if mode == "FULL_TENSOR":
            assert list(reader.execution_to_tensor_values(execution)[0]) == [np.inf] * 2


def check_a_models_dump(root, mode):
    with debug_events_reader.DebugDataReader(str(root)) as reader:
        # TensorFlow's monitor deadlocks on whole tensors.
        monitor = None if mode == "FULL_TENSOR" else debug_events_monitors.InfNanMonitor(reader)
        reader.update()
        assert "+tailrace" in reader.tensorflow_version()
        (call,) = reader.executions()
        assert reader.graph_by_id(call.graph_id)
        logs = [trace for trace in reader.graph_execution_traces() if trace.op_type == "Log"]
        assert len(logs) == 3
        creation = reader.graph_by_id(logs[1].graph_id).get_op_creation_digest(logs[1].op_name)
        host, frames = reader.read_graph_op_creation_stack_trace(creation)
        path, line, _ = [frame for frame in frames if frame[0] == __file__][-1]
        assert reader.source_lines(host, path)[line - 1].strip() == CULPRIT
        if mode in SUMMARIES:
            tensor_id = reader.graph_execution_trace_to_tensor_id(logs[1])
            assert list(logs[1].debug_tensor_value) == [tensor_id, *SUMMARIES[mode]]
        if mode == "FULL_TENSOR":
            value = reader.graph_execution_trace_to_tensor_value(logs[1])
            np.testing.assert_allclose(value, [-np.inf, np.log(np.log(2))], rtol=1e-5)
        if mode.endswith("HEALTH"):
            assert monitor.alerts()[0].op_type == "Log"


def check_tensorboard(root):
    plugins = [core_plugin.CorePluginLoader(), debugger_v2_plugin.DebuggerV2Plugin]
    board = program.TensorBoard(plugins=plugins)
    board.configure(
        ["", "--logdir", str(root), "--host=localhost", "--port=0", "--load_fast=false"]
    )
    base = board.launch() + "data/plugin/debugger-v2/"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(route, **query):
        query = urllib.parse.urlencode({"run": "__default_debugger_run__", **query})
        with opener.open(f"{base}{route}?{query}", timeout=60) as response:
            return json.load(response)

    deadline = time.monotonic() + 60
    # Executions are read last.
    while not get("runs") or get("execution/digests")["num_digests"] < 1:
        assert time.monotonic() < deadline, "TensorBoard did not load the dump"
        time.sleep(0.2)
    alert = get("alerts")["alerts"][0]
    assert alert["op_type"] == "Log"
    assert get("execution/data")["executions"][0]["graph_id"]
    trace = get("graph_execution/data")["graph_executions"][alert["graph_execution_trace_index"]]
    assert get("graphs/graph_info", graph_id=trace["graph_id"])["outer_graph_id"]
    op = get("graphs/op_info", graph_id=trace["graph_id"], op_name=trace["op_name"])
    assert op["inputs"][0]["data"]["op_type"] == "Mul"
    frames = get("stack_frames/stack_frames", stack_frame_ids=",".join(op["stack_frame_ids"]))
    host, path, line, _ = [f for f in frames["stack_frames"] if f[1] == __file__][-1]
    source = get("source_files/file", index=get("source_files/list").index([host, path]))
    assert source["lines"][line - 1].strip() == CULPRIT


def main(python, command):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = tf.saved_model.SaveOptions(save_debug_info=True)
        tf.saved_model.save(Blowup(), folder / "model", options=options)
        run = [command, "run", folder / "model", "--input", "x=[1,2]"]
        check_the_message(run)
        (folder / "program.py").write_text(EAGER_PROGRAM)
        subprocess.run([python, folder / "program.py", folder, *MODES], check=True)
        for mode in MODES:
            check_an_eager_dump(folder / f"eager_{mode}", mode)
            subprocess.check_output([*run, "--dump", folder / mode, "--dump-mode", mode])
            check_a_models_dump(folder / mode, mode)
        check_tensorboard(folder / "FULL_HEALTH")
    print("TensorFlow read the dumps in all six modes, and TensorBoard served one.")


if __name__ == "__main__":
    main(*sys.argv[1:])
