"""Printing, and the corners of the string ops that the conformance cases leave out."""

import sys
import unicodedata

import numpy as np
import tensorflow as tf
from recorder import scenario

ops = tf.raw_ops


def strings(items):
    """NumPy's own string dtypes would drop trailing zero bytes."""
    return np.array([tf.compat.as_bytes(item) for item in items], object)


@scenario
def printing(s):
    for text, end in ("oak", "\n"), (b"\0\xff", ""), ("", "; "):
        s.run(ops.PrintV2(input=s.fed(text), output_stream="file://log.txt", end=end))
    s.run(tf.print("sizes:", s.fed(np.arange(20)), output_stream="file://log.txt"))
    s.run(ops.ReadFile(filename="log.txt"))
    for stream in "stdout", "stderr", "log(info)", "log(warning)", "log(error)":
        s.run(ops.PrintV2(input="", output_stream=stream, end=""))
    s.run(ops.Print(input=s.fed([1, 2]), data=[3], first_n=0))
    s.fails(ops.PrintV2(input="oak", output_stream="printer"))
    s.fails(ops.PrintV2(input=s.fed(["oak", "elm"])))
    s.fails(ops.PrintV2(input="oak", output_stream="file://no/such/folder"))


@scenario
def letter_case(s):
    # Every letter with case that both Python's and TensorFlow's Unicode versions know.
    newer = {0x2C2F, 0x2C5F, 0xA7C0, 0xA7C1, *range(0xA7D0, 0xA7DA), *range(0x10570, 0x105BD)}
    letters = [
        char
        for char in map(chr, range(1, sys.maxunicode + 1))
        if char.lower() != char.upper() and ord(char) not in newer
    ]
    assert unicodedata.unidata_version == "14.0.0", "extend `newer`"
    sigmas = "ΑΣ ΑΣΑ Σ Α.Σ ΑΣ'Α ΑΣ' 1Σ ΆΣ ΣΣ"
    texts = s.fed(strings([" ".join(letters), sigmas, b"A\xffB\xe6\xb0C", b"A\x80\xce\xa3", "É\0"]))
    s.run(tf.strings.lower(texts, "utf-8"), tf.strings.upper(texts, "utf-8"))


@scenario
def malformed_text(s):
    random = np.random.default_rng(2)
    alphabet = [0, 0, 0x10, 0x41, 0x80, 0x9F, 0xA0, 0xBF, 0xC2, 0xD8, 0xDC, 0xE0, 0xED, 0xF0, 0xF4]
    texts = [bytes(random.choice(alphabet, size % 9).tolist()) for size in range(90)]
    texts = s.fed(strings(texts))
    for name in [
        "utf8",
        "UTF-16",
        "UTF-16-BE",
        "UTF-16LE",
        "UTF-32",
        "UTF-32-BE",
        "UTF-32LE",
        "US-ASCII",
        "latin1",
    ]:
        s.run(ops.UnicodeDecodeWithOffsets(input=texts, input_encoding=name))
    for name in "UTF-8", "UTF-16", "UTF-32":
        for marked in (
            b"\xff\xfe\0\0A\0\0\0",
            b"\xfe\xff\0A",
            b"\0\0\xfe\xff\0\0\0A",
            b"\xef\xbb\xbf",
        ):
            s.run(ops.UnicodeDecode(input=s.fed(strings([marked])), input_encoding=name))
    for name in "UTF-8", "UTF-16-BE", "UTF-32-BE":
        s.run(tf.strings.unicode_transcode(texts, "UTF-16-BE", name))
        s.run(tf.strings.unicode_transcode(texts, "UTF-8", name, "ignore", 63, True))
    s.fails(tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", "strict"))
    s.fails(tf.strings.unicode_transcode(texts, "runes", "UTF-8"))


@scenario
def number_formats(s):
    reals = s.fed([0.0, -0.0, 1.5, -2.5e-7, 123456789.0, 1e300, np.inf, np.nan], tf.float64)
    for fill in "", " ", "+", "-", "0", "#":
        s.run(tf.as_string(s.fed([-(2**63), 0, 7], tf.int64), width=5, fill=fill))
        s.run(tf.as_string(s.fed(["oak"]), width=5, fill=fill))
        s.run(tf.as_string(reals, precision=0, width=9, fill=fill))
        s.run(tf.as_string(reals, shortest=True, fill=fill))
        s.run(tf.as_string(reals, precision=20, scientific=True, fill=fill))
    s.fails(tf.as_string(reals, fill="x"))
    s.fails(tf.as_string(s.fed(1), precision=2))
    texts = ["0x1A", "-0x1p3", "1e400", "1e-400", "+5", "-Infinity", "nan(1)", "\t.5\n", "1."]
    s.run(tf.strings.to_number(s.fed(texts), tf.float64))
    for text in "+-5", "- 5", ".", "1e", "0x", "5\0":
        s.fails(tf.strings.to_number(s.fed(strings([text]))))


@scenario
def hashes(s):
    texts = s.fed([bytes(range(255, 255 - size, -1)) for size in range(70)])
    s.run(ops.StringToHashBucket(string_tensor=texts, num_buckets=2**31 - 1))
    s.run(ops.StringToHashBucketFast(input=texts, num_buckets=2**62))
    s.run(ops.StringToHashBucketStrong(input=texts, num_buckets=2**62, key=[-1, 5]))
