"""Random tensors. With the same seeds, the uniform and normal ones are TensorFlow's."""

from __future__ import annotations

import math
import os
import random as _random
import threading
from typing import TYPE_CHECKING, Any

from tailrace import _namespace, _ops, dtypes
from tailrace._array_ops import int_list
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor
from tailrace.dtypes import DTypeLike

_DEFAULT_SEED = 87654321
_SEED_LIMIT = 2**31 - 1
_PHILOX = 1
# TensorFlow sets this many blocks of the stream aside for each number.
_BLOCKS_PER_NUMBER = 256


class _Seeds:
    """Turns TensorFlow's two levels of seeds into positions in Philox streams."""

    def __init__(self, global_seed: int | None) -> None:
        self._global_seed = global_seed
        self._op_seeds = _random.Random(global_seed)
        self._blocks_used: dict[object, int] = {}
        self._lock = threading.Lock()

    def take(self, seed: int | None, user: object, count: int) -> tuple[list[int], list[int]]:
        """A key and a counter. `user` tells apart the kinds of draw that advance separately."""
        if seed is None and self._global_seed is None:
            return [int.from_bytes(os.urandom(8))], [0, 0]
        first = _DEFAULT_SEED if self._global_seed is None else self._global_seed % _SEED_LIMIT
        second = (self._op_seeds.randint(0, _SEED_LIMIT) if seed is None else seed) % _SEED_LIMIT
        used = 0
        if seed is not None:
            with self._lock:
                used = self._blocks_used.get((user, second), 0)
                self._blocks_used[user, second] = used + count * _BLOCKS_PER_NUMBER
        return [first], [used, second if first or second else _SEED_LIMIT]


_seeds = _Seeds(None)


def set_seed(seed: int | None) -> None:
    """Sets the global seed, and starts every seeded sequence again."""
    global _seeds
    _seeds = _Seeds(seed)


def _stream(shape: TensorLike, seed: int | None, *user: object) -> tuple[Any, ...]:
    """The first inputs of the stateless ops."""
    dims = int_list(shape)
    return dims, *_seeds.take(seed, user, max(math.prod(dims), 0)), _PHILOX


def _stateless_stream(shape: TensorLike, seed: TensorLike, alg: Any) -> tuple[Any, ...]:
    if alg not in ("auto_select", "philox"):
        raise ValueError(f"alg must be 'auto_select' or 'philox', not {alg!r}")
    return int_list(shape), *_ops.find("StatelessRandomGetKeyCounter")(seed), _PHILOX


def _stateless_seed(seed: int | None, user: str) -> Tensor:
    (key,), (low, high) = _seeds.take(seed, user, 1)
    return _ops.Bitcast(convert_to_tensor([key, (high << 32) ^ low], dtypes.uint64), dtypes.int64)


def _scaled(values: Tensor, mean: TensorLike, stddev: TensorLike) -> Tensor:
    return _ops.AddV2(_ops.Mul(values, stddev), mean)


def _uniform(
    stream: tuple[Any, ...], minval: TensorLike, maxval: TensorLike, dtype: dtypes.DType
) -> Tensor:
    if dtype.is_integer:
        if maxval is None:
            raise ValueError("random integers need a maxval")
        return _ops.StatelessRandomUniformIntV2(*stream, convert_to_tensor(minval, dtype), maxval)
    low, high = (
        convert_to_tensor(minval, dtype),
        convert_to_tensor(1 if maxval is None else maxval, dtype),
    )
    return _ops.StatelessRandomUniformV2(*stream, dtype) * (high - low) + low


def uniform(
    shape: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    dtype = dtypes.as_dtype(dtype)
    return _uniform(_stream(shape, seed, "uniform", dtype), minval, maxval, dtype)


def stateless_uniform(
    shape: TensorLike,
    seed: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: DTypeLike = dtypes.float32,
    name: Name = None,
    alg: str = "auto_select",
) -> Tensor:
    stream = _stateless_stream(shape, seed, alg)
    if minval is None and maxval is None:
        return _ops.StatelessRandomUniformFullIntV2(*stream, dtype)
    return _uniform(stream, minval, maxval, dtypes.as_dtype(dtype))


def normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    return _scaled(
        _ops.StatelessRandomNormalV2(*_stream(shape, seed, "normal", dtype), dtype), mean, stddev
    )


def stateless_normal(
    shape: TensorLike,
    seed: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: Name = None,
    alg: str = "auto_select",
) -> Tensor:
    return _scaled(
        _ops.StatelessRandomNormalV2(*_stateless_stream(shape, seed, alg), dtype), mean, stddev
    )


def truncated_normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    return _scaled(
        _ops.StatelessTruncatedNormalV2(*_stream(shape, seed, "truncated_normal", dtype), dtype),
        mean,
        stddev,
    )


def stateless_truncated_normal(
    shape: TensorLike,
    seed: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: Name = None,
    alg: str = "auto_select",
) -> Tensor:
    return _scaled(
        _ops.StatelessTruncatedNormalV2(*_stateless_stream(shape, seed, alg), dtype), mean, stddev
    )


def categorical(
    logits: TensorLike,
    num_samples: TensorLike,
    dtype: DTypeLike | None = None,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    return _ops.StatelessMultinomial(
        logits, num_samples, _stateless_seed(seed, "categorical"), dtype
    )


def stateless_categorical(
    logits: TensorLike,
    num_samples: TensorLike,
    seed: TensorLike,
    dtype: DTypeLike = dtypes.int64,
    name: Name = None,
) -> Tensor:
    return _ops.StatelessMultinomial(logits, num_samples, seed, dtype)


def shuffle(value: TensorLike, seed: int | None = None, name: Name = None) -> Tensor:
    tensor = convert_to_tensor(value)
    return _ops.StatelessShuffle(tensor, *_stream(tensor._dims[:1], seed, "shuffle")[1:])


__all__ = [
    "categorical",
    "normal",
    "set_seed",
    "shuffle",
    "stateless_categorical",
    "stateless_normal",
    "stateless_truncated_normal",
    "stateless_uniform",
    "truncated_normal",
    "uniform",
]

if not TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
