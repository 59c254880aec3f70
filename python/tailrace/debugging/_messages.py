"""Read-only views of a dump's messages, with the attributes of protobuf's classes."""

from typing import Any

from tailrace import _core

# By message, each field's name, number and type. A "*" marks a repeated field.
_SCHEMAS = {
    "DebugEvent": """wall_time 1 double, step 2 int, debug_metadata 3 DebugMetadata,
        source_file 4 SourceFile, stack_frame_with_id 6 StackFrameWithId,
        graph_op_creation 7 GraphOpCreation, debugged_graph 8 DebuggedGraph, execution 9 Execution,
        graph_execution_trace 10 GraphExecutionTrace, debugged_device 12 DebuggedDevice""",
    "DebugMetadata": "tensorflow_version 1 str, file_version 2 str, tfdbg_run_id 3 str",
    "SourceFile": "file_path 1 str, host_name 2 str, lines 3 *str",
    "StackFrameWithId": "id 1 str, file_line_col 2 FileLineCol",
    "FileLineCol": "file_index 1 int, line 2 int, col 3 int, func 4 str, code 5 str",
    "CodeLocation": "host_name 1 str, stack_frame_ids 2 *str",
    "GraphOpCreation": """op_type 1 str, op_name 2 str, graph_name 3 str, graph_id 4 str,
        device_name 5 str, input_names 6 *str, num_outputs 7 int, code_location 8 CodeLocation,
        output_tensor_ids 9 *int""",
    "DebuggedGraph": """graph_id 1 str, graph_name 2 str, instrumented_ops 3 *str,
        original_graph_def 4 bytes, instrumented_graph_def 5 bytes, outer_context_id 6 str""",
    "DebuggedDevice": "device_name 1 str, device_id 2 int",
    "Execution": """op_type 1 str, num_outputs 2 int, graph_id 3 str, input_tensor_ids 4 *int,
        output_tensor_ids 5 *int, tensor_debug_mode 6 int, tensor_protos 7 *TensorProto,
        code_location 8 CodeLocation, output_tensor_device_ids 9 *int""",
    "GraphExecutionTrace": """tfdbg_context_id 1 str, op_name 2 str, output_slot 3 int,
        tensor_debug_mode 4 int, tensor_proto 5 TensorProto, device_name 6 str""",
    "TensorProto": "dtype 1 int, tensor_shape 2 TensorShapeProto, tensor_content 4 bytes",
    "TensorShapeProto": "dim 2 *Dim, unknown_rank 3 int",
    "Dim": "size 1 int, name 2 str",
}
_FIELDS = {
    message: {name: (int(number), kind) for name, number, kind in map(str.split, text.split(","))}
    for message, text in _SCHEMAS.items()
}
_DEFAULTS = {"double": 0.0, "int": 0}


def _convert(kind: str, value: Any) -> Any:
    if kind == "str":
        return value.decode(errors="backslashreplace")
    return Message(kind, value) if kind in _FIELDS else value


class Message:
    """A message that is decoded when a field is first asked for."""

    __slots__ = ("_bytes", "_fields", "_type")

    def __init__(self, type_name: str, serialized: bytes) -> None:
        self._type = type_name
        self._bytes = serialized
        self._fields: list[tuple[int, Any]] | None = None

    def _values(self, name: str) -> list[Any]:
        if self._fields is None:
            self._fields = _core.split_message(self._bytes, int(self._type == "DebugEvent"))
        wanted = _FIELDS[self._type][name][0]
        return [value for number, value in self._fields if number == wanted]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in _FIELDS[self._type]:
            raise AttributeError(name)
        kind, values = _FIELDS[self._type][name][1], self._values(name)
        if kind == "*int":
            return [n for v in values for n in ([v] if type(v) is int else _core.split_packed(v))]
        if kind.startswith("*"):
            return [_convert(kind[1:], value) for value in values]
        return _convert(kind, values[-1] if values else _DEFAULTS.get(kind, b""))

    def HasField(self, name: str) -> bool:
        return bool(self._values(name))

    def WhichOneof(self, group: str) -> str | None:
        if (self._type, group) != ("DebugEvent", "what"):
            raise ValueError(f"{self._type} has no oneof {group!r}")
        payloads = (name for name, (_, kind) in _FIELDS[self._type].items() if kind in _FIELDS)
        return next(filter(self.HasField, payloads), None)

    def ByteSize(self) -> int:
        return len(self._bytes)

    def SerializeToString(self) -> bytes:
        return self._bytes

    def numpy(self) -> Any:
        """A TensorProto's value, or None if it has none."""
        tensor = _core.decode_dumped_tensor(self._bytes)
        return None if tensor is None else tensor._array().copy()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Message):
            return NotImplemented
        return (self._type, self._bytes) == (other._type, other._bytes)

    def __repr__(self) -> str:
        names = filter(self.HasField, _FIELDS[self._type])
        return f"{self._type}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"
