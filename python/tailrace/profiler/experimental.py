"""Records where the time goes, for `tailrace profile` and XProf."""

import os as _os
import typing as _typing

from tailrace import _core

__all__ = ["Profile", "ProfilerOptions", "Trace", "start", "stop"]


class ProfilerOptions(_typing.NamedTuple):
    """Accepted for TensorFlow's sake. Tailrace always records every op, and no Python calls."""

    host_tracer_level: int = 2
    python_tracer_level: int = 0
    device_tracer_level: int = 1
    delay_ms: int | None = None


def start(logdir: str | _os.PathLike[str], options: ProfilerOptions | None = None) -> None:
    """Records every op that any thread runs, in a new run under the folder `logdir`.

    Raises AlreadyExistsError if a profile is in progress.
    """
    if options is not None and not hasattr(options, "_asdict"):
        raise TypeError(f"options must be a ProfilerOptions, but is {options!r}")
    _core.start_profile(_os.fsencode(logdir) or b".")


def stop(save: bool = True) -> None:
    """Ends the profile, and removes it unless `save`. Raises UnavailableError if there is none."""
    _core.stop_profile(bool(save))


class Profile:
    """Profiles the body of a `with` statement."""

    def __init__(
        self, logdir: str | _os.PathLike[str], options: ProfilerOptions | None = None
    ) -> None:
        self._logdir = logdir
        self._options = options

    def __enter__(self) -> None:
        start(self._logdir, self._options)

    def __exit__(self, *exception: object) -> None:
        stop()


def _encode(value: object) -> bytes:
    return str(int(value) if isinstance(value, bool) else value).encode(errors="backslashreplace")


class Trace:
    """A named span on the timeline, from its making until the end of its `with` statement.

    The keywords are stored with it. One that has a `step_num` is one of the report's steps. It does
    nothing while no profile is in progress.
    """

    def __init__(self, name: str, **kwargs: object) -> None:
        self._name = name
        self._metadata = kwargs
        self._start_ns = _core.begin_trace()

    def __enter__(self) -> _typing.Self:
        return self

    def set_metadata(self, **kwargs: object) -> None:
        """Adds values that were not known at the start."""
        self._metadata.update(kwargs)

    def __exit__(self, *exception: object) -> None:
        if self._start_ns is not None:
            metadata = {_encode(key): _encode(value) for key, value in self._metadata.items()}
            _core.end_trace(_encode(self._name), metadata, self._start_ns)
            self._start_ns = None
