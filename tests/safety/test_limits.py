"""Past each limit in docs/limits.md the refusal is quick and clear, in 2 GiB of address space."""

import os
import resource
import runpy
import struct
import zlib

import pytest

from project import IS_SANITIZED, ROOT, asan_options, tailrace, tailrace_json
from text_graphs import function, node, placeholder, string_constant, write_graph

SCALING = runpy.run_path(str(ROOT / "bench/scaling.py"))


def cap():
    if IS_SANITIZED:
        # The sanitizer needs terabytes of address space, larger frames and more time.
        os.putenv("ASAN_OPTIONS", asan_options("max_allocation_size_mb=2048"))
        return
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def assert_refused(*arguments, saying):
    assert saying in tailrace("run", *arguments, status=1, preexec_fn=cap).stderr


def integers(name, *values):
    items = " ".join(f"int64_val: {value}" for value in values)
    shape = f"tensor_shape {{ dim {{ size: {len(values)} }} }}"
    value = f"tensor {{ dtype: DT_INT64 {shape} {items} }}"
    return node(name, "Const", dtype="type: DT_INT64", value=value)


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def field(number, contents):
    return varint(number << 3 | 2) + varint(len(contents)) + contents


def test_nested_text(tmp_path):
    value = 'func { attr { key: "f" value { ' * 10_000 + "} } }" * 10_000
    assert_refused(write_graph(tmp_path, node("y", "NoOp", f=value)), saying="more than 100 deep")


def test_nested_messages(tmp_path):
    entry = field(1, b"f")
    for _ in range(5_000):
        entry = field(1, b"f") + field(2, field(10, field(2, entry)))
    (tmp_path / "graph.pb").write_bytes(
        field(1, field(1, b"y") + field(2, b"NoOp") + field(5, entry))
    )
    assert_refused(tmp_path / "graph.pb", saying="nested over 100 deep")


def test_nested_tf1_loops(tmp_path):
    frames = (node(f"n{i + 1}", "Enter", f"n{i}", frame_name=f's: "{i}"') for i in range(5_000))
    graph = write_graph(tmp_path, integers("n0", 1), *frames)
    assert_refused(graph, saying="loops are nested over 100 deep")


def test_endless_recursion(tmp_path):
    calls_itself = function("f", "INT64", "INT64", node("n", "f", "a"), returns="n:r:0")
    graph = write_graph(tmp_path, calls_itself, integers("x", 1), node("y", "f", "x"))
    assert_refused(graph, saying="nested over 50000 deep")


@pytest.mark.parametrize(
    ("dims", "saying"),
    [
        ([1] * 255, "254"),
        ([1 << 30], "out of memory"),
        ([1 << 25, 1 << 25], "limit is 70368744177664 bytes"),
        ([1 << 40, 1 << 40], "1099511627776"),
    ],
)
def test_a_computed_tensor(tmp_path, dims, saying):
    nodes = integers("dims", *dims), placeholder("x", shape=[]), node("y", "Fill", "dims", "x")
    assert_refused(write_graph(tmp_path, *nodes), "--input=x=1", saying=saying)


def test_a_constant_that_repeats_one_value(tmp_path):
    value = "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 10000000000 } } float_val: 1 }"
    nodes = node("x", "Const", dtype="type: DT_FLOAT", value=value), node("y", "Neg", "x")
    assert_refused(write_graph(tmp_path, *nodes), saying="out of memory")


def test_a_nodes_attributes(tmp_path):
    attrs = {f"a{i}": "i: 1" for i in range(100_000)}
    assert_refused(write_graph(tmp_path, node("y", "NoOp", **attrs)), saying="over 4096 attributes")


def test_a_list_of_outputs(tmp_path):
    nodes = integers("x", 1), node("y", "Unpack", "x", num="i: 2000000000")
    assert_refused(write_graph(tmp_path, *nodes), saying="1048576")


def decoding(folder, op, data, **attrs):
    (folder / "data").write_bytes(data)
    nodes = placeholder("x", "STRING", []), node("image", op, "x", **attrs)
    return write_graph(folder, *nodes, node("y", "Size", "image")), f"--input=x=@{folder}/data"


def png(width, height, *extras):
    def chunk(name, body):
        return (
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        )

    header = b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    chunks = [header, *extras, (b"IDAT", zlib.compress(bytes(2))), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*parts) for parts in chunks)


def gif(*sizes):
    """Each frame has the data of one pixel."""
    frames = (b"," + struct.pack("<4HB", 0, 0, *size, 0) + b"\2\2D\1\0" for size in sizes)
    return b"GIF89a\1\0\1\0\x80\0\0" + bytes(6) + b"".join(frames) + b";"


