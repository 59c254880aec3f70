"""The TensorFlow release that Tailrace matches, then its own, as in 2.19.1+tailrace.0.1.0."""

from tailrace import _core

VERSION: str = _core.VERSION
