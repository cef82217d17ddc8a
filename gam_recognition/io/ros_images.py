"""The one decoder of ROS image messages, for nodes and for bags. It imports nothing of ROS."""

import io
import struct
from typing import Any

import cv2
import numpy as np
from PIL import Image

from gam_recognition import _core
from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import MAX_PIXELS, Array, Gain, split_alpha

# Sample type, samples a pixel, and the conversion to grey or BGR.
_Layout = tuple[str, int, int | None]
_COLOUR: dict[str, _Layout] = {
    "8UC1": ("u1", 1, None),
    "8UC3": ("u1", 3, None),
    "8UC4": ("u1", 4, cv2.COLOR_BGRA2BGR),
    "16UC1": ("u2", 1, None),
    "16UC3": ("u2", 3, None),
    "16UC4": ("u2", 4, cv2.COLOR_BGRA2BGR),
    "yuv422": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
    "nv12": ("u1", 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": ("u1", 1, cv2.COLOR_YUV2BGR_NV21),
} | {
    f"{name}{8 * size}": (f"u{size}", channels, conversion)
    for size in (1, 2)
    for name, channels, conversion in (
        ("mono", 1, None),
        ("bgr", 3, None),
        ("rgb", 3, cv2.COLOR_RGB2BGR),
        ("bgra", 4, cv2.COLOR_BGRA2BGR),
        ("rgba", 4, cv2.COLOR_RGBA2BGR),
        # OpenCV names a Bayer pattern after the second row and column.
        ("bayer_rggb", 1, cv2.COLOR_BayerBG2BGR),
        ("bayer_bggr", 1, cv2.COLOR_BayerRG2BGR),
        ("bayer_gbrg", 1, cv2.COLOR_BayerGR2BGR),
        ("bayer_grbg", 1, cv2.COLOR_BayerGB2BGR),
    )
}
_DEPTH = {"16UC1": "u2", "32FC1": "f4", "mono16": "u2"}
_DEPTH_HEADER = struct.Struct("<iff")


def is_depth(message: Any) -> bool:
    """Whether it may be depth. 16UC1 is also what some grey cameras send."""
    return _encoding(message) in ("16UC1", "32FC1")


def _encoding(message: Any) -> str:
    return (
        message.encoding if hasattr(message, "encoding") else message.format.split(";")[0].strip()
    )


def decode_image(message: Any, gain: Gain | None = None) -> Array:
    """An Image or CompressedImage as 8-bit grey or BGR. `gain` is that of its stream."""
    pixels = _compressed_image(message) if hasattr(message, "format") else _raw_image(message)
    return split_alpha(pixels, gain)[0]


def _compressed_image(message: Any) -> Array:
    encoding = _encoding(message)
    if "compressedDepth" in message.format or encoding == "32FC1":
        raise InputError(f"{message.format!r} is depth, not a camera image")
    if encoding == "zstd":
        raise InputError("the zstd transport is not supported; use the raw or compressed topic")
    image = _decompress(bytes(message.data), message.format)
    # The last word is what is stored. Where there is none, as for TIFF, nothing was converted.
    stored = message.format.partition("compressed")[2].strip() or encoding
    if encoding.startswith("bayer_") and encoding in _COLOUR and image.ndim == 2:
        return cv2.cvtColor(image, _COLOUR[encoding][2])
    swapped = image.ndim == 3 and stored.startswith("rgb") and "compressed" in message.format
    return image[..., 2::-1] if swapped else image


def _raw_image(message: Any) -> Array:
    encoding = message.encoding
    if encoding not in _COLOUR:
        raise InputError(f"the image encoding {encoding!r} is not supported")
    dtype, channels, conversion = _COLOUR[encoding]
    planar = encoding in ("nv12", "nv21")
    if (channels == 2 or planar) and (message.width % 2 or (planar and message.height % 2)):
        raise InputError(f"{encoding} cannot have the odd size {message.width}x{message.height}")
    image = _unpack(message, dtype, channels, message.height * 3 // 2 if planar else message.height)
    return image if conversion is None else cv2.cvtColor(image, conversion)


def decode_depth(message: Any) -> Array:
    """An Image or compressedDepth message as uint16 millimetres or float32 metres."""
    encoding = _encoding(message)
    if encoding not in _DEPTH:
        raise InputError(f"the depth encoding {encoding!r} is not supported")
    if not hasattr(message, "format"):
        return _unpack(message, _DEPTH[encoding], 1, message.height)
    start = _DEPTH_HEADER.size if "compressedDepth" in message.format else 0
    data = bytes(message.data)
    rvl = message.format.endswith("rvl")
    values = _expand_rvl(data[start:]) if rvl else _decompress(data[start:], message.format)
    if values.dtype != np.uint16 or values.ndim != 2 or (encoding == "32FC1" and not start):
        raise InputError(f"{message.format!r} does not hold 16-bit depth")
    if encoding != "32FC1":
        return values
    _, a, b = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, a / (values.astype(np.float32) - b), np.nan).astype(np.float32)


def _expand_rvl(data: bytes) -> Array:
    words = np.frombuffer(data, "<u4", len(data) // 4)
    try:
        width, height = words[:2].tolist()
        return _core.expand_rvl(words[2:], width, height)
    except (ValueError, TypeError):
        raise InputError("an RVL depth image is damaged or too large") from None


def _unpack(message: Any, dtype: str, channels: int, rows: int) -> Array:
    stored = np.dtype(dtype).newbyteorder(">" if message.is_bigendian else "<")
    data = np.frombuffer(message.data, np.uint8)
    line = message.width * channels * stored.itemsize
    if (
        min(message.width, message.height) < 4
        or message.step < line
        or len(data) < rows * message.step
    ):
        raise InputError(
            f"a {message.width}x{message.height} {message.encoding} image with a step of "
            f"{message.step} does not fit its {len(data)} bytes"
        )
    packed = np.ascontiguousarray(data[: rows * message.step].reshape(rows, message.step)[:, :line])
    image = packed.view(stored).astype(dtype, copy=False)
    return image.reshape(rows, message.width, channels) if channels > 1 else image


def _decompress(data: bytes, described: str) -> Array:
    try:
        # Pillow reads the size from the header, before any memory is spent.
        with Image.open(io.BytesIO(data)) as header:
            small = header.width * header.height <= MAX_PIXELS
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED) if small else None
    except (OSError, ValueError, Image.DecompressionBombError, cv2.error):
        image = None
    if image is None:
        raise InputError(
            f"a compressed image of format {described!r} is damaged, too large or not JPEG, PNG "
            "or TIFF"
        )
    return image
