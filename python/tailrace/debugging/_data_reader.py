"""An index of a dump, and monitors that watch it grow."""

import sys
from typing import Any, Self

from tailrace import _core
from tailrace.debugging._events_reader import DebugEventsReader, DumpRoot
from tailrace.debugging._messages import Message
from tailrace.debugging._records import (
    DebuggedGraph,
    Execution,
    ExecutionDigest,
    GraphExecutionTrace,
    GraphExecutionTraceDigest,
    GraphOpCreationDigest,
    InfNanAlert,
)

_Stack = tuple[str, list[tuple[str, int, str]]]


def _bounds(count: int, begin: int | None, end: int | None) -> tuple[int, int]:
    # As in TensorFlow, an end of 0 means all.
    return slice(begin, end or None).indices(count)[:2]


class DebugDataReader:
    """Reads a tfdbg v2 dump. It is empty until `update()`, which reads whatever is new.

    `tfdbg_run_id` chooses among several runs in one folder.
    """

    list_runs = staticmethod(DebugEventsReader.list_runs)

    def __init__(self, dump_root: DumpRoot, tfdbg_run_id: str | None = None) -> None:
        self._events = DebugEventsReader(dump_root, tfdbg_run_id)
        self._run = _core.DumpRun(self._events._run.prefixes)
        self._graphs: dict[str, DebuggedGraph] = {}
        self._ops: list[GraphOpCreationDigest] = []
        self._devices: dict[int, str] = {}
        self._monitors: list[BaseMonitor] = []

    def update(self) -> None:
        """Reads each file up to its end, or up to damage, of which it warns once."""
        traces, executions = self.num_graph_execution_traces(), self.num_executions()
        self._run.update()
        for event, offset in self._events.graphs_iterator():
            self._add_graphs_event(event, offset)
        for monitor in self._monitors:
            monitor._on_update(
                range(traces, self.num_graph_execution_traces()),
                range(executions, self.num_executions()),
            )
        self._events._report(self._run.damage() or ())

    def damage(self) -> list[str]:
        """Why the last update stopped before the end of some files."""
        return [message for _, _, message in self._run.damage() or ()]

    def starting_wall_time(self) -> float:
        return self._events.starting_wall_time()

    def tensorflow_version(self) -> str:
        return self._events.tensorflow_version()

    def tfdbg_run_id(self) -> str:
        return self._events.tfdbg_run_id()

    def source_file_list(self) -> tuple[tuple[str, str], ...]:
        return tuple((host, path) for host, path, _ in self._run.source_files() or ())

    def source_lines(self, host_name: str, file_path: str) -> list[str]:
        offsets = {(host, path): offset for host, path, offset in self._run.source_files() or ()}
        event = self._events.read_source_files_event(offsets[host_name, file_path])
        return list(event.source_file.lines)

    def outermost_graphs(self) -> list[DebuggedGraph]:
        return [graph for graph in self._graphs.values() if not graph.outer_graph_id]

    def graph_by_id(self, graph_id: str) -> DebuggedGraph:
        return self._graphs[graph_id]

    def graph_op_digests(self, op_type: str | None = None) -> list[GraphOpCreationDigest]:
        return [op for op in self._ops if op_type in (None, op.op_type)]

    def device_name_by_id(self, device_id: int) -> str:
        return self._devices[device_id]

    def device_name_map(self) -> dict[int, str]:
        return dict(self._devices)

    def num_executions(self) -> int:
        return self._run.count(False)

    def num_graph_execution_traces(self) -> int:
        return self._run.count(True)

    def executions(
        self, digest: bool = False, begin: int | None = None, end: int | None = None
    ) -> list[Any]:
        begin, end = _bounds(self.num_executions(), begin, end)
        digests = self._run.execution_digests(begin, end, ExecutionDigest)
        return digests if digest else [self.read_execution(each) for each in digests]

    def graph_execution_traces(
        self, digest: bool = False, begin: int | None = None, end: int | None = None
    ) -> list[Any]:
        begin, end = _bounds(self.num_graph_execution_traces(), begin, end)
        digests = self._run.trace_digests(begin, end, GraphExecutionTraceDigest)
        return digests if digest else [self.read_graph_execution_trace(each) for each in digests]

    def read_execution(self, execution_digest: ExecutionDigest) -> Execution:
        digest = execution_digest
        known = (digest.wall_time, digest.locator, digest.op_type, digest.output_tensor_device_ids)
        return Execution(*known, *self._run.execution_details(digest.locator))

    def read_graph_execution_trace(
        self, graph_execution_trace_digest: GraphExecutionTraceDigest
    ) -> GraphExecutionTrace:
        digest = graph_execution_trace_digest
        mode, summary, device = self._run.trace_details(*digest.locator)
        return GraphExecutionTrace(
            digest.wall_time,
            digest.locator,
            digest.op_type,
            digest.op_name,
            digest.output_slot,
            digest.graph_id,
            self._nesting(digest.graph_id),
            mode,
            tuple(summary) if summary else None,
            device or None,
        )

    def read_execution_stack_trace(self, execution: Execution) -> _Stack:
        return execution.host_name, self._run.stack(execution.stack_frame_ids)

    def read_graph_op_creation_stack_trace(
        self, graph_op_creation_digest: GraphOpCreationDigest
    ) -> _Stack:
        digest = graph_op_creation_digest
        return digest.host_name, self._run.stack(digest.stack_frame_ids)

    def execution_to_tensor_values(self, execution: ExecutionDigest) -> list[Any]:
        event = self._events.read_execution_event(execution.locator)
        return [proto.numpy() for proto in event.execution.tensor_protos]

    def graph_execution_trace_to_tensor_value(self, trace: GraphExecutionTraceDigest) -> Any:
        event = self._events.read_graph_execution_traces_event(trace.locator)
        return event.graph_execution_trace.tensor_proto.numpy()

    def symbolic_tensor_id(self, graph_id: str, op_name: str, output_slot: int) -> int:
        return self._graphs[graph_id].get_tensor_id(op_name, output_slot)

    def graph_execution_trace_to_tensor_id(self, trace: GraphExecutionTraceDigest) -> int:
        return self.symbolic_tensor_id(trace.graph_id, trace.op_name, trace.output_slot)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._events.close()

    def _nesting(self, graph_id: str) -> tuple[str, ...]:
        ids = [graph_id]
        while (graph := self._graphs.get(ids[0])) and (outer := graph.outer_graph_id):
            if outer in ids:
                break
            ids.insert(0, outer)
        return tuple(ids)

    def _graph(self, graph_id: str) -> DebuggedGraph:
        if graph_id not in self._graphs:
            self._graphs[graph_id] = DebuggedGraph(None, graph_id)
        return self._graphs[graph_id]

    def _add_graphs_event(self, event: Message, offset: int) -> None:
        if event.HasField("graph_op_creation"):
            op = event.graph_op_creation
            location = op.code_location
            digest = GraphOpCreationDigest(
                event.wall_time,
                offset,
                op.graph_id,
                op.op_type,
                op.op_name,
                tuple(op.output_tensor_ids) or None,
                location.host_name,
                tuple(location.stack_frame_ids),
                tuple(op.input_names) or None,
                op.device_name or None,
            )
            self._ops.append(digest)
            self._graph(digest.graph_id)._add(digest)
        elif event.HasField("debugged_graph"):
            described = event.debugged_graph
            graph = self._graph(described.graph_id)
            graph.name = described.graph_name or None
            graph.outer_graph_id = described.outer_context_id or None
            if graph.outer_graph_id:
                self._graph(graph.outer_graph_id).inner_graph_ids.append(graph.graph_id)
        elif event.HasField("debugged_device"):
            self._devices[event.debugged_device.device_id] = event.debugged_device.device_name


