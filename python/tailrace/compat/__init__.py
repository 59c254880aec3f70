"""The few TensorFlow 1 names that Tailrace has."""

from tailrace.compat import v1 as v1
