"""Evaluates expressions.txt with either package, and gives the results as plain JSON values."""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
RECORDED = FOLDER / "expressions.json.gz"
LINES = (FOLDER / "expressions.txt").read_text().splitlines()
EXPRESSIONS = [line for line in LINES if line and not line.startswith("#")]


def operands(tf):
    random = np.random.RandomState(0)
    x, y = random.normal(size=(2, 3, 4)).astype(np.float32)
    values = {
        "x": x,
        "y": y,
        "p": random.uniform(0.1, 0.9, (3, 4)).astype(np.float32),
        "m": x @ x.T + np.eye(3, dtype=np.float32),
        "c": x + 1j * y,
        "i": [[1, 2, 3], [4, 5, 6]],
        "b": [[True, False]],
        "s": ["a b", " Éc"],
        "im": random.uniform(size=(2, 6, 8, 3)).astype(np.float32),
        "k": random.normal(size=(2, 2, 3, 3)).astype(np.float32),
        "u": random.randint(256, size=(6, 8, 3)).astype(np.uint8),
        "example": b"\n\x0c\n\n\n\x01a\x12\x05\x1a\x03\n\x01\x07",
    }
    tensors = {name: tf.constant(value) for name, value in values.items()}
    return {"tf": tf, "np": np, "v": tf.Variable(x), **tensors}


def flatten(value):
    """A list with an entry for each tensor, other value, and opening of a container."""
    if isinstance(value, dict):
        value = sorted(value.items())
    if isinstance(value, list | tuple):
        return [f"{len(value)} items", *(entry for item in value for entry in flatten(item))]
    if not hasattr(value, "numpy"):
        return [repr(value)]
    array = np.asarray(value.numpy(), value.dtype.as_numpy_dtype).ravel()
    if value.dtype.is_floating or value.dtype.is_complex:
        parts = [*array.real, *array.imag] if value.dtype.is_complex else array
        elements = [float(f"{float(part):.6g}") for part in parts]
    else:
        elements = [repr(item) if isinstance(item, bytes) else item for item in array.tolist()]
    return [{"dtype": value.dtype.name, "shape": value.shape.as_list(), "elements": elements}]


def evaluate(tf, expression):
    try:
        result = eval(expression, operands(tf))
    except Exception as error:
        return [f"raises {type(error).__name__}"]
    return flatten(result)


def agree(ours, theirs):
    if isinstance(ours, str) or isinstance(theirs, str):
        return ours == theirs
    if (ours["dtype"], ours["shape"]) != (theirs["dtype"], theirs["shape"]):
        return False
    if ours["dtype"].startswith(("float", "complex")):
        return np.allclose(ours["elements"], theirs["elements"], 1e-4, 1e-5, equal_nan=True)
    return ours["elements"] == theirs["elements"]


def first_difference(ours, theirs):
    for index, pair in enumerate(zip(ours, theirs, strict=True)):
        if not agree(*pair):
            return f"entry {index} is {str(pair[0]):.300}, but should be {str(pair[1]):.300}"
    return None