class BaseMonitor:
    """Hears of each new trace, then each new execution, during its reader's `update()`."""

    def __init__(self, debug_events_reader: DebugDataReader) -> None:
        self._debug_data_reader = debug_events_reader
        debug_events_reader._monitors.append(self)

    def on_execution(self, execution_index: int, execution: Execution) -> None:
        pass

    def on_graph_execution_trace(
        self, graph_execution_trace_index: int, graph_execution_trace: GraphExecutionTrace
    ) -> None:
        pass

    def _on_update(self, traces: range, executions: range) -> None:
        reader = self._debug_data_reader
        for i in traces:
            self.on_graph_execution_trace(i, reader.graph_execution_traces(False, i, i + 1)[0])
        for i in executions:
            self.on_execution(i, reader.executions(False, i, i + 1)[0])


class InfNanMonitor(BaseMonitor):
    """Collects an alert for each tensor with an Inf or NaN, until it has `limit` (if above 0)."""

    def __init__(self, debug_events_reader: DebugDataReader, limit: int = 0) -> None:
        super().__init__(debug_events_reader)
        self._limit = limit if limit > 0 else sys.maxsize
        self._alerts: list[InfNanAlert] = []

    def alerts(self) -> list[InfNanAlert]:
        """As in TensorFlow, an update's traces come before its executions, whatever their times."""
        return self._alerts

    def on_execution(self, execution_index: int, execution: Execution) -> None:
        self._check(False, execution_index, execution_index + 1)

    def on_graph_execution_trace(
        self, graph_execution_trace_index: int, graph_execution_trace: GraphExecutionTrace
    ) -> None:
        self._check(True, graph_execution_trace_index, graph_execution_trace_index + 1)

    def _on_update(self, traces: range, executions: range) -> None:
        if type(self) is not InfNanMonitor:
            # A subclass may want to hear of every event.
            super()._on_update(traces, executions)
            return
        self._check(True, traces.start, traces.stop)
        self._check(False, executions.start, executions.stop)

    def _check(self, traces: bool, begin: int, end: int) -> None:
        room = max(self._limit - len(self._alerts), 0)
        found = self._debug_data_reader._run.alerts(traces, begin, end, room)
        self._alerts.extend(map(InfNanAlert._make, found))
