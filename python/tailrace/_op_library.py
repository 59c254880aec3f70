"""load_op_library."""

import keyword
import os
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any

from tailrace import _core, _ops

_modules: dict[bytes, ModuleType] = {}


def _snake_case(op_name: str) -> str:
    """TensorFlow's rule: a word starts at a capital that follows or precedes a small letter."""
    parts = [
        re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^_])(?=[A-Z][a-z])", "_", part)
        for part in op_name.split(">")
    ]
    name = "_".join(parts).lower()
    return f"_{name}" if keyword.iskeyword(name) else name


def _section(title: str, entries: dict[str, str]) -> str:
    lines = [f"  {name}: {text}." for name, text in entries.items()]
    return "\n".join([f"\n\n{title}:", *lines]) if lines else ""


def _make_function(
    op_name: str, doc: str, inputs: dict[str, str], attrs: dict[str, str], outputs: dict[str, str]
) -> Callable[..., Any]:
    op = _ops.find(op_name)
    names, required = _core.op_parameters(op)
    # The last is `name`, which eager execution has no use for.
    names = [
        f"{name}_" if keyword.iskeyword(name) or name == "name" else name for name in names[:-1]
    ]
    parameters = [*names[:required], *(f"{name}=None" for name in names[required:]), "name=None"]
    # Written out, it has a signature and is quicker than one that takes *args. The runtime has
    # checked that the names are identifiers.
    scope: dict[str, Any] = {"_op": op, "__name__": "tailrace"}
    python_name = _snake_case(op_name)
    source = f"def {python_name}({', '.join(parameters)}): return _op({', '.join(names)})"
    exec(compile(source, __file__, "exec"), scope)

    function: Callable[..., Any] = scope[python_name]
    given = {name: text for name, text in attrs.items() if {name, f"{name}_"} & set(names)}
    inferred = {name: text for name, text in attrs.items() if name not in given}
    function.__doc__ = (
        (doc or f"Runs the op {op_name}.")
        + _section("Args", inputs | given)
        + _section("Inferred from the inputs", inferred)
        + _section("Returns", outputs)
    )
    return function


def load_op_library(library_filename: str | os.PathLike[str]) -> ModuleType:
    """Loads a library of custom ops, and returns a module with a snake_case function for each.

    Every path to the same file gives the same module. Load a library before the models that use it.
    """
    path, ops = _core.load_op_library(os.fsencode(library_filename))
    if path in _modules:
        return _modules[path]
    file = os.fsdecode(path)
    module = ModuleType(os.path.basename(file).partition(".")[0], f"The ops of {file}.")
    module.__file__ = file
    for op in ops:
        function = _make_function(*op)
        setattr(module, function.__name__, function)
    return _modules.setdefault(path, module)
