"""The conventions of camera topics."""

from typing import Any

import numpy as np

from gam_recognition.geometry.camera import intrinsics_of

_TRANSPORTS = ("compressed", "compressedDepth", "zstd")


def base_topic(image_topic: str) -> str:
    """Without the suffix of image_transport."""
    base, _, transport = image_topic.rpartition("/")
    return base if transport in _TRANSPORTS else image_topic


def info_topic_of(image_topic: str) -> str:
    folder, slash, _ = base_topic(image_topic).rpartition("/")
    return f"{folder}{slash}camera_info"


def is_rectified(image_topic: str, info: Any) -> bool:
    """Whether the image goes with the CameraInfo's P, and not with its K and D."""
    words = base_topic(image_topic).rpartition("/")[2].replace("rectified", "rect").split("_")
    k, _, p = intrinsics_of(info)
    # RealSense calls all streams of a depth sensor image_rect_raw, also a D405's distorted colour.
    # Its CameraInfo has no rectification: P is K. So does that of image_proc's image_rect, if the
    # driver left P at K, which is why `raw` is heard too.
    return "rect" in words and not ("raw" in words and np.allclose(k, p))
