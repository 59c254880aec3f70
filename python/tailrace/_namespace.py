"""Attributes of the package's modules that are loaded on first use, or that Tailrace lacks."""

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any

_SCOPE = "Tailrace runs SavedModels, frozen graphs and eager ops on the CPU."
_EXPORT = "with TensorFlow, export it as a SavedModel, and load that with tf.saved_model.load"
_ADVICE = {
    "keras": f"Build and train the model {_EXPORT}.",
    "function": f"Call the Python function as it is, or trace it {_EXPORT}.",
    "GradientTape": "It computes no gradients: train with TensorFlow, and run the result here.",
    "data": "Read and batch the inputs with Python or NumPy, and pass the arrays to the model.",
    "compat": "Load TensorFlow 1 models with tf.saved_model.load, and call their signatures.",
    "sparse": "Use dense tensors, or the Sparse ops in tf.raw_ops.",
    "ragged": "Use padded tensors, or the Ragged ops in tf.raw_ops.",
}
for _name, _names in {
    "keras": "Module estimator lite initializers losses metrics save",
    "function": "Graph autograph py_function numpy_function",
    "GradientTape": "custom_gradient distribute gradients optimizers train",
    "compat": "Session placeholder",
    "sparse": "SparseTensor",
    "ragged": "RaggedTensor",
}.items():
    _ADVICE.update(dict.fromkeys(_names.split(), _ADVICE[_name]))
_OTHERWISE = f"See whether tf.raw_ops has the op; or write that part {_EXPORT}."


def module_getattr(module: str, lazy: Mapping[str, str] | None = None) -> Callable[[str], Any]:
    """Makes a module's __getattr__. `lazy` maps a name to ".submodule" or ".submodule:name"."""

    def find(name: str) -> Any:
        if lazy and name in lazy:
            source, _, attribute = lazy[name].partition(":")
            value = importlib.import_module(source, module)
            value = getattr(value, attribute) if attribute else value
            setattr(sys.modules[module], name, value)
            return value
        message = f"module {module!r} has no attribute {name!r}"
        if not name.startswith("_"):
            message += f". {_SCOPE} {_ADVICE.get(name, _OTHERWISE)}"
        raise AttributeError(message)

    return find
