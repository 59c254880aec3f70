"""The exceptions that ops raise, with TensorFlow's names and codes."""

from typing import Any

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OpError(Exception):
    """An op failed. The runtime leaves `node_def` and `op` as None, and names the node in text."""

    def __init__(self, node_def: Any, op: Any, message: str, error_code: int, *args: Any) -> None:
        super().__init__(message)
        self.node_def = node_def
        self.op = op
        self.message = message
        self.error_code = error_code
        self.experimental_payloads = args[0] if args else {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.node_def, self.op, self.message, self.error_code), self.__dict__


class _CodedError(OpError):
    _code: int

    def __init__(self, node_def: Any, op: Any, message: str, *args: Any) -> None:
        super().__init__(node_def, op, message, self._code, *args)


class CancelledError(_CodedError):
    """The run was cancelled."""

    _code = CANCELLED


class UnknownError(_CodedError):
    """The cause is not known."""

    _code = UNKNOWN


class InvalidArgumentError(_CodedError):
    """An op was given an argument that it cannot take."""

    _code = INVALID_ARGUMENT


class DeadlineExceededError(_CodedError):
    """The run took longer than it was allowed."""

    _code = DEADLINE_EXCEEDED


class NotFoundError(_CodedError):
    """A file, op, kernel or resource does not exist."""

    _code = NOT_FOUND


class AlreadyExistsError(_CodedError):
    """What was to be made exists already."""

    _code = ALREADY_EXISTS


class PermissionDeniedError(_CodedError):
    """The caller may not do this."""

    _code = PERMISSION_DENIED


class ResourceExhaustedError(_CodedError):
    """Memory or another resource ran out."""

    _code = RESOURCE_EXHAUSTED


class FailedPreconditionError(_CodedError):
    """Something, such as a variable, is not in the state that the op needs."""

    _code = FAILED_PRECONDITION


class AbortedError(_CodedError):
    """The op was abandoned."""

    _code = ABORTED


class OutOfRangeError(_CodedError):
    """The op went past the end of its input."""

    _code = OUT_OF_RANGE


class UnimplementedError(_CodedError):
    """The op does not support this case."""

    _code = UNIMPLEMENTED


class InternalError(_CodedError):
    """An invariant of the runtime was broken."""

    _code = INTERNAL


class UnavailableError(_CodedError):
    """The service cannot be reached for now."""

    _code = UNAVAILABLE


class DataLossError(_CodedError):
    """Stored data is damaged."""

    _code = DATA_LOSS


class UnauthenticatedError(_CodedError):
    """The caller has no valid credentials."""

    _code = UNAUTHENTICATED


_TYPES = {error_type._code: error_type for error_type in _CodedError.__subclasses__()}


def _from_code(code: int, message: str) -> OpError:
    return _TYPES.get(code, UnknownError)(None, None, message)
