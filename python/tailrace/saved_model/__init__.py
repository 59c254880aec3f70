"""Loads SavedModels and frozen graphs."""

from tailrace import _namespace
from tailrace.saved_model._loader import load as load
from tailrace.saved_model._objects import Asset as Asset

SERVING = "serve"
TRAINING = "train"
DEFAULT_SERVING_SIGNATURE_DEF_KEY = "serving_default"

__getattr__ = _namespace.module_getattr(__name__)
