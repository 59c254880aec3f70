"""Scopes and control flow, which in eager execution come down to Python's own."""

import builtins
import contextlib
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

from tailrace import _ops
from tailrace._tensor import Name, Operand, TensorLike

__all__ = ["cond", "device", "executing_eagerly", "name_scope", "print", "while_loop"]


def executing_eagerly() -> bool:
    return True


def device(device_name: str | None) -> contextlib.nullcontext[None]:
    """Checks the name. Ops run on the CPU whatever it is, as under TensorFlow's soft placement."""
    part = r"job:\w+|(replica|task):\d+|(device:)?[A-Za-z_]+(:(\d+|\*))?"
    if not all(re.fullmatch(part, text) for text in (device_name or "").split("/") if text):
        raise ValueError(f"{device_name!r} is not a device name, such as '/CPU:0'")
    return contextlib.nullcontext()


def name_scope(name: str) -> contextlib.nullcontext[str]:
    return contextlib.nullcontext(f"{name}/" if name else "")


def cond(
    pred: TensorLike, true_fn: Callable[[], Any], false_fn: Callable[[], Any], name: Name = None
) -> Any:
    return true_fn() if pred else false_fn()


def while_loop(
    cond: Callable[..., TensorLike],
    body: Callable[..., Any],
    loop_vars: Sequence[Any],
    shape_invariants: object = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: TensorLike = None,
    name: Name = None,
) -> Any:
    values, iterations = loop_vars, 0
    while (maximum_iterations is None or iterations < maximum_iterations) and cond(*values):
        result = body(*values)
        values = result if isinstance(result, list | tuple) else [result]
        iterations += 1
    return tuple(values) if type(loop_vars) is tuple else list(values)


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: Name = None,
) -> None:
    """Prints tensors' elements, and other values as they are, by default to stderr."""
    texts = [
        _ops.StringFormat([value], "{}", "{}", summarize).numpy().decode(errors="backslashreplace")
        if isinstance(value, Operand)
        else value
        for value in inputs
    ]
    builtins.print(*texts, sep=sep, end=end, file=output_stream or sys.stderr)