def jpeg(width, height, scans=1):
    """A grey progressive picture whose scans hold no data."""

    def segment(marker, body):
        return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body

    tables = segment(0xDB, b"\0" + b"\1" * 64) + segment(0xC4, b"\0\1" + bytes(16))
    frame = segment(0xC2, struct.pack(">BHHB", 8, height, width, 1) + b"\1\x11\0")
    scan = segment(0xDA, b"\1\1\0\0\0\0") + b"\0"
    return b"\xff\xd8" + tables + frame + scan * scans + b"\xff\xd9"


def bmp(width, height):
    return b"BM" + struct.pack("<8xIIiiHH24x", 54, 40, width, height, 1, 24)


def wav():
    form = b"fmt " + struct.pack("<IHHIIHH", 16, 1, 1, 8000, 16000, 2, 16)
    return b"RIFF\0\0\0\0WAVE" + form + b"data\2\0\0\0\0\0"


MEDIA = {
    "png": ("DecodePng", png(30_000, 30_000), {}, "limit is 536870912"),
    "gif": ("DecodeGif", gif((30_000, 30_000)), {}, "limit is 536870912"),
    "gif frames": ("DecodeGif", gif(*[(1, 1)] * 999, (1000, 1000)), {}, "1000 frames"),
    "jpeg": ("DecodeJpeg", jpeg(30_000, 30_000), {}, "limit is 536870912"),
    "shrunk jpeg": ("DecodeJpeg", jpeg(60_000, 60_000), {"ratio": "i: 8"}, "limit is 536870912"),
    "jpeg scans": ("DecodeJpeg", jpeg(512, 512, 100_000), {}, "over 500 scans"),
    "bmp": ("DecodeBmp", bmp(30_000, 30_000), {}, "30000 by 30000"),
    "wav": ("DecodeWav", wav(), {"desired_samples": "i: 2000000000"}, "out of memory"),
}


@pytest.mark.parametrize(("op", "data", "attrs", "saying"), MEDIA.values(), ids=MEDIA)
def test_decoded_sizes(tmp_path, op, data, attrs, saying):
    assert_refused(*decoding(tmp_path, op, data, **attrs), saying=saying)


def test_a_pngs_compressed_text_is_not_unpacked(tmp_path):
    text = b"zTXt", b"key\0\0" + zlib.compress(b"a" * 7_000_000)
    arguments = decoding(tmp_path, "DecodePng", png(1, 1, *[text] * 900))
    report = tailrace_json("bench", *arguments, "--seconds=0", preexec_fn=cap)
    assert report["peak_memory_bytes"] < 500 << 20


def masked_crc32c(data):
    table = list(range(256))
    for _ in range(8):
        table = [value >> 1 ^ 0x82F63B78 * (value & 1) for value in table]
    crc = 0xFFFFFFFF
    for byte in data:
        crc = table[(crc ^ byte) & 255] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def checkpoint_index(block, compression=b"\0", repeats=1):
    def sealed(data):
        return data + struct.pack("<I", masked_crc32c(data))

    place = b"\0" + varint(len(block))
    rows = (b"\0\4" + varint(len(place)) + struct.pack(">I", i) + place for i in range(repeats))
    listing = b"".join(rows) + bytes(4)
    footer = (b"\0\0" + varint(len(block) + 5) + varint(len(listing))).ljust(40, b"\0")
    magic = b"\x57\xfb\x80\x8b\x24\x75\x47\xdb"
    return sealed(block + compression) + sealed(listing + b"\0") + footer + magic


@pytest.mark.parametrize("fault", ["snappy", "growing keys", "repeated block"])
def test_a_checkpoint_index(tmp_path, fault):
    saying = "over 256 times its size"
    if fault == "snappy":
        index, saying = checkpoint_index(varint(4_000_000_000), b"\1"), "cannot be decompressed"
    elif fault == "growing keys":
        index = checkpoint_index(b"".join(varint(i) + b"\1\0k" for i in range(10_000)) + bytes(4))
    else:
        index = checkpoint_index(b"\0\1\0k" * 5_000 + bytes(4), repeats=1_000)
    (tmp_path / "saved.index").write_bytes(index)
    one = 'tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: "" }'
    graph = write_graph(
        tmp_path,
        string_constant("prefix", tmp_path / "saved"),
        node("names", "Const", dtype="type: DT_STRING", value=one),
        node("y", "RestoreV2", "prefix", "names", "names", dtypes="list { type: DT_FLOAT }"),
    )
    assert_refused(graph, saying=saying)


@pytest.mark.parametrize("name", [name for name in SCALING["CASES"] if "checkpoint" not in name])
def test_long_graphs_and_loops_need_no_deep_stack(tmp_path, name):
    make, (size, _) = SCALING["CASES"][name]
    report = tailrace_json(*SCALING["write_case"](make, size, tmp_path), preexec_fn=cap)
    assert report["outputs"]["y"]["values"] == size
