"""Writes each fuzz target's first inputs. usage: seeds.py FOLDER [TARGET...]

Without a target, it lists them. targets/folders.cc says how several files become one input.
"""

import io
import struct
import sys
import wave
from pathlib import Path

import numpy as np
from PIL import Image

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / "support"), str(TESTS / "recorded")]

import graph_seeds  # noqa: E402
import profile_seeds  # noqa: E402
from messages import take_varint, values  # noqa: E402

from dump_files import SUFFIXES, message  # noqa: E402

MODELS = [TESTS.parent / "examples/custom_op/model", *sorted(TESTS.glob("model/saved/*/"))]


def wire():
    for graph in [*graph_seeds.recorded()][::25]:
        yield from values(graph, 1)[-3:]
        for library in values(graph, 2):
            yield from values(library, 1)
    yield from (message(tensor) for tensor in graph_seeds.TENSORS)


def index_blocks(index):
    """Its blocks, each with its compression byte, and its footer. The first holds the rows."""
    rest = index[-48:]
    ends = []
    for _ in range(2):
        start, rest = take_varint(rest)
        size, rest = take_varint(rest)
        ends += [start, start + size + 5]
    starts = [0, ends[0], ends[2]]
    return [
        index[start : end - 4] for start, end in zip(starts, [ends[0], *ends[1::2]], strict=True)
    ]


def index_rows(block):
    (restarts,) = struct.unpack("<I", block[-5:-1])
    rest, key = block[: -5 - 4 * restarts], b""
    while rest:
        shared, rest = take_varint(rest)
        added, rest = take_varint(rest)
        size, rest = take_varint(rest)
        key = key[:shared] + rest[:added]
        yield {1: key, 2: rest[added : added + size]}
        rest = rest[added + size :]


def checkpoint_forms(model):
    index = (model / "variables/variables.index").read_bytes()
    shard = (model / "variables/variables.data-00000-of-00001").read_bytes()
    blocks = index_blocks(index)
    return {1: list(index_rows(blocks[0])), 2: shard}, {2: shard, 3: blocks, 4: index[-48:]}


def checkpoint():
    for model in MODELS:
        yield from map(message, checkpoint_forms(model))
    # A [4,2] tensor in two slices.
    halves = [{1: [{1: start, 2: 2}, {}]} for start in (0, 2)]
    rows = [{1: "", 2: {1: 1}}, {1: "w", 2: {1: 1, 2: graph_seeds.shape([4, 2]), 7: halves}}]
    for start in (0, 2):
        key = b"\0w\0\1\1\2" + bytes([0x80 + start]) + b"\x82\x80\x7f"
        rows.append({1: key, 2: {1: 1, 2: graph_seeds.shape([2, 2]), 4: 8 * start, 5: 16}})
    yield message({1: rows, 2: bytes(32)})


def model():
    lines = {1: "model.py", 2: {1: "node@", 2: {1: {1: 0, 2: 3, 4: "f"}}}}
    for folder in MODELS[:2]:
        saved_model = (folder / "saved_model.pb").read_bytes()
        yield message(checkpoint_forms(folder)[0] | {5: saved_model, 6: lines})


def example():
    features = {
        "f": {2: {1: np.float32([1, 2]).tobytes()}},
        "i": {3: {1: [1, 300]}},
        "s": {1: {1: ["text"]}},
    }
    context = {1: [{1: key, 2: value} for key, value in features.items()]}
    lists = {1: [{1: key, 2: {1: [value] * 2}} for key, value in features.items()]}
    yield message({1: context})
    yield message({1: context, 2: lists})


def wav():
    for channels in (1, 2):
        file = io.BytesIO()
        with wave.open(file, "wb") as writer:
            writer.setparams((channels, 2, 8000, 0, "NONE", ""))
            writer.writeframes(bytes(range(24)))
        yield file.getvalue()
        yield file.getvalue().replace(b"data", b"LIST\3\0\0\0abc\0data")


def image():
    picture = Image.fromarray(np.arange(45, dtype=np.uint8).reshape(3, 5, 3) * 5)
    kinds = {"BMP": "L RGB RGBA", "PNG": "1 P LA RGB", "GIF": "P", "JPEG": "L RGB CMYK"}
    for kind, modes in kinds.items():
        for mode in modes.split():
            frames = {"save_all": True, "append_images": [picture.rotate(90)]}
            file = io.BytesIO()
            picture.convert(mode).save(file, kind, **(frames if kind == "GIF" else {}))
            yield file.getvalue()


def npy():
    for dtype in ("<f4", ">f8", "<f2", ">i2", "u1", "?", ">c8", "S3", "<U2", ">U2"):
        array = np.arange(6).reshape(2, 3).astype(dtype)
        for version, value in (((1, 0), array), ((2, 0), array.T)):
            file = io.BytesIO()
            np.lib.format.write_array(file, value, version)
            yield file.getvalue()


def csv():
    yield b'1.5,2,"a ""b"""'
    yield b"\xef\xbb\xbfx,y\r\n1,2\r\n-3e2,nan\r\n"
    yield b'a;b\n1,5;"2\n"\n\ntrue;false'
    yield "x\ty\n1\t2\n".encode("utf-16")


def json():
    yield b'[[1, -2.5e3], ["NaN", true]]'
    yield b'[{"b64": "YWJj"}, "\\ud83d\\ude42"]'


def records(data):
    while data:
        (size,) = struct.unpack("<Q", data[:8])
        yield data[12 : 12 + size]
        data = data[16 + size :]


def dump():
    summaries = {2: [1, 1], 3: [1, 2, 0, 1, 1], 4: [1, -1, 1, 1, 2, 0, 1, 1, 0, 0, 0]}
    summaries |= {5: [1, 1, 1, 2, 2, 0, 0, 0, 0, 0], 7: [np.inf, np.nan], 8: [0, np.inf, np.nan]}
    for run in sorted(TESTS.glob("dumps/stored/*/*/")):
        files = [next(run.glob(f"*.{suffix}")).read_bytes() for suffix in SUFFIXES]
        parts = {number: list(records(data)) for number, data in enumerate(files, 1)}
        yield message(parts)
        for mode, summary in summaries.items():
            tensor = graph_seeds.tensor(np.float64(summary))
            execution = {1: 1.0, 9: {1: "Log", 2: 1, 4: 1, 5: 2, 6: mode, 7: tensor}}
            yield message(parts | {5: [*parts[5], execution], 13: b"\1"})


TARGETS = {
    "ops": graph_seeds.calls,
    "graph": graph_seeds.graphs,
    "text": graph_seeds.texts,
    "xplane": profile_seeds.xplane,
    "ascend": profile_seeds.ascend,
    **{
        seeds.__name__: seeds
        for seeds in (wire, model, checkpoint, example, wav, image, npy, csv, json, dump)
    },
}

if __name__ == "__main__":
    root, *names = sys.argv[1:]
    if not names:
        print(*TARGETS, sep="\n")
    for name in names:
        folder = Path(root, name)
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(TARGETS[name]()):
            (folder / f"seed-{number}").write_bytes(seed)
