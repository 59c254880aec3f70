"""Tools for tests: a TestCase with assertions on tensors, and checks for leaks."""

from unittest import main

from tailrace.test._case import TestCase, get_temp_dir
from tailrace.test._dumping import DumpingCallbackTestBase
from tailrace.test._leaks import assert_no_garbage_created, assert_no_new_tensors

__all__ = [
    "DumpingCallbackTestBase",
    "TestCase",
    "assert_no_garbage_created",
    "assert_no_new_tensors",
    "get_temp_dir",
    "main",
]
