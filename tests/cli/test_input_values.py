"""Every form of --input, through a model that gives its input back."""

import io

import numpy as np
import pytest
from PIL import Image

from project import assert_fails, tailrace, tailrace_json
from text_graphs import write_echo

TABLE = [[1.5, -2, 3], [4, 0.25, 6000]]


class Echo:
    def __init__(self, folder):
        self.folder = folder

    def file(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def npy(self, array):
        np.save(self.folder / "x.npy", array)
        return self.folder / "x.npy"

    def command(self, value, dtype="FLOAT", shape=None):
        return ["run", write_echo(self.folder, dtype, shape), "--input", f"x={value}"]

    def read(self, value, dtype="FLOAT", shape=None, flags=()):
        return tailrace_json(*self.command(value, dtype, shape), *flags)["outputs"]["y"]["values"]


@pytest.fixture
def echo(tmp_path):
    return Echo(tmp_path)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("code", ["<f4", ">f4", "<f8", ">f8", "<f2", ">i2", "u1", "<i8"])
def test_npy_layouts(echo, code, order):
    array = np.arange(24).reshape(2, 3, 4)
    assert echo.read(echo.npy(array.astype(code, order=order))) == array.tolist()


@pytest.mark.parametrize(
    ("dtype", "array"),
    [
        ("BOOL", np.array([True, False])),
        ("HALF", np.float16(0.1)),
        ("DOUBLE", np.array([[0.1]])),
        ("INT64", np.array([-(2**63), 2**63 - 1])),
        ("UINT64", np.array([2**64 - 1], np.uint64)),
        ("COMPLEX64", np.array([1 + 2j], ">c8")),
        ("INT8", np.zeros((0, 3), np.int8)),
    ],
)
def test_npy_comes_back_unchanged(echo, dtype, array):
    tailrace(*echo.command(echo.npy(array), dtype), "--output", echo.folder)
    saved = np.load(echo.folder / "y.npy")
    np.testing.assert_array_equal(saved, array.astype(array.dtype.newbyteorder("=")), strict=True)


def test_npy_strings(echo):
    words = [["a", "\u00e9t\u00e9"], ["", "\U0001f600"]]
    assert echo.read(echo.npy(np.array(words, ">U3", order="F")), "STRING") == words
    assert echo.read(echo.npy(np.array([b"ab", b"c"])), "STRING") == ["ab", "c"]


@pytest.mark.parametrize(
    ("dtype", "array", "phrases"),
    [
        ("INT32", np.array([1, 2.5]), ["float64", "int32 cannot hold 2.5", "element 1"]),
        ("INT32", np.array([np.nan]), ["cannot hold nan"]),
        ("UINT8", np.array([256]), ["uint8 cannot hold 256"]),
        ("FLOAT", np.array([1e300]), ["float32 cannot hold 1e+300"]),
        ("FLOAT", np.array([2**24 + 1]), ["16777217 exactly"]),
        ("FLOAT", np.array([1j]), ["complex128", "float32"]),
        ("FLOAT", np.array(["1"]), ["string", "float32"]),
        ("STRING", np.array([1.0]), ["float64", "string"]),
        ("FLOAT", np.array([None]), ["pickled"]),
        ("FLOAT", np.zeros(1, "f4,f4"), ["named fields"]),
    ],
)
def test_npy_that_would_change_is_refused(echo, dtype, array, phrases):
    assert_fails(*echo.command(echo.npy(array), dtype), saying=["'x'", "x.npy", *phrases])


def test_npy_cut_at_any_point_is_refused(echo):
    whole = echo.npy(np.zeros((2, 2), np.float32)).read_bytes()
    for size in range(0, len(whole), 7):
        assert_fails(*echo.command(echo.file("x.npy", whole[:size])), saying=["x.npy"])


def test_a_missing_batch_axis_is_pointed_out(echo):
    assert_fails(*echo.command(echo.npy(np.zeros(3)), shape=[-1, 3]), saying=["[3]", "batch"])


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2,3\n4,.25,6e3",
        "a,b,c\r\n1.5,-2,3\r\n\r\n4,0.25,6000\r\n,,\r\n",
        "\ufeff1.5, -2, +3\r4, 0.25, 6000\r",
        "a\tb\tc\n1.5\t-2\t3\n4\t0.25\t6000\n".encode("utf-16"),
        "gr\u00f6\u00dfe;b;c\n1,5;\u22122;3\n4;0,25;6000\n".encode(),
        "gr\u00f6\u00dfe;b;c;\n1.5;-2;3;\n4;0.25;6000;\n".encode("cp1252"),
        '"a, b","c\nd",e\n"1,5","-2","3"\n"4","0,25","6000"\n',
        "sep=|\n1.5|-2|3\n4|0.25|6000\n",
        "# from savetxt\n1.5e+00 -2 3\n  4   2.5e-01 6000\n",
        "Export, March\n\na;b;c\n1,5;-2;3\n4;0,25;6000\n",
        ",a,b,c\n,1.5,-2,3\n,4,0.25,6000\n",
        ",a,b,c\n0,1.5,-2,3\n1,4,0.25,6000\n",
        ",0,1,2\n0,1.5,-2,3\n1,4,0.25,6000\n",
    ],
)
def test_csv_as_people_save_it(echo, content):
    assert echo.read(echo.file("x.csv", content)) == TABLE


