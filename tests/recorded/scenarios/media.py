"""Image files, QR's signs and the later draws of random ops. Recording needs Pillow."""

import io
import struct
import zlib

import numpy as np
import tensorflow as tf
from PIL import Image
from recorder import scenario

ops = tf.raw_ops
# The row and column at which each pass of an interlaced PNG starts, and its steps.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
ADAM7 += [(1, 0, 2, 1)]


def picture(height=19, width=21):
    """Gradients with noise, so that every DCT method and way of upsampling gives other pixels."""
    y, x = np.mgrid[:height, :width]
    smooth = np.stack([y * 200 // height, x * 200 // width, (x + y) % 8 * 25], axis=-1)
    noise = np.random.default_rng(0).integers(0, 50, smooth.shape)
    return Image.fromarray((smooth + noise).astype(np.uint8))


def saved(image, file_format, **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def png(color_type, depth, *, transparent=False, interlaced=False):
    """Pillow cannot write every depth, nor interlace."""

    def chunk(name, body):
        check = zlib.crc32(name + body)
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", check)

    random = np.random.default_rng(depth)
    channels = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[color_type]
    pixels = random.integers(0, 1 << depth, (5, 6, channels))
    rows = b""
    for top, left, down, across in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in pixels[top::down, left::across]:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            rows += b"\0" + np.packbits(bits.astype(np.uint8)).tobytes()
    file = b"\x89PNG\r\n\x1a\n"
    file += chunk(b"IHDR", struct.pack(">IIBBBBB", 6, 5, depth, color_type, 0, 0, interlaced))
    if color_type == 3:
        file += chunk(b"PLTE", random.bytes(3 << depth))
    if transparent:
        key = pixels[0, 0].astype(">u2").tobytes()
        file += chunk(b"tRNS", b"\0\x80" if color_type == 3 else key)
    return file + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


@scenario
def jpeg_kinds(s):
    files = [saved(picture(), "JPEG", subsampling=mode) for mode in range(3)]
    files += [saved(picture(), "JPEG", progressive=True), saved(picture().convert("L"), "JPEG")]
    for file in map(s.fed, files):
        s.run([ops.DecodeJpeg(contents=file, channels=channels) for channels in (0, 1)])
    inks = s.fed(saved(picture().convert("CMYK"), "JPEG"))
    s.run(ops.DecodeJpeg(contents=inks))
    s.fails(ops.DecodeJpeg(contents=inks, channels=1))
    s.fails(ops.DecodeImage(contents=inks, channels=4))


@scenario
def jpeg_options(s):
    file = s.fed(saved(picture(), "JPEG"))
    s.run([ops.DecodeJpeg(contents=file, ratio=ratio) for ratio in (2, 4, 8)])
    s.run(ops.DecodeJpeg(contents=file, fancy_upscaling=False))
    s.run(ops.DecodeJpeg(contents=file, dct_method="INTEGER_ACCURATE"))
    s.run(ops.DecodeImage(contents=file, dtype=tf.uint16), ops.DecodeGif(contents=file))
    s.fails(ops.DecodeBmp(contents=file))


@scenario
def truncated_jpeg(s):
    whole = saved(picture(48, 9), "JPEG", quality=95)
    file = s.fed(whole[:-60])
    s.fails(ops.DecodeJpeg(contents=file))
    s.fails(ops.DecodeJpeg(contents=file, acceptable_fraction=0.9))
    s.run(ops.DecodeJpeg(contents=file, acceptable_fraction=0.5))
    s.run(ops.DecodeJpeg(contents=file, try_recover_truncated=True))
    s.fails(ops.DecodeJpeg(contents=s.fed(whole[:100])))


@scenario
def png_kinds(s):
    files = [png(0, 1), png(0, 4, transparent=True), png(0, 16), png(2, 8, transparent=True)]
    files += [png(2, 16, interlaced=True), png(3, 2, interlaced=True), png(3, 4, transparent=True)]
    files += [png(4, 8), png(6, 8, interlaced=True), png(6, 16)]
    for file in map(s.fed, files):
        s.run([ops.DecodePng(contents=file, channels=channels) for channels in (0, 1, 3, 4)])
        s.run(ops.DecodePng(contents=file, dtype=tf.uint16))
    s.run(ops.DecodeImage(contents=s.fed(png(2, 16)), dtype=tf.float32))
    s.fails(ops.DecodePng(contents=s.fed(png(2, 8)[:-30])))


@scenario
def png_encoding(s):
    random = np.random.default_rng(1)
    for channels, dtype in [(1, np.uint8), (2, np.uint16), (3, np.uint8), (4, np.uint16)]:
        image = s.fed(random.integers(0, np.iinfo(dtype).max, (4, 5, channels), dtype))
        # Compressed bytes depend on the version of zlib.
        s.run(ops.EncodePng(image=image, compression=0))
        s.run(ops.DecodePng(contents=ops.EncodePng(image=image), dtype=dtype))
    batch = s.fed(random.integers(0, 255, (2, 1, 3, 2, 3), np.uint8))
    s.run(ops.EncodePng(image=batch, compression=0))
    s.run(ops.EncodePng(image=s.fed(np.zeros((0, 2, 2, 3), np.uint8))))
    s.fails(ops.EncodePng(image=s.fed(np.zeros((0, 2, 3), np.uint8))))


@scenario
def gif_frames(s):
    frames = [picture(17, 16).quantize(16).convert("RGB")]
    for step in range(2):
        frames.append(frames[-1].copy())
        frames[-1].paste((255, 90 * step, 0), (2 + 5 * step, 3, 9 + 5 * step, 8))
    animation = saved(frames[0], "GIF", save_all=True, append_images=frames[1:])
    file = s.fed(animation)
    s.run(ops.DecodeImage(contents=file), ops.DecodeImage(contents=file, expand_animations=False))
    s.run(ops.DecodeGif(contents=s.fed(animation[:-1])))
    s.fails(ops.DecodePng(contents=file))
    s.fails(ops.DecodeImage(contents=file, channels=1))
    still = s.fed(saved(frames[0].quantize(16), "GIF", interlace=True, transparency=3))
    s.run(ops.DecodePng(contents=still))


@scenario
def bmp_kinds(s):
    for mode in ("L", "RGB", "RGBA"):
        file = s.fed(saved(picture(3, 5).convert(mode), "BMP"))
        s.run([ops.DecodeBmp(contents=file, channels=channels) for channels in (0, 3, 4)])
    s.fails(ops.DecodeImage(contents=s.fed(saved(picture(3, 5).convert("1"), "BMP"))))
    s.fails(ops.DecodeImage(contents=s.fed(saved(picture(3, 5), "BMP")[:-1])))


@scenario
def qr_signs(s):
    random = np.random.default_rng(2)
    for dtype in (np.float32, np.float64, np.complex64, np.complex128):
        for shape in [(1, 1), (2, 4, 3), (3, 5)]:
            real, imaginary = random.standard_normal((2, *shape))
            matrix = real + 1j * imaginary if np.dtype(dtype).kind == "c" else real
            fed = s.fed(matrix.astype(dtype))
            s.run(ops.Qr(input=fed), ops.Qr(input=fed, full_matrices=True))
    s.run(ops.Qr(input=s.fed(random.standard_normal((19, 18)).astype(np.float32))))
    s.run(ops.Qr(input=s.fed([[-2.0, 1.0], [0.0, 3.0]])), ops.Qr(input=s.fed(np.zeros((2, 2)))))
    s.run(ops.Qr(input=s.fed(np.zeros((3, 0))), full_matrices=True))
    s.fails(ops.Qr(input=s.fed([1.0, 2.0])))


@scenario
def later_random_draws(s):
    seeds = {"seed": 7, "seed2": -3}
    shape = s.fed([5])
    draws = [
        op(shape=shape, dtype=dtype, **seeds)
        for op in (ops.RandomUniform, ops.RandomStandardNormal, ops.TruncatedNormal)
        for dtype in (tf.float32, tf.float64)
    ]
    draws += [
        ops.RandomUniformInt(shape=shape, minval=-9, maxval=1000, **seeds),
        ops.RandomShuffle(value=s.fed(np.arange(70, dtype=np.int8)), **seeds),
        ops.Multinomial(logits=s.fed([[0.0, 1.0, 2.0]] * 2), num_samples=5, **seeds),
    ]
    for _ in range(3):
        s.run(draws)
    # A node with the same seeds has its own counter.
    s.run(ops.RandomUniform(shape=shape, dtype=tf.float32, **seeds))
