"""Writes tfdbg v2 dumps by hand, for the cases that no real program makes."""

import struct
from pathlib import Path

import numpy as np

SUFFIXES = "metadata source_files stack_frames graphs execution graph_execution_traces".split()  # noqa: SIM905
FULL_TENSOR = 7


def _remainder(byte):
    for _ in range(8):
        byte = byte >> 1 ^ 0x82F63B78 * (byte & 1)
    return byte


_REMAINDERS = [_remainder(byte) for byte in range(256)]


def _checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ _REMAINDERS[(crc ^ byte) & 0xFF]
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def record(data):
    length = struct.pack("<Q", len(data))
    return length + _checksum(length) + data + _checksum(data)


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def message(fields):
    """Encodes {number: value}. A list is a repeated field, and a dict is a message."""
    data = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, float):
                data += _varint(number << 3 | 1) + struct.pack("<d", value)
            elif isinstance(value, int):
                data += _varint(number << 3) + _varint(value)
            else:
                value = message(value) if isinstance(value, dict) else value
                value = value.encode() if isinstance(value, str) else value
                data += _varint(number << 3 | 2) + _varint(len(value)) + value
    return data


def _tensor(values):
    array = np.float32(values)
    return {1: 1, 2: {2: [{1: size} for size in array.shape]}, 4: array.tobytes()}


class Dump:
    """A FULL_TENSOR run with one graph and one source file."""

    def __init__(self, root, run_id="run", name="f", path="/app/model.py", lines=("a", "b", "c")):
        self.root = Path(root)
        self.root.mkdir(exist_ok=True)
        self._number = len(list(self.root.glob("*.metadata")))
        self._time = 1000.0 * (self._number + 1)
        self._ops = set()
        for suffix in SUFFIXES:
            self.path(suffix).touch()
        self._add("metadata", 3, {1: "2.19.1", 2: "debug.Event:1", 3: run_id})
        self._add("source_files", 4, {1: path, 2: "host", 3: list(lines)})
        for line in range(1, len(lines) + 1):
            self._add("stack_frames", 6, {1: str(line), 2: {2: line, 4: name}})
        self._add("graphs", 8, {1: "graph", 2: name})

    def path(self, suffix):
        return self.root / f"tfdbg_events.{self._number}.host.{suffix}"

    def trace(self, op_type, name, values, inputs=(), line=1):
        if name not in self._ops:
            self._ops.add(name)
            names = [f"{source}:0" for source in inputs]
            op = {1: op_type, 2: name, 4: "graph", 6: names, 7: 1, 8: {1: "host", 2: str(line)}}
            self._add("graphs", 7, op | {9: len(self._ops)})
        trace = {1: "graph", 2: name, 4: FULL_TENSOR, 5: _tensor(values)}
        self._add("graph_execution_traces", 10, trace)

    def execute(self, op_type, output_id, values, input_ids=(), line=1):
        execution = {1: op_type, 2: 1, 4: list(input_ids), 5: output_id, 6: FULL_TENSOR}
        self._add("execution", 9, execution | {7: _tensor(values), 8: {1: "host", 2: str(line)}})

    def _add(self, suffix, field, payload):
        self._time += 0.001
        with self.path(suffix).open("ab") as file:
            file.write(record(message({1: self._time, field: payload})))
