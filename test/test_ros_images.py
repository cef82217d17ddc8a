import pickle
import re
import struct
import subprocess
import sys
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import gam_recognition as gam
from gam_recognition.io.ros_images import decode_depth, decode_image

WIDTH, HEIGHT = 24, 18
CHANNELS = {
    "mono": 1,
    "rgb": 3,
    "bgr": 3,
    "rgba": 4,
    "bgra": 4,
    **{f"bayer_{p}": 1 for p in ("rggb", "bggr", "gbrg", "grbg")},
}


def message(encoding, pixels, padding=0, big_endian=False, height=HEIGHT):
    rows = (
        pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
        .reshape(len(pixels), -1)
        .view(np.uint8)
    )
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=99)
    return SimpleNamespace(
        encoding=encoding,
        width=WIDTH,
        height=height,
        step=rows.shape[1],
        is_bigendian=big_endian,
        data=rows.tobytes(),
    )


def noise(channels, dtype=np.uint8):
    return np.random.default_rng(channels).integers(
        0, np.iinfo(dtype).max, (HEIGHT, WIDTH, channels), dtype, endpoint=True
    )


def test_the_decoder_agrees_with_cv_bridge():
    pythons = [[sys.executable], ["/usr/bin/python3", "-I"]]
    python = next(
        (
            p
            for p in pythons
            if not subprocess.run([*p, "-c", "import cv_bridge"], capture_output=True).returncode
        ),
        None,
    )
    if not python:
        pytest.skip("needs cv_bridge, such as Debian's python3-cv-bridge")
    cases = [
        (f"{name}{bits}", noise(n, dtype))
        for name, n in CHANNELS.items()
        for bits, dtype in ((8, np.uint8), (16, np.uint16))
    ]
    cases.append(("yuv422", noise(2)))
    # cv_bridge gets plain rows; ours are padded and big-endian.
    asked = [
        (vars(message(*case)), "mono8" if case[0].startswith("mono") else "bgr8") for case in cases
    ]
    script = Path(__file__).with_name("cv_bridge_reference.py")
    answer = subprocess.run(
        [*python, script], input=pickle.dumps(asked), stdout=subprocess.PIPE, check=True
    )
    for case, expected in zip(cases, pickle.loads(answer.stdout), strict=True):
        assert np.abs(decode_image(message(*case, 6, True)).astype(int) - expected).max() <= 1, (
            case[0]
        )


