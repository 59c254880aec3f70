"""Devices and threads. There is one device: the CPU."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import NamedTuple as _NamedTuple

from tailrace import _core, _namespace
from tailrace.config import threading as threading


class PhysicalDevice(_NamedTuple):
    name: str
    device_type: str


class LogicalDevice(_NamedTuple):
    name: str
    device_type: str


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return [PhysicalDevice("/physical_device:CPU:0", "CPU")] if device_type in (None, "CPU") else []


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    return [LogicalDevice("/device:CPU:0", "CPU")] if device_type in (None, "CPU") else []


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return list_physical_devices(device_type)


def set_visible_devices(devices: object, device_type: str | None = None) -> None:
    """Lets programs that hide their GPUs run. The CPU stays visible."""


def set_allow_file_access(allow: bool) -> None:
    """Lets the ops of loaded models touch any file. It overrides TAILRACE_ALLOW_FILE_ACCESS.

    By default they read only in the model's folder or under a path that the call was given, and
    write only under the latter.
    """
    _core.set_allow_file_access(bool(allow))


if not _TYPE_CHECKING:
    __getattr__ = _namespace.module_getattr(__name__)
