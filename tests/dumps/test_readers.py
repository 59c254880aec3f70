"""DebugEventsReader, DebugDataReader, InfNanMonitor and DumpingCallbackTestBase."""

import json
import math
import os
import unittest
import uuid

import numpy as np
import pytest

import tailrace as tf
from dump_files import Dump
from project import SHARED, needs_shared
from tailrace.debugging import BaseMonitor, DebugDataReader, DebugEventsReader, InfNanMonitor

SAMPLES = sorted((SHARED / "tfdbg/dumps").glob("*/"))


def plain(value):
    if isinstance(value, np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def describe_alert(reader, alert):
    if (i := alert.execution_index) is not None:
        name, (_, stack) = None, reader.read_execution_stack_trace(reader.executions()[i])
    else:
        trace = reader.graph_execution_traces()[alert.graph_execution_trace_index]
        name = trace.op_name
        op = reader.graph_by_id(trace.graph_id).get_op_creation_digest(name)
        _, stack = reader.read_graph_op_creation_stack_trace(op)
    lines = [line for path, line, _ in stack if path.endswith("blowup.py")]
    return alert._asdict() | {"op_name": name, "user_line": lines[-1]}


@needs_shared
@pytest.mark.parametrize("folder", SAMPLES, ids=lambda folder: folder.name)
def test_tensorflows_dumps(folder):
    expected = json.loads((folder / "expected.json").read_text())
    whole = expected.pop("tensor_debug_mode") == "FULL_TENSOR"
    events, reader = DebugEventsReader(folder), DebugDataReader(folder)
    monitor = InfNanMonitor(reader)
    reader.update()
    alerts = [describe_alert(reader, alert) for alert in monitor.alerts()]
    graphs = [
        reader.graph_by_id(event.debugged_graph.graph_id).to_json()
        for event, _ in events.graphs_iterator()
        if event.WhichOneof("what") == "debugged_graph"
    ]
    assert expected == {
        "tfdbg_run_id": reader.tfdbg_run_id(),
        "tensorflow_version": reader.tensorflow_version(),
        "file_version": events.tfdbg_file_version(),
        "starting_wall_time": reader.starting_wall_time(),
        "counts": {
            "source_files": len(reader.source_file_list()),
            "stack_frames": len(list(events.stack_frames_iterator())),
            "graphs": len(graphs),
            "outermost_graphs": len(reader.outermost_graphs()),
            "graph_op_creations": len(reader.graph_op_digests()),
            "executions": reader.num_executions(),
            "graph_execution_traces": reader.num_graph_execution_traces(),
            "alerts": len(alerts),
        },
        "devices": {str(number): name for number, name in reader.device_name_map().items()},
        "graphs": graphs,
        "first_eager_inf_nan": next((a for a in alerts if a["op_name"] is None), None),
        "first_graph_inf_nan": next((a for a in alerts if a["op_name"] is not None), None),
        "alerts": alerts,
        "executions": [
            {
                "op_type": e.op_type,
                "num_outputs": e.num_outputs,
                "graph_id": e.graph_id,
                "values": plain(
                    reader.execution_to_tensor_values(e) if whole else e.debug_tensor_values
                ),
            }
            for e in reader.executions()
        ],
        "graph_execution_traces": [
            {
                "op_type": t.op_type,
                "op_name": t.op_name,
                "output_slot": t.output_slot,
                "graph": reader.graph_by_id(t.graph_id).name,
                "value": plain(
                    reader.graph_execution_trace_to_tensor_value(t)
                    if whole
                    else t.debug_tensor_value
                ),
            }
            for t in reader.graph_execution_traces()
        ],
    }


def test_a_growing_dump_is_followed(tmp_path):
    heard = []

    class Listener(BaseMonitor):
        def on_execution(self, index, execution):
            heard.append((index, execution.op_type))

    dump = Dump(tmp_path)
    reader, events = DebugDataReader(tmp_path), DebugEventsReader(tmp_path)
    monitor, _ = InfNanMonitor(reader, limit=1), Listener(reader)
    dump.execute("Neg", 1, [1])
    dump.execute("Log", 2, [math.nan], [1])
    path = dump.path("execution")
    whole = path.read_bytes()
    path.write_bytes(whole[:-5])
    with pytest.warns(RuntimeWarning, match="cut short"):
        reader.update()
    assert (reader.num_executions(), monitor.alerts(), len(reader.damage())) == (1, [], 1)

    path.write_bytes(whole)
    assert len(list(events.execution_iterator())) == 2
    dump.execute("Exp", 3, [math.nan], [2])
    reader.update()
    assert (heard, reader.damage()) == ([(0, "Neg"), (1, "Log"), (2, "Exp")], [])
    assert [alert.op_type for alert in monitor.alerts()] == ["Log"]
    ((event, offset),) = events.execution_iterator()
    assert event.execution.input_tensor_ids == [2]
    assert events.read_execution_event(offset) == event
    assert reader.source_lines("host", "/app/model.py") == ["a", "b", "c"]


def test_sets_of_one_run_are_joined_and_other_runs_are_listed(tmp_path):
    for run_id in "aab":
        Dump(tmp_path, run_id).trace("Neg", "neg", [1])
    assert DebugDataReader.list_runs(tmp_path) == ["a", "b"]
    with pytest.raises(ValueError, match="multiple"):
        DebugDataReader(tmp_path)
    with DebugDataReader(tmp_path, "a") as reader:
        reader.update()
        assert [trace.locator for trace in reader.graph_execution_traces()] == [(0, 0), (1, 0)]


def test_errors(tmp_path):
    with pytest.raises(ValueError, match="not a directory"):
        DebugEventsReader(tmp_path / "absent")
    with pytest.raises(ValueError, match="Cannot find any"):
        DebugEventsReader(tmp_path)
    dump = Dump(tmp_path)
    dump.path("execution").unlink()
    with pytest.raises(tf.errors.NotFoundError, match="execution"):
        DebugDataReader(tmp_path).update()
    dump.path("metadata").write_bytes(b"nonsense")
    with pytest.raises(tf.errors.DataLossError):
        DebugEventsReader(tmp_path)


def test_the_dumping_test_base_cleans_up():
    class Case(tf.test.DumpingCallbackTestBase):
        def runTest(self):
            uuid.UUID(self.tfdbg_run_id)
            tf.debugging.experimental.enable_dump_debug_info(
                self.dump_root, tfdbg_run_id=self.tfdbg_run_id
            )
            tf.debugging.enable_check_numerics()
            self._readAndCheckMetadataFile()

    case, result = Case(), unittest.TestResult()
    case.run(result)
    assert (result.errors, result.failures) == ([], [])
    assert math.isnan(tf.raw_ops.Sqrt(x=-1.0).numpy())
    assert not os.path.exists(case.dump_root)
