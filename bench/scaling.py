"""Shows how time and memory grow with a graph's size, a loop's steps and a checkpoint's bytes.

usage: python3 bench/scaling.py [CASE...]

Each figure is one whole `tailrace run` on one thread: reading a graph in text form, planning it and
running it. The checkpoint takes 2.5 GiB of disk for a moment. It fails if a result is wrong, or if
ten times the size takes over thirty times the CPU time or memory.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

TAILRACE = Path(__file__).resolve().parent.parent / "build/bin/tailrace"
INT, BOOL, LIST, TEXT = (f"type: DT_{name}" for name in ("INT32", "BOOL", "VARIANT", "STRING"))
NODES, STEPS, CALLS = (10_000, 100_000), (100_000, 1_000_000), (4_000, 40_000)

# Yields the text of a graph that is fed x = 1, and whose y is then the size that it was given.
Maker = Callable[[int], Iterator[str]]


def node(name: str, op: str, *inputs: str, field: str = "node", **attrs: str) -> str:
    parts = [f'input: "{source}"' for source in inputs]
    parts += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f'{field} {{ name: "{name}" op: "{op}" {" ".join(parts)} }}\n'


def inner(name: str, op: str, *inputs: str, **attrs: str) -> str:
    return node(name, op, *inputs, field="node_def", **attrs)


def constant(name: str, value: int | str, shape: str = "") -> str:
    dtype, field = ("INT32", "int_val") if isinstance(value, int) else ("STRING", "string_val")
    tensor = f"dtype: DT_{dtype} tensor_shape {{ {shape} }} {field}: {json.dumps(value)}"
    return node(name, "Const", dtype=f"type: DT_{dtype}", value=f"tensor {{ {tensor} }}")


def function(name: str, arguments: dict[str, str], body: str, results: dict[str, str]) -> str:
    """Arguments and results map a tensor's name to its type."""
    parts = [f'input_arg {{ name: "{key}" {dtype} }}' for key, dtype in arguments.items()]
    parts += [f'output_arg {{ name: "r{i}" {dtype} }}' for i, dtype in enumerate(results.values())]
    returns = "".join(f'ret {{ key: "r{i}" value: "{key}" }}' for i, key in enumerate(results))
    signature = f'signature {{ name: "{name}" {" ".join(parts)} }}'
    return f"library {{ function {{ {signature} {body} {returns} }} }}\n"


def types(dtypes: Iterable[str]) -> str:
    return f"list {{ {' '.join(dtypes)} }}"


def func(name: str) -> str:
    return f'func {{ name: "{name}" }}'


def chain(size: int) -> Iterator[str]:
    for i in range(2, size + 1):
        yield node(f"n{i}", "AddV2", f"n{i - 1}" if i > 2 else "x", "x")
    yield node("y", "Identity", f"n{size}")


def float_chain(size: int) -> Iterator[str]:
    """The planner has many more rules for floats."""
    yield node("n0", "Cast", "x", DstT="type: DT_FLOAT")
    yield node("n1", "Relu", "n0")
    for i in range(2, size + 1):
        yield node(f"n{i}", "AddV2", f"n{i - 1}", "n0")
    yield node("y", "Cast", f"n{size}", DstT=INT)


def fan_in(size: int) -> Iterator[str]:
    for i in range(size):
        yield node(f"n{i}", "Abs", "x")
    yield f'node {{ name: "y" op: "AddN" attr {{ key: "N" value {{ i: {size} }} }}'
    yield from (f' input: "n{i}"' for i in range(size))
    yield "}\n"


def calls_in_a_row(size: int) -> Iterator[str]:
    yield function("f", {"a": INT, "b": INT}, inner("s", "AddV2", "a", "b"), {"s:z:0": INT})
    for i in range(2, size + 1):
        yield node(f"n{i}", "f", f"n{i - 1}" if i > 2 else "x", "x")
    yield node("y", "Identity", f"n{size}")


def nested_calls(size: int) -> Iterator[str]:
    yield function("f1", {"a": INT}, "", {"a": INT})
    for i in range(2, size + 1):
        body = inner("c", f"f{i - 1}", "a") + inner("s", "AddV2", "c:r0:0", "a")
        yield function(f"f{i}", {"a": INT}, body, {"s:z:0": INT})
    yield node("y", f"f{size}", "x")


def while_loop(size: int) -> Iterator[str]:
    state = {"i": INT, "step": INT, "end": INT}
    yield function("more", state, inner("t", "Less", "i", "end"), {"t:z:0": BOOL})
    after = {"s:z:0": INT, "step": INT, "end": INT}
    yield function("next", state, inner("s", "AddV2", "i", "step"), after)
    yield constant("end", size)
    yield node("y", "While", "x", "x", "end", cond=func("more"), body=func("next"))


