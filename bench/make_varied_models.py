"""Makes variants of the benchmark models, converted for the peers too.

usage: bench/make_varied_models.py PEERS_DIR

It needs TensorFlow and tf2onnx, and writes these folders in PEERS_DIR:
  batch_32       the models without convolutions at batch 32, for the scoreboard
  architectures  more of Keras's networks, for the scoreboard, without conversions
  any_length     a BERT that takes any number of tokens, for bench/changing_length.py
"""

import importlib
import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

SHARED = Path(__file__).resolve().parents[2] / "shared/bench"
DENSE_MODELS = ["mlp", "wide_deep", "lstm", "bert_mini"]
APPLICATIONS = ["ConvNeXtTiny", "DenseNet121", "InceptionV3", "MobileNetV3Small", "Xception"]
TAKE_BYTE_PIXELS = ["ConvNeXtTiny", "MobileNetV3Small"]


def make_batched(source: Path, folder: Path, batch: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("saved_model.pb", "variables"):
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(source / name)
    description = json.loads((source / "bench.json").read_text())
    for feed in description["feeds"]:
        feed["shape"][0] = batch
    (folder / "bench.json").write_text(json.dumps(description))
    importlib.import_module("converted_peers").convert(folder)


def make_architectures(folder: Path) -> None:
    maker: Any = importlib.import_module("make_models")

    def gru() -> Any:
        feed = maker.Feed("sequence", "float32", (1, 64, 32))
        x, layers = feed.symbol(), maker.layers
        both_ways = layers.Bidirectional(layers.GRU(128, return_sequences=True))
        return maker.keras.Model(x, layers.GRU(128)(both_ways(x))), [feed]

    maker.BUILDERS["GRU"] = gru
    for name in APPLICATIONS:
        network = getattr(maker.keras.applications, name)
        maker.BUILDERS[name] = partial(maker.vision, network, name in TAKE_BYTE_PIXELS)
    for name in ["GRU", *APPLICATIONS]:
        maker.build(name, folder / name)


def make_any_length(folder: Path) -> None:
    maker: Any = importlib.import_module("make_models")
    maker.Feed.symbol = lambda feed: maker.keras.Input((None,), dtype=feed.dtype, name=feed.name)
    maker.build("bert_mini", folder)
    importlib.import_module("converted_peers").convert(folder)
    # That conversion fixed LiteRT's shapes.
    converter = maker.tf.lite.TFLiteConverter.from_saved_model(str(folder))
    (folder / "model.tflite").write_bytes(converter.convert())


def main() -> None:
    sys.path.insert(0, str(SHARED))
    peers = Path(sys.argv[1]).resolve()
    for name in DENSE_MODELS:
        make_batched(peers / "models" / name, peers / "batch_32" / name, 32)
    make_architectures(peers / "architectures")
    make_any_length(peers / "any_length")


if __name__ == "__main__":
    main()