@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        ("1,2\n3\n", ["line 2 has 1 values, but line 1 has 2"]),
        ("1,2\n3,\n", ["line 2, value 2", "empty"]),
        ('a\n1\n""\n2\n', ["line 3", "empty"]),
        ("1,abc\n3,4\n", ["line 1", "'abc' is not a number"]),
        ("N/A\n1\n", ["line 1", "'N/A'"]),
        ("a,b\n#DIV/0!,1\n2,3\n", ["line 2", "'#DIV/0!'"]),
        ("a,b\n1,\n2,\n", ["line 2", "empty"]),
        ("1kg\n2\n", ["line 1", "'1kg'"]),
        ("1,234;2\n", ["'1,234' on line 1 is ambiguous"]),
        ("1.234;2\n", ["'1.234' on line 1 is ambiguous"]),
        ("1,5;2.5\n", ["'1,5'", "'2.5'", "one decimal mark"]),
        ('"1,234.5",2\n', ["'1,234.5'", "thousands"]),
        ('1,"2\n', ["quote"]),
        ("a,b\n", ["no numbers"]),
        ("\n\n", ["no values"]),
        ("", ["empty"]),
        (b"PK\3\4", [".xlsx"]),
    ],
)
def test_csv_that_is_bad_or_ambiguous(echo, content, phrases):
    assert_fails(*echo.command(echo.file("x.csv", content)), saying=["x.csv", *phrases])


@pytest.mark.parametrize(
    ("content", "phrase"),
    [("0,1\n5,6\n", "line 1 is read as data"), (",a\n0,6\n", "index"), ("x,b\n1,2\n", "only")],
)
def test_a_doubtful_reading_is_noted(echo, content, phrase):
    assert phrase in tailrace(*echo.command(echo.file("x.csv", content))).stderr


@pytest.mark.parametrize(
    ("content", "declared", "shape"),
    [
        ("1,2,3,4\n5,6,7,8", [-1, 2, 2], (2, 2, 2)),
        ("1,2\n3,4", [-1, 2, 2, 1], (1, 2, 2, 1)),
        ("1,2\n3,4\n5,6", [-1, -1, 2], (1, 3, 2)),
        ("1\n2\n3", [-1], (3,)),
        ("1,2,3", [-1], (3,)),
        ("1\n2\n3", [-1, 3], (1, 3)),
        ("1", [], ()),
    ],
)
def test_a_table_takes_the_inputs_shape(echo, content, declared, shape):
    values = np.array(echo.read(echo.file("x.csv", content), shape=declared))
    assert values.shape == shape
    assert values.ravel().tolist() == list(range(1, values.size + 1))


def test_a_table_is_never_wrapped_to_fit(echo):
    command = echo.command(echo.file("x.csv", "1,2,3\n4,5,6"), shape=[-1, 2])
    assert_fails(*command, saying=["[2,3]", "[?,2]"])