def test_yuv_layouts_give_their_colour():
    y, u, v = 120, 90, 200
    expected = cv2.cvtColor(np.array([[[u, y], [v, y]]], np.uint8), cv2.COLOR_YUV2BGR_UYVY)[0, 0]
    for encodings, pattern in (
        (("yuv422", "uyvy"), (u, y, v, y)),
        (("yuv422_yuy2", "yuyv"), (y, u, y, v)),
    ):
        for encoding in encodings:
            assert (
                decode_image(message(encoding, np.tile(np.uint8(pattern), (HEIGHT, WIDTH // 2)), 4))
                == expected
            ).all()
    for encoding, pair in (("nv12", (u, v)), ("nv21", (v, u))):
        planes = np.vstack(
            [
                np.full((HEIGHT, WIDTH), y, np.uint8),
                np.tile(np.uint8(pair), (HEIGHT // 2, WIDTH // 2)),
            ]
        )
        assert np.abs(decode_image(message(encoding, planes, 8)).astype(int) - expected).max() <= 1


@pytest.mark.parametrize("bits", [10, 12])
def test_few_bits_in_16_fill_the_range(bits):
    assert np.array_equal(
        decode_image(message("mono16", noise(1).astype(np.uint16) << (bits - 8))), noise(1)[..., 0]
    )


def test_compressed_images_follow_their_format():
    def compressed(described, pixels):
        return decode_image(
            SimpleNamespace(format=described, data=cv2.imencode(".png", pixels)[1].tobytes())
        )

    assert np.array_equal(compressed("rgb8; png compressed bgr8", noise(3)), noise(3))
    assert np.array_equal(compressed("rgb8; png compressed rgb8", noise(3)), noise(3)[..., ::-1])
    assert np.array_equal(compressed("png", noise(3)), noise(3))
    assert np.array_equal(
        compressed("bayer_grbg8; png compressed ", noise(1)),
        decode_image(message("bayer_grbg8", noise(1))),
    )


def test_depth_in_all_its_forms():
    millimetres = noise(1, np.uint16)[..., 0]
    assert np.array_equal(decode_depth(message("16UC1", millimetres, 2, True)), millimetres)
    assert np.array_equal(
        decode_depth(message("32FC1", np.float32(millimetres / 7), 4, True)),
        np.float32(millimetres / 7),
    )
    data = struct.pack("<iff", 0, 10100, -1009) + cv2.imencode(".png", millimetres)[1].tobytes()
    assert np.array_equal(
        decode_depth(SimpleNamespace(format="16UC1; compressedDepth png", data=data)), millimetres
    )
    assert np.allclose(
        decode_depth(SimpleNamespace(format="32FC1; compressedDepth", data=data)),
        10100 / (millimetres + 1009.0),
    )


def test_other_encodings_are_refused_by_name():
    with pytest.raises(gam.InputError, match="64FC1"):
        decode_image(message("64FC1", noise(8)))
    with pytest.raises(gam.InputError, match="h264"):
        decode_image(SimpleNamespace(format="h264", data=b"\0\0\1"))


def test_inconsistent_messages_are_refused_or_decoded_to_their_size():
    random, refused = np.random.default_rng(0), 0
    for _ in range(600):
        broken = message(
            random.choice(["bgr8", "mono16", "nv12", "yuyv", "bayer_rggb16", "rgba8"]), noise(8)
        )
        field = random.choice(["width", "height", "step"])
        setattr(broken, field, int(random.choice([0, 1, 3, 17, 20, 1000, 2**32 - 1])))
        broken.data = broken.data[: random.choice([0, 100, 10**6, 10**6])]
        try:
            assert decode_image(broken).shape[:2] == (broken.height, broken.width)
        except gam.InputError:
            refused += 1
    assert 300 < refused < 600


def test_generic_encodings_and_tiff():
    deep = noise(1).astype(np.uint16) << 2
    assert np.array_equal(decode_image(message("16UC1", deep)), noise(1)[..., 0])
    assert np.array_equal(decode_image(message("8UC4", noise(4))), noise(4)[..., :3])
    # compressed_image_transport writes a TIFF's channels as they came.
    data = cv2.imencode(".tiff", noise(3))[1].tobytes()
    tiff = SimpleNamespace(format="rgb8; tiff compressed ", data=data)
    assert np.array_equal(decode_image(tiff), decode_image(message("rgb8", noise(3))))


def rvl(depth):
    """A slow, obvious encoder."""
    numbers, last = [], 0
    for holes, values in re.findall("(0*)(1*)", "".join("01"[bool(v)] for v in depth.flat))[:-1]:
        numbers.append([len(holes), len(values)])
    valid = iter(depth[depth > 0].tolist())
    for run in numbers:
        for value in islice(valid, run[1]):
            change = (value - last + 32768) % 65536 - 32768
            run.append(2 * change if change >= 0 else -2 * change - 1)
            last = value
    nibbles = ""
    for number in (number for run in numbers for number in run):
        *low, top = map(int, reversed(f"{number:o}"))
        nibbles += "".join(f"{digit + 8:x}" for digit in low) + f"{top:x}"
    words = [int(nibbles[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(nibbles), 8)]
    return bytes(12) + np.array([*depth.shape[::-1], *words], "<u4").tobytes()


def test_rvl_depth():
    random = np.random.default_rng(0)
    depth = random.integers(0, 65536, (20, 30), np.uint16) * (random.random((20, 30)) > 0.3)
    data, described = rvl(depth), "16UC1; compressedDepth rvl"
    assert np.array_equal(decode_depth(SimpleNamespace(format=described, data=data)), depth)
    for length in range(0, len(data) - 4, 97):
        with pytest.raises(gam.InputError, match="RVL"):
            decode_depth(SimpleNamespace(format=described, data=data[:length]))
