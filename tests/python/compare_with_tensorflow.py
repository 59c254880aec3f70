"""Compares the everyday functions' results and parameters with TensorFlow's, in one process.

With --record, keeps TensorFlow's results for test_expressions.py.
"""

import gzip
import inspect
import json
import sys

import expressions
import tensorflow

import tailrace

NAMESPACES = [
    "bitwise",
    "debugging",
    "image",
    "io",
    "linalg",
    "math",
    "nn",
    "random",
    "signal",
    "strings",
]
# These show only *args and **kwargs, or make required arguments look optional.
UNLIKE = {"cond", "einsum", "meshgrid", "print"}


def parameters(function):
    return [
        (name, getattr(parameter.default, "name", parameter.default))
        for name, parameter in inspect.signature(function).parameters.items()
    ]


def parameter_differences():
    pairs = [(tailrace, tensorflow)]
    pairs += [(getattr(tailrace, name), getattr(tensorflow, name)) for name in NAMESPACES]
    for ours, theirs in pairs:
        for name in getattr(ours, "__all__", vars(ours)):
            function = getattr(ours, name)
            if name.startswith("_") or name in UNLIKE or not inspect.isfunction(function):
                continue
            if not hasattr(theirs, name):
                yield f"{ours.__name__}.{name} is not in TensorFlow"
            elif parameters(function) != (wanted := parameters(getattr(theirs, name))):
                yield f"{ours.__name__}.{name} should take {wanted}"


def main():
    results = {text: expressions.evaluate(tensorflow, text) for text in expressions.EXPRESSIONS}
    if "--record" in sys.argv:
        expressions.RECORDED.write_bytes(gzip.compress(json.dumps(results).encode(), mtime=0))
    problems = list(parameter_differences())
    for text, theirs in results.items():
        if difference := expressions.first_difference(expressions.evaluate(tailrace, text), theirs):
            problems.append(f"{text}\n    {difference}")
    print(*problems, f"{len(results)} lines compared, {len(problems)} differences", sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
