"""The everyday functions give the results that TensorFlow gave."""

import gzip
import json

import expressions
import pytest

import tailrace as tf

RECORDED = json.loads(gzip.decompress(expressions.RECORDED.read_bytes()))


@pytest.mark.parametrize("text", expressions.EXPRESSIONS, ids=lambda text: text[:40])
def test_result_is_tensorflows(text):
    assert text in RECORDED, "run scripts/checks/python-beside-tensorflow --record"
    assert expressions.first_difference(expressions.evaluate(tf, text), RECORDED[text]) is None
