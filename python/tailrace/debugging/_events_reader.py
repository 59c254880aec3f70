"""Reads a dump's records as they were written."""

import os
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from tailrace import _core, errors
from tailrace.debugging._messages import Message

DumpRoot = str | bytes | os.PathLike[str]
_TRACES = "graph_execution_traces"


class DebugEventWithOffset(NamedTuple):
    debug_event: Message
    offset: int


class _RunFiles(NamedTuple):
    folder: bytes
    prefixes: tuple[bytes, ...]
    metadata_damage: str
    run_id: str
    tensorflow_version: str
    file_version: str
    starting_wall_time: float


def _find_runs(dump_root: DumpRoot) -> list[_RunFiles]:
    if not os.path.isdir(dump_root):
        raise ValueError(f"dump_root is not a directory: {os.fsdecode(dump_root)}")
    root = os.path.abspath(os.fsencode(dump_root))
    return [_RunFiles(*run) for run in _core.list_dump_runs(root)]


def _choose_run(dump_root: DumpRoot, run_id: str | None) -> _RunFiles:
    runs, name = _find_runs(dump_root), os.fsdecode(dump_root)
    if not runs:
        raise ValueError(f"Cannot find any tfdbg metadata file in directory: {name}")
    ids = [run.run_id for run in runs]
    if run_id is not None:
        runs = [run for run in runs if run.run_id == run_id]
    runs = [run for run in runs if os.path.samefile(run.folder, dump_root)] or runs
    for run in runs:
        if run.metadata_damage:
            raise errors.DataLossError(None, None, f"tfdbg metadata: {run.metadata_damage}")
    if len(runs) != 1:
        found = f"multiple ({len(runs)}) tfdbg2 runs" if runs else f"no run {run_id!r}"
        raise ValueError(f"Found {found} in directory {name}. Pass one of {ids} as tfdbg_run_id.")
    return runs[0]


class DebugEventsReader:
    """Reads a tfdbg v2 dump. Each iterator resumes where the last of its kind stopped.

    `tfdbg_run_id` chooses among several runs in one folder.
    """

    def __init__(self, dump_root: DumpRoot, tfdbg_run_id: str | None = None) -> None:
        self._run = _choose_run(dump_root, tfdbg_run_id)
        self._files: dict[tuple[str, int], _core.RecordFile] = {}
        self._warned: set[bytes] = set()

    @staticmethod
    def list_runs(dump_root: DumpRoot) -> list[str]:
        """The ids of the runs in a folder and those directly inside it, earliest first."""
        return [run.run_id for run in _find_runs(dump_root)]

    def starting_wall_time(self) -> float:
        return self._run.starting_wall_time

    def tfdbg_run_id(self) -> str:
        return self._run.run_id

    def tensorflow_version(self) -> str:
        return self._run.tensorflow_version

    def tfdbg_file_version(self) -> str:
        return self._run.file_version

    def source_files_iterator(self) -> Iterator[DebugEventWithOffset]:
        return self._iterate("source_files")

    def stack_frames_iterator(self) -> Iterator[DebugEventWithOffset]:
        return self._iterate("stack_frames")

    def graphs_iterator(self) -> Iterator[DebugEventWithOffset]:
        return self._iterate("graphs")

    def execution_iterator(self) -> Iterator[DebugEventWithOffset]:
        return self._iterate("execution")

    def graph_execution_traces_iterators(self) -> list[Iterator[DebugEventWithOffset]]:
        return [self._iterate(_TRACES, i) for i in range(len(self._run.prefixes))]

    def read_source_files_event(self, offset: int) -> Message:
        return Message("DebugEvent", self._file("source_files").at(offset))

    def read_graphs_event(self, offset: int) -> Message:
        return Message("DebugEvent", self._file("graphs").at(offset))

    def read_execution_event(self, offset: int) -> Message:
        return Message("DebugEvent", self._file("execution").at(offset))

    def read_graph_execution_traces_event(self, locator: tuple[int, int]) -> Message:
        return Message("DebugEvent", self._file(_TRACES, locator[0]).at(locator[1]))

    def damage(self) -> list[str]:
        """Why iterators last stopped before their files' ends."""
        return [found[2] for file in self._files.values() if (found := file.damage())]

    def close(self) -> None:
        self._files.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _file(self, suffix: str, file_set: int = 0) -> _core.RecordFile:
        if (suffix, file_set) not in self._files:
            path = self._run.prefixes[file_set] + b"." + suffix.encode()
            self._files[suffix, file_set] = _core.RecordFile(path)
        return self._files[suffix, file_set]

    def _iterate(self, suffix: str, file_set: int = 0) -> Iterator[DebugEventWithOffset]:
        file = self._file(suffix, file_set)
        file.refresh()
        while record := file.next():
            yield DebugEventWithOffset(Message("DebugEvent", record[0]), record[1])
        if damage := file.damage():
            self._report([damage])

    def _report(self, damage: Iterable[tuple[bytes, bool, str]]) -> None:
        for path, is_missing, message in damage:
            if is_missing:
                raise errors.NotFoundError(None, None, message)
            if path not in self._warned:
                self._warned.add(path)
                warnings.warn(message, RuntimeWarning, stacklevel=3)
