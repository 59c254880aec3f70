"""Saved functions: finds the trace that fits a call's arguments, and runs it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from tailrace import _core, dtypes
from tailrace._shape import TensorSpec
from tailrace._tensor import Operand, convert_to_tensor
from tailrace._variable import Variable
from tailrace.saved_model._structure import (
    CompositeSpec,
    Message,
    composite_in,
    decode,
    decode_pairs,
    fill,
    specs_in,
)

if TYPE_CHECKING:
    from tailrace.saved_model._loader import Loader

_MISSING: Any = object()


class Parameters:
    """The parameters of the Python function that was traced."""

    def __init__(self, function_spec: Message) -> None:
        spec = decode_pairs(function_spec.message(1).message(54), 2)
        names = list(spec.get("args") or [])
        values = spec.get("defaults") or ()
        self.names = names[1:] if function_spec.number(2) else names
        self.defaults = dict(zip(reversed(names), reversed(values), strict=False))
        self.defaults.update(spec.get("kwonlydefaults") or {})

    def bind(self, args: Any, kwargs: Mapping[str, Any]) -> dict[Any, Any]:
        """Gives each argument by name, or by position if it has no name."""
        bound = {self.names[i] if i < len(self.names) else i: arg for i, arg in enumerate(args)}
        if repeated := bound.keys() & kwargs.keys():
            raise TypeError(f"got multiple values for argument {repeated.pop()!r}")
        return {**bound, **kwargs}


def _same_constant(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return bool(np.array_equal(a, b))
    return not isinstance(b, Operand) and bool(a == b)


def _as_argument(spec: TensorSpec, value: Any, convert: bool) -> Any:
    if isinstance(value, Variable) and spec.dtype == dtypes.resource:
        return value.handle
    # Arrays stay as they are, so that the model can read them in place.
    is_array = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc"
    if not isinstance(value, Operand) and not (is_array and spec.dtype == value.dtype):
        if not convert:
            return _MISSING
        try:
            value = convert_to_tensor(value, dtype_hint=spec.dtype)
        except (TypeError, ValueError):
            return _MISSING
    fits = spec.dtype == value.dtype and spec.shape.is_compatible_with(value.shape)
    return value if fits else _MISSING


def _match(expected: Any, value: Any, convert: bool, flat: list[Any]) -> bool:
    """Whether the value fits. Appends its tensors to `flat`."""
    if isinstance(expected, TensorSpec):
        flat.append(_as_argument(expected, value, convert))
        return flat[-1] is not _MISSING
    if isinstance(expected, dict):
        if not isinstance(value, Mapping) or value.keys() != expected.keys():
            return False
        return all(_match(item, value[key], convert, flat) for key, item in expected.items())
    if isinstance(expected, list | tuple):
        if not isinstance(value, list | tuple) or len(value) != len(expected):
            return False
        return all(_match(a, b, convert, flat) for a, b in zip(expected, value, strict=True))
    return not isinstance(expected, CompositeSpec) and _same_constant(expected, value)


def _summarise(value: Any) -> Any:
    if isinstance(value, Operand | np.ndarray):
        return f"{getattr(value.dtype, 'name', '')}{list(value.shape)}"
    if isinstance(value, Mapping):
        return {key: _summarise(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_summarise(item) for item in value[:8]] + ["..."] * (len(value) > 8)
    return value


class Trace:
    """One graph that was traced from a function."""

    def __init__(self, loader: Loader, name: str) -> None:
        proto, self._capture_ids = loader.native.function(name)
        saved = Message(proto)
        self.loader, self.name = loader, name
        self.inputs: Any = decode(saved.message(3)) or ((), {})
        self.outputs = decode(saved.message(4))
        self._flat: _core.FlatFunction | None = None

    def link(self, function: _core.FlatFunction) -> None:
        function._use_function(self.name, [self.loader.captured(id) for id in self._capture_ids])

    @property
    def flat(self) -> _core.FlatFunction:
        if self._flat is None:
            specs = specs_in(self.inputs)
            inputs = [([spec.name or ""], "", spec.dtype, spec.shape, None) for spec in specs]
            flat = _core.FlatFunction(self.loader.native, self.name, inputs, len(inputs), None)
            self.link(flat)
            self._flat = flat
        return self._flat

    def refuse_composites(self, label: str, parameters: Parameters) -> None:
        places = {f"argument {k!r}": v for k, v in parameters.bind(*self.inputs).items()}
        for place, nest in {**places, "result": self.outputs}.items():
            if composite := composite_in(nest):
                raise NotImplementedError(
                    f"{label}: its {place} holds a {composite.kind}, which Tailrace does not "
                    "support; save a function that takes and returns the component tensors"
                )


class Function:
    """A saved tf.function. A call runs the trace that its arguments fit."""

    def __init__(self, loader: Loader, label: str, traces: list[str], spec: Message) -> None:
        self._loader, self._label = loader, label
        self._spec, self._parameters = spec, Parameters(spec)
        self._traces = [Trace(loader, name) for name in traces]
        self._usable = [
            (trace, self._parameters.bind(*trace.inputs))
            for trace in self._traces
            if not composite_in([trace.inputs, trace.outputs])
        ]
        self._plain: dict[int, list[Trace]] = {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not kwargs:
            plain = self._plain.get(len(args))
            for trace in self._find_plain(len(args)) if plain is None else plain:
                flat = trace.flat
                if flat._accepts(args):
                    return fill(trace.outputs, iter(flat(*args)))
        return self._call(args, kwargs, by_model=False)

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], by_model: bool) -> Any:
        """Strings that the model supplies, as arguments or defaults, give it no access to files."""
        given = self._parameters.bind(args, kwargs)
        for convert in (False, True):
            for trace, expected in self._usable:
                tensors: list[Any] = []
                defaults: list[int] = []
                if self._fits(expected, given, convert, tensors, defaults):
                    own = list(range(len(tensors))) if by_model else defaults
                    return fill(trace.outputs, iter(trace.flat._call_with_own(tuple(tensors), own)))
        return self._no_trace_fits(args, kwargs)

    def _default(self, name: Any, expected: Any) -> Any:
        return self._parameters.defaults.get(name, _MISSING)

    def _fits(
        self,
        expected: dict[Any, Any],
        given: dict[Any, Any],
        convert: bool,
        flat: list[Any],
        defaulted: list[int],
    ) -> bool:
        """Appends the tensors to `flat`, and the positions of the defaults among them."""
        for name, item in expected.items():
            start = len(flat)
            value = given[name] if name in given else self._default(name, item)
            if value is _MISSING or not _match(item, value, convert, flat):
                return False
            if name not in given:
                defaulted += range(start, len(flat))
        # A trace leaves out the parameters that its input signature did not cover.
        defaults = self._parameters.defaults
        extra = given.keys() - expected.keys()
        return all(
            name in defaults and _same_constant(defaults[name], given[name]) for name in extra
        )

    def _find_plain(self, count: int) -> list[Trace]:
        """The traces that take this many tensors by position, and defaults for the rest."""
        names = self._parameters.bind(range(count), {})
        found = []
        for trace, expected in self._usable:
            rest = {name: item for name, item in expected.items() if name not in names}
            if (
                list(expected)[:count] == list(names)
                and all(isinstance(expected[name], TensorSpec) for name in names)
                and not specs_in(rest)
                and self._fits(rest, {}, False, [], [])
            ):
                found.append(trace)
        self._plain[count] = found
        return found

    def _no_trace_fits(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not self._usable:
            for trace in self._traces:
                trace.refuse_composites(self._label, self._parameters)
        given = _summarise(self._parameters.bind(args, kwargs))
        options = "".join(f"\n  {self._parameters.bind(*trace.inputs)}" for trace in self._traces)
        raise NoMatchingTraceError(
            f"Could not find matching concrete function for {self._label}. Got:\n  {given}\n"
            f"It was saved for:{options or ' nothing, as it was never traced'}"
        )

    @property
    def concrete_functions(self) -> list[ConcreteFunction]:
        made = (self._loader, self._label)
        return [ConcreteFunction(*made, [trace.name], self._spec) for trace in self._traces]

    def __reduce__(self) -> tuple[Any, ...]:
        traces = [trace.name for trace in self._traces]
        return type(self), (self._loader, self._label, traces, self._spec)

    def __repr__(self) -> str:
        return f"<saved function {self._label} with {len(self._traces)} trace(s)>"


class NoMatchingTraceError(ValueError, TypeError):
    """TensorFlow raises the one or the other, by whether the function has an input signature."""


class ConcreteFunction(Function):
    """A function of one trace. Arguments that are not tensors may be left out."""

    def _default(self, name: Any, expected: Any) -> Any:
        return super()._default(name, expected) if specs_in(expected) else expected

    @property
    def structured_input_signature(self) -> Any:
        return self._traces[0].inputs

    @property
    def structured_outputs(self) -> Any:
        return self._traces[0].outputs


class Signature(_core.FlatFunction):
    """One of a model's entry points. It takes tensors by keyword, and returns a dict of them."""

    def __init__(
        self,
        loader: Loader,
        key: str,
        inputs: list[Any],
        max_positional: int,
        structured_inputs: Any,
        structured_outputs: dict[str, Any],
    ) -> None:
        label = f"signature {key!r}"
        super().__init__(loader.native, label, inputs, max_positional, list(structured_outputs))
        self._loader, self._key = loader, key
        self.structured_input_signature = structured_inputs
        self.structured_outputs = structured_outputs

    @property
    def output_dtypes(self) -> dict[str, dtypes.DType]:
        return {key: spec.dtype for key, spec in self.structured_outputs.items()}

    @property
    def output_shapes(self) -> dict[str, Any]:
        return {key: spec.shape for key, spec in self.structured_outputs.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self._loader).signature, (self._loader, self._key)

    def __repr__(self) -> str:
        inputs = self.structured_input_signature[1]
        return f"<signature {self._key!r}: {inputs} -> {self.structured_outputs}>"