def test_a_header_picks_the_inputs_column(echo):
    path = echo.file("x.csv", 'id;x\n1;"a;""b"""\n2;c, d\n')
    assert echo.read(path, "STRING", [-1]) == ['a;"b"', "c, d"]
    assert echo.read(echo.file("x.csv", "name,x\nAda,36\n"), "INT64", [-1, 1]) == [[36]]


def test_json(echo):
    assert echo.read(TABLE) == TABLE
    assert echo.read(echo.file("x.json", str(TABLE).encode("utf-16"))) == TABLE
    assert echo.read("[9007199254740993, 2.0]", "INT64") == [9007199254740993, 2]
    assert echo.read("[true, 0]", "BOOL") == [True, False]
    assert echo.read("[[], []]") == [[], []]
    assert echo.read('"a=b"', "STRING", [-1]) == ["a=b"]


@pytest.mark.parametrize(
    ("dtype", "value", "phrase"),
    [
        ("FLOAT", "[[1, 2], [3]]", "differ in length"),
        ("FLOAT", "[[], [[]]]", "mixes"),
        ("FLOAT", "[1, [2]]", "mixes"),
        ("FLOAT", "[[1], 2]", "mixes"),
        ("FLOAT", "[1, 2", "not valid JSON"),
        ("FLOAT", "[NaN]", "in quotes"),
        ("FLOAT", "[null]", "null"),
        ("FLOAT", "[true]", "bool"),
        ("FLOAT", '{"x": [1]}', "object"),
        ("FLOAT", "[" * 1000, "nest"),
        ("INT32", "1.5", "cannot hold 1.5"),
        ("INT64", "1.23457e17", "lost digits"),
        ("STRING", "[1]", "number"),
        ("STRING", "hello", "quotes"),
    ],
)
def test_bad_json(echo, dtype, value, phrase):
    assert_fails(*echo.command(value, dtype), saying=["'x'", phrase])


def test_a_files_bytes_are_a_string(echo):
    assert echo.read(echo.file("x.wav", b"\xff\0"), "STRING", [-1]) == [{"b64": "/wA="}]
    path = echo.file("x.json", '{"a": 1}')
    assert_fails(*echo.command(path, "STRING"), saying=["@"])
    assert echo.read(f"@{path}", "STRING") == '{"a": 1}'


PIXELS = np.arange(0, 180, 10, dtype=np.uint8).reshape(2, 3, 3)


def encoded(pixels, kind="PNG"):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, kind)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("pixels", "declared", "expected"),
    [
        (PIXELS, [-1, 2, 3, 3], PIXELS[None]),
        (PIXELS, [-1, -1, 3], PIXELS),
        (PIXELS, None, PIXELS[None]),
        (PIXELS[:, :2], [1, 3, 2, 2], PIXELS[None, :, :2].transpose(0, 3, 1, 2)),
        (PIXELS[:, :2, 0], [-1, 2, 2], PIXELS[None, :, :2, 0]),
        (PIXELS[..., 0], [1, 2, 3, 3], PIXELS[None, ..., [0, 0, 0]]),
    ],
)
def test_a_picture_takes_the_inputs_layout(echo, pixels, declared, expected):
    assert echo.read(echo.file("x.png", encoded(pixels)), "UINT8", declared) == expected.tolist()


def test_pixel_range(echo):
    path = echo.file("x.jpg", encoded(np.full((8, 8), 255, np.uint8), "JPEG"))
    assert np.unique(echo.read(path)) == [255]
    assert np.unique(echo.read(path, flags=["--pixel-range", "-1,1"])) == [1]
    assert "--pixel-range" in tailrace(*echo.command(path)).stderr


def test_a_picture_that_does_not_fit(echo):
    path = echo.file("x.png", encoded(PIXELS))
    assert_fails(*echo.command(path, shape=[-1, 8, 8, 3]), saying=["3x2", "8x8", "resize"])
    assert_fails(*echo.command(path, shape=[18]), saying=["[18]", "picture"])
    assert_fails(*echo.command(echo.file("x.png", encoded(PIXELS)[:40])), saying=["x.png"])