def while_with_list(size: int) -> Iterator[str]:
    state = {"i": INT, "step": INT, "end": INT, "items": LIST}
    yield function("more", state, inner("t", "LessEqual", "i", "end"), {"t:z:0": BOOL})
    body = inner("s", "AddV2", "i", "step") + inner("p", "TensorListPushBack", "items", "step")
    after = {"s:z:0": INT, "step": INT, "end": INT, "p:output_handle:0": LIST}
    yield function("next", state, body, after)
    yield constant("end", size) + constant("any", -1) + constant("axis", 0)
    yield node("empty", "EmptyTensorList", "any", "any", element_dtype=INT)
    yield node("loop", "While", "x", "x", "end", "empty", cond=func("more"), body=func("next"))
    yield node("all", "TensorListStack", "loop:3", "any", element_dtype=INT)
    yield node("y", "Sum", "all", "axis")


def tf1_loop(size: int) -> Iterator[str]:
    frame = 's: "loop"'
    yield constant("size", size) + node("start", "Enter", "x", frame_name=frame)
    yield node("step", "Enter", "x", frame_name=frame, is_constant="b: true")
    yield node("end", "Enter", "size", frame_name=frame, is_constant="b: true")
    yield node("i", "Merge", "start", "next", N="i: 2", T=INT) + node("less", "Less", "i", "end")
    yield node("more", "LoopCond", "less") + node("switch", "Switch", "i", "more")
    yield node("sum", "AddV2", "switch:1", "step") + node("next", "NextIteration", "sum")
    yield node("y", "Exit", "switch")


def checkpoint_names() -> str:
    one = "dim { size: 1 }"
    return constant("names", "weights", one) + constant("whole", "", one)


def save_checkpoint(size: int) -> Iterator[str]:
    """Its one tensor has `size` mebibytes."""
    yield checkpoint_names() + node("prefix", "Placeholder", dtype=TEXT)
    yield constant("count", size << 18, "dim { size: 1 }") + constant("size", size)
    yield node("value", "Mul", "size", "x") + node("weights", "Fill", "count", "value")
    yield node("save", "SaveV2", "prefix", "names", "whole", "weights")
    yield node("y", "Identity", "value", "^save")


def restore_checkpoint(size: int) -> Iterator[str]:
    yield checkpoint_names() + node("prefix", "Placeholder", dtype=TEXT) + constant("axis", 0)
    yield node("weights", "RestoreV2", "prefix", "names", "whole", dtypes=types([INT]))
    yield node("y", "Min", "weights", "axis")


CASES: dict[str, tuple[Maker, tuple[int, int]]] = {
    "chain": (chain, NODES),
    "float_chain": (float_chain, NODES),
    "fan_in": (fan_in, NODES),
    "calls_in_a_row": (calls_in_a_row, NODES),
    "nested_calls": (nested_calls, CALLS),
    "while_loop": (while_loop, STEPS),
    "while_with_list": (while_with_list, STEPS),
    "tf1_loop": (tf1_loop, STEPS),
    # The second reads what the first wrote.
    "save_checkpoint": (save_checkpoint, (256, 2560)),
    "restore_checkpoint": (restore_checkpoint, (256, 2560)),
}


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def write_case(make: Maker, size: int, folder: Path) -> list[str]:
    """Gives the arguments that run it. The graph is streamed: a child inherits our peak memory."""
    path = folder / "graph.pbtxt"
    with path.open("w") as file:
        file.write("versions { producer: 2129 }")
        file.write(node("x", "Placeholder", dtype=INT, shape="shape {}"))
        file.writelines(make(size))
    arguments = ["run", str(path), "--input=x=1", "--fetch=y", "--threads=1"]
    if make in (save_checkpoint, restore_checkpoint):
        arguments.append(f'--input=prefix="{folder}/checkpoint{size}"')
    return arguments


def measure(make: Maker, size: int, folder: Path) -> Cost:
    command = [str(TAILRACE), *write_case(make, size, folder), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0 or json.loads(printed)["outputs"]["y"]["values"] != size:
        sys.exit(f"{make.__name__} of size {size} failed, or gave {printed!r}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> None:
    steep = []
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or CASES:
            make, sizes = CASES[name]
            small, large = (measure(make, size, Path(folder)) for size in sizes)
            figures = (
                f"{size:>9,}: {cost.seconds:6.3f} s {cost.mebibytes:5.0f} MiB"
                for size, cost in zip(sizes, (small, large), strict=True)
            )
            print(f"{name:20}", *figures, sep="   ", flush=True)
            if any(after > 30 * before for before, after in zip(small, large, strict=True)):
                steep.append(name)
    if steep:
        sys.exit(f"not linear: {', '.join(steep)}")


if __name__ == "__main__":
    main()
