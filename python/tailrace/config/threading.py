"""Thread counts. 0 means TAILRACE_NUM_THREADS, or else the usable cores."""

import operator

from tailrace import _core

_counts = {"intra": 0, "inter": 0}


def _checked(num_threads: int) -> int:
    count = operator.index(num_threads)
    if not 0 <= count < 2**31:
        raise ValueError(f"{count} is not a number of threads")
    return count


def get_intra_op_parallelism_threads() -> int:
    return _counts["intra"]


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Sets how many threads one op may use. It may be called at any time."""
    _counts["intra"] = _checked(num_threads)
    _core.set_thread_count(_counts["intra"])


def get_inter_op_parallelism_threads() -> int:
    return _counts["inter"]


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Only remembers the number: a run's ops go one after another, on the caller's thread."""
    _counts["inter"] = _checked(num_threads)
