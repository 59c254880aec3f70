"""What saved_model.load returns, and the objects inside it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tailrace import _core
from tailrace._tensor import Tensor, constant
from tailrace.saved_model._structure import fill, leaves

if TYPE_CHECKING:
    from tailrace.saved_model._loader import Loader


class Asset:
    """A file that was saved with the model."""

    def __init__(self, path: str | bytes) -> None:
        self._path = path

    @property
    def asset_path(self) -> Tensor:
        return constant(self._path)


class SavedObject:
    """An object whose saved attributes are made when they are first used."""

    def __init__(self, loader: Loader, id: int, children: dict[str, int]) -> None:
        self._tr_loader, self._tr_id, self._tr_children = loader, id, children

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_tr_") or name not in self._tr_children:
            public = [n for n in vars(self).get("_tr_children", ()) if not n.startswith("_")]
            raise AttributeError(f"the saved object has no attribute {name!r}; it has: {public}")
        value = self._tr_loader.object(self._tr_children[name], name)
        # Saved objects may refer to each other. Keeping only the references that lead to a higher
        # id makes no cycle, so a model is freed as soon as it is dropped.
        if all(self._may_keep(leaf) for leaf in leaves(value)):
            vars(self)[name] = value
        return value

    def _may_keep(self, value: object) -> bool:
        if isinstance(value, SavedObject):
            return value._tr_id > self._tr_id
        return not isinstance(value, Tensor)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._tr_children})

    def __reduce__(self) -> tuple[Any, ...]:
        loader = self._tr_loader
        if self._tr_id == 0:
            return type(loader).root, (loader,)
        return type(loader).object, (loader, self._tr_id, "")

    def __repr__(self) -> str:
        return f"<object {self._tr_id} of the model {self._tr_loader.origin!r}>"


class CallableObject(SavedObject):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        function = vars(self).get("__call__") or self.__getattr__("__call__")
        return function(*args, **kwargs)


class PrunedFunction:
    """The part of a graph that computes some tensors from others."""

    def __init__(self, loader: Loader, feeds: Any, fetches: Any) -> None:
        self._loader, self._feeds, self._fetches = loader, feeds, fetches
        inputs = []
        for name in leaves(feeds):
            if (spec := loader.native.find_tensor(name)) is None:
                raise ValueError(f"the node {name!r} has no output to feed")
            inputs.append(([name], spec[1], spec[2], None, None))
        self._is_tensor = [loader.native.find_tensor(name) is not None for name in leaves(fetches)]
        wanted = list(zip(leaves(fetches), self._is_tensor, strict=True))
        self._flat = _core.FlatFunction(loader.native, "the graph", inputs, len(inputs), None)
        self._flat._use_graph(
            [n for n, is_tensor in wanted if is_tensor], [n for n, t in wanted if not t]
        )

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        tensors = iter(self._flat(*args, **kwargs))
        results = [next(tensors) if is_tensor else None for is_tensor in self._is_tensor]
        return fill(self._fetches, iter(results), str)

    def __reduce__(self) -> tuple[Any, ...]:
        return PrunedFunction, (self._loader, self._feeds, self._fetches)


class GraphModel(SavedObject):
    """A frozen graph or a TensorFlow 1 SavedModel."""

    def prune(self, feeds: Any, fetches: Any) -> PrunedFunction:
        """A function from the tensors named in `feeds` to those in the nest `fetches`.

        A node that has no outputs is run, and gives None.
        """
        return PrunedFunction(self._tr_loader, feeds, fetches)

    def __call__(self, feeds: Mapping[str, Any], fetches: Any = None) -> Any:
        """Runs the graph by tensor names. By default it gives the default signature's outputs."""
        if fetches is None:
            specs = self._tr_loader.declared_signatures().get("serving_default")
            if specs is None:
                raise ValueError("the model has no default signature: name the tensors to fetch")
            fetches = {spec[1]: spec[1] for spec in specs[1]}
        return self.prune(list(feeds), fetches)(*feeds.values())
