"""What DebugDataReader and InfNanMonitor return."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple


@dataclass(slots=True)
class BaseDigest:
    wall_time: float
    # Where the record is: an offset, or for a trace, a set of files and an offset.
    locator: Any

    def to_json(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "locator"}


@dataclass(slots=True)
class ExecutionDigest(BaseDigest):
    op_type: str
    output_tensor_device_ids: tuple[int, ...] | None


@dataclass(slots=True)
class Execution(ExecutionDigest):
    """An eager op, or a call of a function."""

    host_name: str
    stack_frame_ids: tuple[str, ...]
    tensor_debug_mode: int
    graph_id: str
    input_tensor_ids: tuple[int, ...] | None
    output_tensor_ids: tuple[int, ...] | None
    debug_tensor_values: tuple[list[float] | None, ...] | None

    @property
    def num_outputs(self) -> int:
        return len(self.output_tensor_ids or ())


@dataclass(slots=True)
class GraphExecutionTraceDigest(BaseDigest):
    op_type: str
    op_name: str
    output_slot: int
    graph_id: str


@dataclass(slots=True)
class GraphExecutionTrace(GraphExecutionTraceDigest):
    """A tensor that was computed inside a graph."""

    # Outermost first.
    graph_ids: tuple[str, ...]
    tensor_debug_mode: int
    debug_tensor_value: tuple[float, ...] | None
    device_name: str | None


@dataclass(slots=True)
class GraphOpCreationDigest(BaseDigest):
    graph_id: str
    op_type: str
    op_name: str
    output_tensor_ids: tuple[int, ...] | None
    host_name: str
    stack_frame_ids: tuple[str, ...]
    input_names: tuple[str, ...] | None
    device_name: str | None

    @property
    def num_outputs(self) -> int:
        return len(self.output_tensor_ids or ())


@dataclass(slots=True)
class DebuggedGraph:
    name: str | None
    graph_id: str
    outer_graph_id: str | None = None
    inner_graph_ids: list[str] = field(default_factory=list)
    _ops: dict[str, GraphOpCreationDigest] = field(default_factory=dict, repr=False)
    _consumers: dict[str, list[tuple[int, str, int]]] = field(default_factory=dict, repr=False)

    def get_op_creation_digest(self, op_name: str) -> GraphOpCreationDigest:
        return self._ops[op_name]

    def get_tensor_id(self, op_name: str, output_slot: int) -> int:
        return (self._ops[op_name].output_tensor_ids or ())[output_slot]

    def get_op_consumers(self, src_op_name: str) -> list[tuple[int, str, int]]:
        """Each use of the op: its output's slot, the user's name, and the user's input slot."""
        return self._consumers.get(src_op_name, [])

    def to_json(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.repr}

    def _add(self, op: GraphOpCreationDigest) -> None:
        self._ops[op.op_name] = op
        for position, tensor in enumerate(op.input_names or ()):
            source, _, slot = tensor.rpartition(":")
            if slot.isdecimal():
                self._consumers.setdefault(source, []).append((int(slot), op.op_name, position))


class InfNanAlert(NamedTuple):
    wall_time: float
    op_type: str
    output_slot: int
    # CURT_HEALTH knows none of these four.
    size: int | None
    num_neg_inf: int | None
    num_pos_inf: int | None
    num_nan: int | None
    execution_index: int | None
    graph_execution_trace_index: int | None
