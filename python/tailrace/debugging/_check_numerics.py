"""Failing at the op that first makes an Inf or NaN."""

from tailrace import _core, errors


def enable_check_numerics(
    stack_height_limit: int | None = 30,
    path_length_limit: int | None = 50,
    *,
    ignore: str | None = None,
    nan_only: bool = False,
) -> None:
    """Makes the op that first gives an Inf or NaN raise InvalidArgumentError, on any thread.

    The limits shorten the stack in the message. An op whose type, node name or variable name
    contains a match of the pattern `ignore` may make Inf and NaN, and later ops may pass them on.
    `nan_only` allows Inf everywhere. A second call replaces the settings.
    """
    limits = [-1 if limit is None else limit for limit in (stack_height_limit, path_length_limit)]
    try:
        _core.enable_check_numerics(ignore or "", bool(nan_only), limits[0], limits[1])
    except errors.InvalidArgumentError as error:
        raise ValueError(error.message) from None


def disable_check_numerics() -> None:
    """Safe to call at any time."""
    _core.disable_check_numerics()
