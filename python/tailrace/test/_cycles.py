"""Finds the reference cycles among some objects, and writes each as a path."""

import collections
import gc
import reprlib
import tracemalloc
import types
from collections.abc import Iterator
from typing import Any

_MAX_CYCLES = 50
_MAX_STEPS = 30

# Attributes of built-in types that hold references, and are not slots.
_COMPUTED_ATTRIBUTES: dict[type, tuple[str, ...]] = {
    BaseException: ("__traceback__", "__context__", "__cause__", "args"),
    types.CellType: ("cell_contents",),
    types.FrameType: ("f_back",),
    types.FunctionType: ("__defaults__", "__kwdefaults__"),
    types.TracebackType: ("tb_next",),
}

# For each object's id, the ids it refers to, each with the expression that follows the reference.
_Graph = dict[int, dict[int, str]]


def _show(value: object) -> str:
    try:
        shortener = reprlib.Repr()
        shortener.maxlevel, shortener.maxother, shortener.maxstring = 2, 100, 60
        return shortener.repr(value)
    except BaseException:
        return f"<{type(value).__qualname__} whose repr fails>"


def _named_references(value: Any) -> Iterator[tuple[str, object]]:
    """Goes through built-in types' own methods, so that it runs none of the object's code."""
    kind = type(value)
    if issubclass(kind, dict):
        for key, item in dict.items(value):
            yield f"[{_show(key)}]", item
            yield ".<a key>", key
    for sequence in (list, tuple, collections.deque):
        if issubclass(kind, sequence):
            yield from ((f"[{i}]", item) for i, item in enumerate(sequence.__iter__(value)))
    if kind is types.FrameType:
        yield from ((f".f_locals[{name!r}]", item) for name, item in value.f_locals.items())
    for base in kind.__mro__:
        for name, member in vars(base).items():
            is_dict = name == "__dict__" and type(member) is types.GetSetDescriptorType
            is_slot = type(member) is types.MemberDescriptorType
            if not (is_dict or is_slot or name in _COMPUTED_ATTRIBUTES.get(base, ())):
                continue
            try:
                item = member.__get__(value)
            except (AttributeError, TypeError, ValueError):
                continue
            if name == "__dict__":
                yield from ((f".{key}", attribute) for key, attribute in item.items())
            yield f".{name}", item


def _graph(objects: dict[int, object]) -> _Graph:
    graph: _Graph = {}
    for key, value in objects.items():
        edges = graph[key] = {}
        for step, target in _named_references(value):
            if id(target) in objects:
                edges.setdefault(id(target), step)
        for target in gc.get_referents(value):
            if id(target) in objects:
                edges.setdefault(id(target), f".<a {type(target).__name__} it holds>")
    return graph


def _components(graph: _Graph) -> Iterator[set[int]]:
    """The strongly connected components, by Kosaraju's method without recursion."""
    finished: list[int] = []
    seen: set[int] = set()
    stack = [(0, iter(graph))]
    while stack:
        child = next((child for child in stack[-1][1] if child not in seen), None)
        if child is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(child)
            stack.append((child, iter(graph[child])))
    holders = collections.defaultdict(list)
    for key, edges in graph.items():
        for target in edges:
            holders[target].append(key)
    for root in reversed(finished):
        component, pending = set(), [root]
        while pending:
            if (key := pending.pop()) in seen:
                seen.remove(key)
                component.add(key)
                pending += holders[key]
        if len(component) > 1 or (component and root in graph[root]):
            yield component


def _shortest_cycle(graph: _Graph, component: set[int], start: int) -> list[int]:
    previous: dict[int, int] = {}
    pending = collections.deque([start])
    while start not in previous:
        key = pending.popleft()
        for target in graph[key]:
            if target in component and target not in previous:
                previous[target] = key
                pending.append(target)
    cycle = [previous[start]]
    while cycle[-1] != start:
        cycle.append(previous[cycle[-1]])
    return cycle[::-1]


def _describe(objects: dict[int, object], graph: _Graph, cycle: list[int]) -> str:
    steps = [graph[a][b] for a, b in zip(cycle, [*cycle[1:], cycle[0]], strict=True)]
    rest = f"... and {len(steps) - _MAX_STEPS} more steps" if len(steps) > _MAX_STEPS else ""
    lines = [f"x{''.join(steps[:_MAX_STEPS])}{rest} is x, where"]
    for i, key in enumerate(cycle[:_MAX_STEPS]):
        value = objects[key]
        origin = tracemalloc.get_object_traceback(value)
        made = f", made at {origin[-1]}" if origin else ""
        lines.append(f"  x{''.join(steps[:i])}: {type(value).__qualname__} {_show(value)}{made}")
    return "\n".join(lines)


def find_cycles(garbage: list[object]) -> list[list[object]]:
    """The groups of objects in which each refers, in the end, to every other."""
    objects = {id(value): value for value in garbage}
    return [[objects[key] for key in component] for component in _components(_graph(objects))]


def describe_cycles(garbage: list[object]) -> str:
    objects = {id(value): value for value in garbage}
    graph = _graph(objects)
    age = {key: i for i, key in enumerate(objects)}
    components = list(_components(graph))
    parts = [f"the call left {len(components)} reference cycle(s) holding {len(objects)} object(s)"]
    for component in components[:_MAX_CYCLES]:
        # An instance of the user's class tells more than the dict or cell that it goes through.
        start = min(component, key=lambda k: (type(objects[k]).__module__ == "builtins", age[k]))
        parts.append(_describe(objects, graph, _shortest_cycle(graph, component, start)))
    if len(components) > _MAX_CYCLES:
        parts.append(f"and {len(components) - _MAX_CYCLES} more")
    if not tracemalloc.is_tracing():
        parts.append("Run Python with -X tracemalloc to see where the objects were made.")
    return "\n\n".join(parts)
