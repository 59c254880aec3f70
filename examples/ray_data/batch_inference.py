"""Reads handwritten digits with Tailrace on Ray Data. It needs `pip install '.[ray]'`."""

from pathlib import Path
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

import tailrace as tf

DIGITS = Path(__file__).resolve().parent.parent / "digits"
Batch = dict[str, NDArray[Any]]


def read_digits(images: NDArray[np.float32], workers: int = 2) -> list[int]:
    class Reader:
        """Each of Ray's actors makes one, and gives it batch after batch."""

        def __init__(self, signature: Any) -> None:
            tf.config.threading.set_intra_op_parallelism_threads(1)
            self.signature = signature

        def __call__(self, batch: Batch) -> Batch:
            scores = self.signature(image=batch["image"])["digit"]
            return {"row": batch["row"], "digit": np.argmax(scores, axis=1)}

    # The model travels in its pickle, so the workers need no copy of its folder.
    model = tf.saved_model.load(DIGITS / "model")
    rows = [{"row": i, "image": image} for i, image in enumerate(images)]
    results = ray.data.from_items(rows, override_num_blocks=workers).map_batches(
        Reader,
        fn_constructor_args=[model.signatures["serving_default"]],
        batch_size=64,
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=1,
    )
    return [int(row["digit"]) for row in sorted(results.take_all(), key=lambda row: row["row"])]


if __name__ == "__main__":
    picture = tf.raw_ops.DecodePng(contents=(DIGITS / "digit.png").read_bytes(), channels=1)
    print(read_digits(np.repeat(picture.numpy().astype(np.float32)[None], 256, axis=0))[:10])
