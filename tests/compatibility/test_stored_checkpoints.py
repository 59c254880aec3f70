"""Every later version must open the checkpoints under checkpoints/."""

from pathlib import Path

import numpy as np
import pytest

import tailrace as tf

STORED = sorted(path.parent for path in Path(__file__).parent.glob("checkpoints/*/stored.index"))

# SaveV2 wrote these in one shard, and the two halves of SLICED in another. They were then merged.
TENSORS = {
    "layer/kernel": np.float32([[0.5, -1], [np.inf, 3]]),
    "layer/half": np.float16([1.5, -2]),
    "step": np.int64(2**40),
    "mask": np.array([True, False, True]),
    "complex": np.complex128([1 + 2j]),
    "empty": np.zeros((0, 3), np.int32),
    "words": np.array([b"", b"caf\xc3\xa9", b"\xff\0" * 100], object),
}
SLICED = np.arange(12, dtype=np.float64).reshape(4, 3)


def restore(folder, name, like, part=""):
    prefix, dtype = str(folder / "stored"), tf.constant(like).dtype
    op = tf.raw_ops.RestoreV2
    return op(prefix=prefix, tensor_names=[name], shape_and_slices=[part], dtypes=[dtype])[0]


def test_there_is_one():
    assert STORED


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_checkpoint_opens(folder):
    for name, value in {**TENSORS, "sliced": SLICED}.items():
        np.testing.assert_array_equal(restore(folder, name, value).numpy(), value, strict=True)
    middle = restore(folder, "sliced", SLICED, "4 3 1,2:-")
    np.testing.assert_array_equal(middle.numpy(), SLICED[1:3])
