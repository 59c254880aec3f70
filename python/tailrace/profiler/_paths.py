"""A replacement for torch_npu's ProfilerPathManager, on the command line's own discovery."""

import errno
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from tailrace import _core, errors

_Path = str | os.PathLike[str]
_Found = TypeVar("_Found")
_Level = tuple[str, list[str], list[str]]

FRAMEWORK_DIR: str = _core.ASCEND_FRAMEWORK_DIR

_ERRNOS: dict[type[errors.OpError], int] = {
    errors.NotFoundError: errno.ENOENT,
    errors.PermissionDeniedError: errno.EACCES,
    errors.FailedPreconditionError: errno.ENOTDIR,
}


def _search(find: Callable[..., _Found], folder: _Path, *args: object) -> _Found:
    """Raises what os.listdir would."""
    encoded = os.fsencode(folder)
    if b"\0" in encoded:
        raise ValueError("embedded null byte")
    try:
        return find(encoded, *args)
    except errors.OpError as error:
        raise OSError(_ERRNOS.get(type(error), errno.EIO), error.message, folder) from None


def _one(find: Callable[[bytes], bytes], folder: _Path) -> str:
    return os.fsdecode(_search(find, folder))


def _all(find: Callable[..., list[bytes]], folder: _Path, *args: object) -> list[str]:
    return [os.fsdecode(path) for path in _search(find, folder, *args)]


def _walk(
    path: str,
    depth_left: int,
    above: frozenset[str],
    /,
    topdown: bool = True,
    onerror: Callable[[OSError], object] | None = None,
    followlinks: bool = False,
) -> Iterator[_Level]:
    real_path = os.path.realpath(path)
    if depth_left < 0 or real_path in above:
        return
    level = next(os.walk(path, onerror=onerror), None)
    if level is None:
        return
    if topdown:
        yield level
    for name in level[1]:
        child = os.path.join(path, name)
        if followlinks or not os.path.islink(child):
            yield from _walk(
                child, depth_left - 1, above | {real_path}, topdown, onerror, followlinks
            )
    if not topdown:
        yield level


class ProfilerPathManager:
    """Finds the parts of an Ascend profiler's folder.

    Paths are joined onto the argument as it was given, and lists are unsorted. What is absent gives
    "" or []. So does an empty argument, which never stands for the working directory.
    """

    @classmethod
    def get_fwk_path(cls, profiler_path: _Path) -> str:
        return _one(_core.ascend_framework_path, profiler_path)

    @classmethod
    def get_cann_path(cls, profiler_path: _Path) -> str:
        """The first PROF_* folder."""
        return _one(_core.ascend_cann_path, profiler_path)

    @classmethod
    def get_plt_dir_path(cls, profiler_path: _Path) -> str:
        """The first PLATFORM_* folder."""
        return _one(_core.ascend_platform_path, profiler_path)

    @classmethod
    def get_info_file_path(cls, profiler_path: _Path) -> str:
        """profiler_info.json, or profiler_info_<rank>.json."""
        return _one(_core.ascend_profiler_info_path, profiler_path)

    @classmethod
    def get_info_path(cls, profiler_path: _Path) -> str:
        """PROF_*/host/info.json."""
        return _one(_core.ascend_host_info_path, profiler_path)

    @classmethod
    def get_host_start_log_path(cls, profiler_path: _Path) -> str:
        return _one(_core.ascend_host_start_log_path, profiler_path)

    @classmethod
    def get_host_path(cls, cann_path: _Path) -> str:
        return _one(_core.ascend_host_path, cann_path)

    @classmethod
    def get_device_path(cls, cann_path: _Path) -> list[str]:
        return _all(_core.ascend_device_paths, cann_path)

    @classmethod
    def get_device_id(cls, cann_path: _Path) -> list[int]:
        """Empty if any device_* folder's name is malformed."""
        return _search(_core.ascend_device_ids, cann_path or "")

    @classmethod
    def get_start_info_path(cls, cann_path: _Path) -> str:
        """The host's start_info, or else the first device's."""
        return _one(_core.ascend_start_info_path, cann_path)

    @classmethod
    def get_profiler_path_list(cls, input_path: _Path) -> list[str]:
        """The folder if it holds FRAMEWORK or PROF_*, or else its children that do."""
        return _all(_core.ascend_raw_rank_folders, input_path)

    @classmethod
    def get_output_all_file_list_by_type(
        cls, profiler_path: _Path, mindstudio_profiler_output: str
    ) -> list[str]:
        name = os.fsencode(mindstudio_profiler_output)
        return _all(_core.ascend_entries_of_subfolder, profiler_path, name)

    @classmethod
    def get_analyze_all_file(cls, profiler_path: _Path, analyze: str) -> list[str]:
        return _all(_core.ascend_entries_of_subfolder, profiler_path, os.fsencode(analyze))

    @classmethod
    def get_database_all_file(cls, profiler_path: _Path) -> list[str]:
        """Every entry, whether or not it is a database."""
        return _all(_core.ascend_entries, profiler_path)

    @classmethod
    def get_realpath(cls, path: _Path) -> str:
        """Expands ~ and resolves the path, which must not itself be a symbolic link."""
        if not path:
            raise RuntimeError("the path is empty")
        expanded = os.path.expanduser(path)
        if os.path.islink(expanded):
            raise RuntimeError(f"the path is a symbolic link: {expanded}")
        return os.path.realpath(expanded)

    @classmethod
    def get_all_subdir(cls, path: _Path, max_depth: int = 4, cur_depth: int = 0) -> list[str]:
        """Folders down to max_depth + 1 levels, parents first. A cycle's link is not entered."""
        return _all(_core.ascend_all_subfolders, path, max_depth + 1 - cur_depth)

    @classmethod
    def path_is_other_writable(cls, path: _Path) -> bool:
        """The group counts too."""
        return os.stat(path).st_mode & 0o022 != 0

    @classmethod
    def check_path_permission(cls, path: _Path) -> bool:
        """Whether root or the current user owns it."""
        return os.stat(path).st_uid in (0, os.getuid())

    @classmethod
    def walk_with_depth(
        cls, path: object, max_depth: int = 10, *args: Any, **kwargs: Any
    ) -> Iterator[_Level]:
        """os.walk, with the root at depth 0. It gives nothing unless the path is a str."""
        if isinstance(path, str):
            yield from _walk(path, max_depth, frozenset(), *args, **kwargs)
