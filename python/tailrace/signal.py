"""Fourier transforms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tailrace import _namespace, _ops, dtypes
from tailrace._array_ops import int_list
from tailrace._tensor import Name, Tensor, TensorLike, convert_to_tensor


def fft(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.FFT(input)


def fft2d(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.FFT2D(input)


def fft3d(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.FFT3D(input)


def ifft(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.IFFT(input)


def ifft2d(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.IFFT2D(input)


def ifft3d(input: TensorLike, name: Name = None) -> Tensor:
    return _ops.IFFT3D(input)


def _fit(x: Tensor, lengths: list[int]) -> Tensor:
    """Pads the last axes with zeros to at least these lengths."""
    wanted = [0] * (x.ndim - len(lengths)) + lengths
    return _ops.Pad(
        x, [[0, max(0, length - dim)] for dim, length in zip(x._dims, wanted, strict=True)]
    )


def _forward(op: Any, rank: int, values: TensorLike, fft_length: TensorLike) -> Tensor:
    x = convert_to_tensor(values, dtype_hint=None if hasattr(values, "dtype") else dtypes.float32)
    lengths = int_list(x._dims[-rank:] if fft_length is None else fft_length)
    result: Tensor = op(
        _fit(x, lengths),
        lengths,
        dtypes.complex128 if x.dtype is dtypes.float64 else dtypes.complex64,
    )
    return result


def _inverse(op: Any, rank: int, values: TensorLike, fft_length: TensorLike) -> Tensor:
    x = convert_to_tensor(values)
    lengths = (
        [*x._dims[-rank:-1], 2 * max(x._dims[-1] - 1, 0)]
        if fft_length is None
        else int_list(fft_length)
    )
    result: Tensor = op(_fit(x, [*lengths[:-1], lengths[-1] // 2 + 1]), lengths, x.dtype.real_dtype)
    return result


def rfft(input_tensor: TensorLike, fft_length: TensorLike = None, name: Name = None) -> Tensor:
    return _forward(_ops.RFFT, 1, input_tensor, fft_length)


def rfft2d(input_tensor: TensorLike, fft_length: TensorLike = None, name: Name = None) -> Tensor:
    return _forward(_ops.RFFT2D, 2, input_tensor, fft_length)


def rfft3d(input_tensor: TensorLike, fft_length: TensorLike = None, name: Name = None) -> Tensor:
    return _forward(_ops.RFFT3D, 3, input_tensor, fft_length)


def irfft(input_tensor: TensorLike, fft_length: TensorLike = None, name: Name = None) -> Tensor:
    return _inverse(_ops.IRFFT, 1, input_tensor, fft_length)


def irfft2d(input_tensor: TensorLike, fft_length: TensorLike = None, name: Name = None) -> Tensor:
    return _inverse(_ops.IRFFT2D, 2, input_tensor, fft_length)


def irfft3d(input_tensor: TensorLike, fft_length: TensorLike = None, name: Name = None) -> Tensor:
    return _inverse(_ops.IRFFT3D, 3, input_tensor, fft_length)


__all__ = [
    "fft",
    "fft2d",
    "fft3d",
    "ifft",
    "ifft2d",
    "ifft3d",
    "irfft",
    "irfft2d",
    "irfft3d",
    "rfft",
    "rfft2d",
    "rfft3d",
]

if not TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
