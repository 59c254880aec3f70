"""Profiles: recording them, and reading them."""

from tailrace.profiler import experimental as experimental
