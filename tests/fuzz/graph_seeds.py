"""Graphs to start from: the recorded scenarios, and layers that the planner rewrites."""

import math

import recording
from messages import values

import text_graphs
from dump_files import message
from text_graphs import node

DTYPES = {
    "float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int16": 5, "int8": 6, "string": 7,
    "complex64": 8, "int64": 9, "bool": 10, "bfloat16": 14, "uint16": 17, "complex128": 18,
    "float16": 19, "uint32": 22, "uint64": 23,
}  # fmt: skip
LARGEST_SEED = 6000
RUNS_FROM_EACH_SCENARIO = 4


def shape(dims):
    return {2: [{1: size} for size in dims]}


def tensor(array):
    return {1: DTYPES[array.dtype.name], 2: shape(array.shape), 4: array.tobytes()}


TENSORS = [
    {1: 7, 2: shape([3]), 8: ["a", "b"]},
    {1: 7, 2: shape([2]), 4: b"\1\2abc"},
    {1: 10, 2: shape([2]), 4: b"\1\0"},
    {1: 18, 2: shape([2]), 12: [1.0, 2.0]},
    {1: 19, 2: shape([2, 2]), 13: [1, 2]},
]


def fed_node(placeholder, value):
    proto = {1: DTYPES[value["dtype"]], 2: shape(value["shape"])}
    if value["dtype"] == "string":
        proto[8] = [recording.to_bytes(item) for item in value["items"]]
    else:
        proto[4] = recording.to_bytes(value["data"])
    return placeholder + message({5: {1: "_fed", 2: {8: proto}}})


def node_name(text):
    return text.lstrip("^").split(":")[0]


def graph_of_runs(graph, runs):
    """What the runs reach, with their feeds inside it."""
    nodes = {values(proto, 1)[0].decode(): proto for proto in values(graph, 1)}
    feeds = {node_name(name): value for run in runs for name, value in run["feeds"].items()}
    wanted = [node_name(name) for run in runs for name in run["fetches"] + run["targets"]]
    kept = set()
    while wanted:
        if (name := wanted.pop()) not in kept:
            kept.add(name)
            wanted += [node_name(source.decode()) for source in values(nodes[name], 3)]
    protos = [
        fed_node(proto, feeds[name]) if name in feeds else proto
        for name, proto in nodes.items()
        if name in kept
    ]
    functions = [proto for library in values(graph, 2) for proto in values(library, 1)]
    called = []
    while more := [
        f
        for f in functions
        if values(values(f, 1)[0], 1)[0] in b"".join(protos + called) and f not in called
    ]:
        called += more
    return message({1: protos, 2: {1: called}, 4: values(graph, 4)})


def recorded():
    for family in recording.families():
        for scenario in recording.load(family).values():
            graph, runs = recording.to_bytes(scenario["graph"]), scenario["runs"]
            for i in range(0, len(runs), math.ceil(len(runs) / RUNS_FROM_EACH_SCENARIO)):
                # Earlier runs may have made the state that this one uses.
                setup = [run for run in runs[:i] if run["targets"]][:2]
                if len(seed := graph_of_runs(graph, [*setup, runs[i]])) <= LARGEST_SEED:
                    yield seed


def floats(name, dims, op="Const", attr="value"):
    dims = text_graphs.shape_text(dims)
    value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims} }} float_val: [1, 0, 0.5] }}"
    return node(name, op, dtype="type: DT_FLOAT", **{attr: value})


def ints(name, items, dims=None):
    dims = text_graphs.shape_text(dims or [len(items)])
    value = f"tensor {{ dtype: DT_INT32 tensor_shape {{ {dims} }} int_val: {items} }}"
    return node(name, "Const", dtype="type: DT_INT32", value=value)


def layers():
    def convolution(name, op, source, dims, stride=1, padding="SAME"):
        strides = f"list {{ i: [1, {stride}, {stride}, 1] }}"
        return (
            floats(f"{name}/w", dims)
            + node(f"{name}/y", op, source, f"{name}/w", strides=strides, padding=f's: "{padding}"')
            + floats(f"{name}/b", [dims[2] if dims[3] == 1 else dims[3]])
            + node(f"{name}/sum", "BiasAdd", f"{name}/y", f"{name}/b")
            + node(name, "Relu6", f"{name}/sum")
        )

    x = floats("x", [1, 4, 4, 3], "Placeholder", "_fed")
    conv = x + convolution("a", "Conv2D", "x", [3, 3, 3, 3])
    yield conv + node("y", "AddV2", "a", "x")
    yield (
        conv
        + ints("begin", [0, 1, 0, 0])
        + ints("end", [1, 3, 4, 3])
        + ints("steps", [1, 1, 2, 1])
        + node("y", "StridedSlice", "a", "begin", "end", "steps")
    )
    yield (
        x
        + ints("pads", [0, 0, 1, 1, 1, 1, 0, 0], [4, 2])
        + node("padded", "Pad", "x", "pads")
        + convolution("a", "DepthwiseConv2dNative", "padded", [3, 3, 3, 1], 2, "VALID")
        + convolution("b", "Conv2D", "a", [1, 1, 3, 4])
    )
    yield (
        x
        + ints("block", [2, 2])
        + ints("pads", [2, 2, 2, 2], [2, 2])
        + ints("crops", [0, 0, 0, 0], [2, 2])
        + node("split", "SpaceToBatchND", "x", "block", "pads")
        + floats("w", [3, 3, 3, 3])
        + node(
            "a", "Conv2D", "split", "w", strides="list { i: [1, 1, 1, 1] }", padding='s: "VALID"'
        )
        + node("y", "BatchToSpaceND", "a", "block", "crops")
    )
    yield (
        x
        + floats("w", [3, 3])
        + floats("v", [3])
        + node("a", "BatchMatMulV2", "x", "w")
        + node("b", "FusedBatchNormV3", "a", "v", "v", "v", "v", is_training="b: false")
        + node("gate", "Sigmoid", "b")
        + node("c", "Mul", "b", "gate")
        + ints("axis", [3])
        + node("mean", "Mean", "c", "axis", keep_dims="b: true")
        + node("d", "Sub", "c", "mean")
        + node("y", "Softmax", "d")
    )


def graphs():
    yield from recorded()
    yield from (f"#\n{text}".encode() for text in layers())


def calls():
    """The mutator makes up the rest."""
    yield from (f"#\n{text}".encode() for text in layers())
    yield from (seed for seed in recorded() if not values(seed, 2)[0] and len(seed) < 1200)


def texts():
    nodes = text_graphs.placeholder("x", shape=[-1, 2]) + text_graphs.string_constant(
        "s", r"\x41\101\u00e9\n"
    )
    signature = text_graphs.signature(
        "f", {"x": 'name: "x:0" dtype: DT_FLOAT'}, {"y": "name: 's' ':0'"}
    )
    asset = 'any_info < [type.googleapis.com/tensorflow.AssetFileDef] { filename: "a" } >'
    yield text_graphs.meta_graph(nodes, f"{signature} meta_info_def {{ {asset} }}").encode()
    yield (
        nodes + node("y", "NoOp", a="f: -inf", b="i: 0x1F; b: t,") + "debug_info { a: [{}] } # c"
    ).encode()
    yield next(layers()).encode()
