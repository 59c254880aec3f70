"""Writes small models in protobuf's text format."""


def shape_text(shape):
    if shape is None:
        return "unknown_rank: true"
    return " ".join(f"dim {{ size: {dim} }}" for dim in shape)


def node(name, op, *inputs, **attrs):
    """An attribute is an AttrValue's text."""
    fields = [f'input: "{source}"' for source in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


def placeholder(name, dtype="FLOAT", shape=None):
    return node(
        name, "Placeholder", dtype=f"type: DT_{dtype}", shape=f"shape {{ {shape_text(shape)} }}"
    )


def string_constant(name, text):
    value = f'tensor {{ dtype: DT_STRING string_val: "{text}" }}'
    return node(name, "Const", dtype="type: DT_STRING", value=value)


def function(name, argument, result, *nodes, returns):
    """A function of one argument, named a. `argument` and `result` are dtypes."""
    ends = f'input_arg {{ name: "a" type: DT_{argument} }} '
    ends += f'output_arg {{ name: "r" type: DT_{result} }}'
    body = "".join(text.replace("node", "node_def", 1) for text in nodes)
    body += f'ret {{ key: "r" value: "{returns}" }}'
    return f'library {{ function {{ signature {{ name: "{name}" {ends} }} {body} }} }}\n'


def signature(key, inputs, outputs, extra=""):
    """Each input and output maps a key to a TensorInfo's text."""
    fields = [
        f'{role} {{ key: "{name}" value {{ {info} }} }}'
        for role, tensors in (("inputs", inputs), ("outputs", outputs))
        for name, info in tensors.items()
    ]
    return f'signature_def {{ key: "{key}" value {{ {" ".join(fields)} {extra} }} }}\n'


def meta_graph(nodes, rest, tags=("serve",)):
    tag_fields = " ".join(f'tags: "{tag}"' for tag in tags)
    graph = f"graph_def {{ {nodes} versions {{ producer: 2129 }} }}"
    return f"meta_graphs {{ meta_info_def {{ {tag_fields} }} {graph} {rest} }}\n"


def write_saved_model(folder, *meta_graphs):
    folder.mkdir(exist_ok=True)
    (folder / "saved_model.pbtxt").write_text("".join(meta_graphs))
    return folder


def write_graph(folder, *nodes):
    path = folder / "graph.pbtxt"
    path.write_text("".join(nodes) + "versions { producer: 2129 }")
    return path


def write_echo(folder, dtype="FLOAT", shape=None):
    """A frozen graph whose output y is its input x."""
    return write_graph(folder, placeholder("x", dtype, shape), node("y", "Identity", "x"))
