#!/usr/bin/env python3
"""Train the demo's digit classifier, and write model/ and digit.png beside this script.

Needs tensorflow, scikit-learn and pillow. The demo itself needs none of them.
"""

import shutil
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from PIL import Image
from sklearn.datasets import load_digits

HERE = Path(__file__).resolve().parent
HELD_OUT = 297  # the last pictures, which training never sees
SHOWN_DIGIT = 7


def build_network() -> Any:
    return keras.Sequential(
        [
            keras.Input((8, 8, 1)),
            keras.layers.Rescaling(1 / 255),
            keras.layers.Conv2D(16, 3, padding="same", activation="relu"),
            keras.layers.Conv2D(32, 3, padding="same", activation="relu"),
            keras.layers.MaxPooling2D(),
            keras.layers.Flatten(),
            keras.layers.Dense(10, activation="softmax"),
        ]
    )


def export(network: Any, folder: Path) -> None:
    archive = keras.export.ExportArchive()
    archive.track(network)
    archive.add_endpoint(
        "serving_default",
        lambda image: {"digit": network(image, training=False)},
        [tf.TensorSpec((None, 8, 8, 1), tf.float32, name="image")],
    )
    shutil.rmtree(folder, ignore_errors=True)
    archive.write_out(str(folder), verbose=False)


def main() -> None:
    keras.utils.set_random_seed(0)
    digits = load_digits()
    # The data counts ink from 0 to 16. The model takes a picture's own values, from 0 to 255.
    pictures = np.round(digits.images * 255 / 16).astype(np.uint8)
    images, labels = pictures[..., None].astype(np.float32), digits.target

    network = build_network()
    network.compile("adam", "sparse_categorical_crossentropy")
    network.fit(images[:-HELD_OUT], labels[:-HELD_OUT], epochs=30, verbose=0)
    trained = build_network()  # without the optimiser's state
    trained.set_weights(network.get_weights())
    export(trained, HERE / "model")

    scores = trained(images[-HELD_OUT:]).numpy()
    print(f"accuracy on held-out pictures: {np.mean(scores.argmax(1) == labels[-HELD_OUT:]):.3f}")
    shown = np.flatnonzero(labels[-HELD_OUT:] == SHOWN_DIGIT)[0]
    Image.fromarray(pictures[-HELD_OUT:][shown]).save(HERE / "digit.png")
    print(f"scores for digit.png: {scores[shown].tolist()}")


if __name__ == "__main__":
    main()
