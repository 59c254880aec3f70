"""Restores a model's state, and makes its objects."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable
from typing import Any

from tailrace import _core, dtypes, errors
from tailrace._shape import TensorSpec
from tailrace._tensor import Tensor, constant
from tailrace._variable import Variable
from tailrace.saved_model._functions import ConcreteFunction, Function, Parameters, Signature, Trace
from tailrace.saved_model._objects import Asset, CallableObject, GraphModel, SavedObject
from tailrace.saved_model._structure import Message, decode_shape, specs_in

# The kinds of SavedObject, by field number.
_USER_OBJECT, _ASSET, _FUNCTION, _VARIABLE, _CONCRETE_FUNCTION, _CONSTANT, _RESOURCE = range(4, 11)
_SEQUENCES = {"trackable_list_wrapper": list, "trackable_tuple_wrapper": tuple}


def load(
    export_dir: str | os.PathLike[str], tags: str | Iterable[str] | None = None, options: Any = None
) -> Any:
    """Loads a SavedModel, a folder of numbered versions (the highest), or a frozen graph.

    The result has `signatures`, `variables`, and the attributes and functions that were saved.
    `tags` chooses among several graphs. `options` is ignored: it concerns devices.
    """
    return Loader(export_dir, [tags] if isinstance(tags, str) else tags).root()


class Loader:
    """One loaded model. Its objects keep it alive, and it holds none of them strongly."""

    def __init__(self, path: str | os.PathLike[str], tags: Iterable[str] | None) -> None:
        self.origin = os.fspath(path)
        self._tags = None if tags is None else list(tags)
        self._objects: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._variables: dict[int, Variable] = {}
        self._resources: dict[int, Tensor] = {}
        self._saveables: list[tuple[int, int, bool]] = []
        try:
            self.native = _core.Model(os.fsencode(os.path.abspath(path)), self._tags)
            root, graph_file, self._assets, self._version, self._has_objects = (
                self.native.describe()
            )
            self._files = _map_files(root, graph_file, self._assets)
            self._restore_objects() if self._has_objects else self._find_graph_variables()
        except errors.NotFoundError as error:
            if "tag sets present" not in error.message:
                raise FileNotFoundError(error.message) from None
            raise (ValueError if tags is None else RuntimeError)(error.message) from None
        except (errors.DataLossError, errors.InvalidArgumentError, errors.OutOfRangeError) as error:
            named = os.path.abspath(path) in error.message
            raise OSError(error.message if named else f"{self.origin}: {error.message}") from None
        except errors.PermissionDeniedError as error:
            raise PermissionError(error.message) from None
        self._versions = self._variable_versions()

    # Restoring.

    def _find_graph_variables(self) -> None:
        listed = Message(self.native.collection("trainable_variables")).message(2).messages(1)
        trainable = {variable.text(1) for variable in listed}
        for i, (handle, dtype, shape, name) in enumerate(self.native.graph_variables()):
            is_trainable = f"{name}:0" in trainable
            self._variables[i] = Variable._from_handle(handle, dtype, shape, name, is_trainable)

    def _restore_objects(self) -> None:
        others = []
        for id in self.native.objects_with_state():
            kind, details, children, keys, proto = self.native.object(id)
            if kind != _VARIABLE:
                others.append((id, kind, children, keys, proto))
                continue
            saved = Message(details)
            name, dtype = saved.text(6) or "Variable", dtypes.as_dtype(saved.number(1))
            handle = self.native.restore_variable(id, name, dtype)
            shape, is_trainable = decode_shape(saved.message(2)), bool(saved.number(3))
            self._variables[id] = Variable._from_handle(handle, dtype, shape, name, is_trainable)
        for id, kind, children, keys, proto in others:
            try:
                if kind == _RESOURCE:
                    self.captured(id)
            except (errors.NotFoundError, errors.UnimplementedError):
                continue  # It needs an op that Tailrace lacks, so only its users will fail.
            for entry in Message(proto).messages(11):
                self._restore_saveable(entry.text(1), entry.message(2), keys)
            if kind == _RESOURCE and "_initialize" in children:
                self.object(children["_initialize"], "_initialize")()

    def _restore_saveable(self, name: str, saveable: Message, keys: dict[str, bytes]) -> None:
        """An object with state of its own, such as a table, has functions that save and set it."""
        save, restore = saveable.number(2), saveable.number(3)
        read = self.native.read_checkpoint
        if not name:
            parts = self._call_own(save)
            self._call_own(restore, {part: read(keys[part]) for part in parts})
        elif name in keys:
            parts = self._call_own(save, keys[name])
            self._call_own(restore, *[read(part["name"].numpy()) for part in parts])
        else:
            return
        self._saveables.append((save, restore, bool(name)))

    def _call_own(self, id: int, *args: Any) -> Any:
        """Calls a function that saves or restores state, with values that came from the model."""
        function = self.object(id, "save or restore")
        if not isinstance(function, Function):
            raise errors.DataLossError(None, None, f"the saved object {id} is not a function")
        return function._call(args, {}, by_model=True)

    def captured(self, id: int) -> Tensor:
        """The tensor that stands for an object in a function that uses it."""
        if id in self._variables:
            return self._variables[id].handle
        kind, details, children, _, _ = self.native.object(id)
        if kind == _CONSTANT:
            return self.native.constant(Message(details).text(1))
        if kind == _ASSET:
            return constant(self._assets[Message(details).number(1)])
        if kind != _RESOURCE or "_create_resource" not in children:
            raise errors.UnimplementedError(None, None, f"cannot restore the saved object {id}")
        if id not in self._resources:
            self._resources[id] = self.object(children["_create_resource"], "_create_resource")()
        return self._resources[id]

    # Objects.

    def root(self) -> Any:
        root = self.object(0, "") if self._has_objects else GraphModel(self, 0, {})
        if not isinstance(root, SavedObject):
            return root
        variables = list(self._variables.values())
        extras = {
            "variables": variables,
            "trainable_variables": [variable for variable in variables if variable.trainable],
            "tensorflow_version": self._version,
            "signatures": {},
        }
        if not self._has_objects:
            extras["signatures"] = {key: self.signature(key) for key in self.declared_signatures()}
        vars(root).update({k: v for k, v in extras.items() if k not in root._tr_children})
        return root

    def object(self, id: int, name: str, parents: tuple[int, ...] = ()) -> Any:
        if self._has_objects and id in self._variables:
            return self._variables[id]
        if (known := self._objects.get(id)) is not None:
            return known
        kind, details, children, _, _ = self.native.object(id)
        saved = Message(details)
        made: Any
        if kind == _CONSTANT:
            return self.captured(id)
        if kind == _ASSET:
            made = Asset(self._assets[saved.number(1)])
        elif kind == _FUNCTION:
            made = Function(self, name, saved.texts(1), saved.message(2))
        elif kind == _CONCRETE_FUNCTION:
            made = ConcreteFunction(self, name, saved.texts(1), saved.message(4))
        elif kind == _USER_OBJECT and saved.text(1) == "signature_map":
            return {key: self.signature(key) for key in children}
        elif kind == _USER_OBJECT and saved.text(1) in (*_SEQUENCES, "trackable_dict_wrapper"):
            if id in parents:
                raise NotImplementedError(f"the saved list or dict {name!r} holds itself")
            items = {key: self.object(i, key, (*parents, id)) for key, i in children.items()}
            if saved.text(1) not in _SEQUENCES:
                return items
            # Items that could not be saved leave gaps.
            size = max((int(key) + 1 for key in items if key.isdigit()), default=0)
            return _SEQUENCES[saved.text(1)](items.get(str(i)) for i in range(size))
        else:
            made = (CallableObject if "__call__" in children else SavedObject)(self, id, children)
        self._objects[id] = made
        return made

    # Signatures.

    def declared_signatures(self) -> dict[str, Any]:
        return self.native.signatures()

    def signature(self, key: str) -> Any:
        return self._function_signature(key) if self._has_objects else self._graph_signature(key)

    def _graph_signature(self, key: str) -> Any:
        inputs, outputs = self.declared_signatures()[key]
        specs = [
            {spec[0]: TensorSpec(spec[3], spec[2] or dtypes.float32, spec[0]) for spec in group}
            for group in (inputs, outputs)
        ]
        flat = [
            ([k, name], name, dtype, shape, value) for k, name, dtype, shape, _, value in inputs
        ]
        signature = Signature(self, key, flat, int(len(flat) == 1), ((), specs[0]), specs[1])
        try:
            signature._use_graph([spec[1] for spec in outputs], [])
        except errors.NotFoundError as error:
            return _Refusal(errors.NotFoundError, (None, None, error.message), signature)
        return signature

    def _function_signature(self, key: str) -> Any:
        id = self.native.object(self.native.object(0)[2]["signatures"])[2][key]
        saved = Message(self.native.object(id)[1])
        trace = Trace(self, saved.text(1))
        declared = self.declared_signatures().get(key, ([], []))[0]
        defaults = {spec[0]: spec[5] for spec in declared}
        # An input whose name is not an identifier goes by a second one.
        aliases = {
            spec.name: name for name, spec in trace.inputs[1].items() if specs_in(spec) == [spec]
        }
        flat = [
            ([word, aliases.get(spec.name, word)], "", spec.dtype, spec.shape, defaults.get(word))
            for word, spec in zip(saved.texts(2), specs_in(trace.inputs), strict=False)
        ]
        signature = Signature(self, key, flat, saved.number(3), trace.inputs, trace.outputs)
        try:
            trace.refuse_composites(f"signature {key!r}", Parameters(saved.message(4)))
            trace.link(signature)
        except NotImplementedError as error:
            return _Refusal(NotImplementedError, error.args, signature)
        except errors.OpError as error:
            return _Refusal(type(error), (None, None, error.message), signature)
        return signature

    # Pickling.

    def _variable_versions(self) -> dict[int, int]:
        return {id: _core.variable_version(v.handle) for id, v in self._variables.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        changed = self._variable_versions().items() - self._versions.items()
        variables = {id: self._variables[id].read_value() for id, _ in changed}
        saveables = [
            [part["tensor"] for part in self._call_own(save, "")]
            if takes_key
            else [self._call_own(save)]
            for save, _, takes_key in self._saveables
        ]
        files = {name: file.read() for name, file in self._files.items()}
        return _unpickle, (self.origin, files, self._tags, variables, saveables)


class _Refusal:
    """A signature that cannot run. It fails when it is called, so that the others can be used."""

    def __init__(self, kind: type[Exception], arguments: tuple[Any, ...], of: Signature) -> None:
        self._kind, self._arguments = kind, arguments
        self.structured_input_signature = of.structured_input_signature
        self.structured_outputs = of.structured_outputs

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        raise self._kind(*self._arguments)


def _map_files(
    root: bytes, graph_file: bytes, assets: list[bytes]
) -> dict[bytes, _core.MappedFile]:
    """Holds on to the files as they are now, so that a pickle need not find them again."""
    if root == graph_file:
        return {os.path.basename(root): _core.map_file(root)}
    paths = [graph_file, *assets]
    if os.path.isdir(folder := os.path.join(root, b"variables")):
        paths += [os.path.join(folder, name) for name in os.listdir(folder)]
    inside = {os.path.relpath(path, root): path for path in paths if os.path.isfile(path)}
    return {name: _core.map_file(path) for name, path in inside.items() if name[:3] != b"../"}


def _remove_folder(folder: str, owner: int) -> None:
    import shutil

    # A forked child shares its parent's files.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _unpickle(
    origin: str,
    files: dict[bytes, bytes],
    tags: list[str] | None,
    variables: dict[int, Tensor],
    saveables: list[list[Any]],
) -> Loader:
    import tempfile

    folder, needs_files = tempfile.mkdtemp(prefix="tailrace-model-"), False
    try:
        paths = [os.path.join(folder, os.fsdecode(name)) for name in files]
        for path, contents in zip(paths, files.values(), strict=True):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(contents)
        loader = Loader(paths[0], tags)
        # Weights stay mapped after their file is gone, but an op may open an asset at any time.
        needs_files = bool(loader._assets)
    finally:
        if not needs_files:
            _remove_folder(folder, os.getpid())
    if needs_files:
        weakref.finalize(loader, _remove_folder, folder, os.getpid())
    loader.origin = origin
    for id, value in variables.items():
        loader._variables[id].assign(value)
    for (_, restore, _), arguments in zip(loader._saveables, saveables, strict=True):
        loader._call_own(restore, *arguments)
    return loader
