"""Pieces of text graphs for the debugger's tests."""

from text_graphs import node, shape_text


def constant(name, values, shape=None):
    dims = shape_text([len(values)] if shape is None else shape)
    floats = " ".join(f"float_val: {value}" for value in values)
    value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims} }} {floats} }}"
    return node(name, "Const", dtype="type: DT_FLOAT", value=value)


def convolution(name, image, weights):
    return node(
        name, "Conv2D", image, weights, strides="list { i: [1,1,1,1] }", padding='s: "SAME"'
    )


def variable(name):
    shape = "shape { unknown_rank: true }"
    return node(
        name, "VarHandleOp", dtype="type: DT_FLOAT", shape=shape, shared_name=f's: "{name}"'
    )
