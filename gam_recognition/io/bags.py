"""A bag as a source of frames, with their calibration, depth and transforms."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Gain
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.frames import FrameTree, nanoseconds
from gam_recognition.io.bag_messages import BagMessages
from gam_recognition.io.frame import Source, SourceFrame, Warn
from gam_recognition.io.ros_images import decode_depth, decode_image, is_depth
from gam_recognition.io.stamps import DEPTH_TOLERANCE, StampBuffer
from gam_recognition.io.topics import base_topic, info_topic_of, is_rectified

_LOOKAHEAD = 8
"""Frames that wait, because their depth and transforms may have been recorded after them."""


def open_bag(
    path: Path, warn: Warn, topic: str | None = None, depth_topic: str | None = None
) -> Source:
    bag = BagMessages(path, warn)
    firsts: dict[str, Any] = {
        name: bag.first(name)
        for name in bag.topics("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
    }
    firsts = {name: message for name, message in firsts.items() if message is not None}
    cameras = [name for name, message in firsts.items() if not is_depth(message)]
    if topic or not cameras:  # 16UC1 may be a grey camera.
        cameras = [name for name in firsts if name in cameras or "depth" not in name.lower()]
    image = _choose(path, "image", "--topic", cameras, topic)
    frame_id = firsts[image].header.frame_id
    depths = [
        name
        for name, message in firsts.items()
        if base_topic(name) != base_topic(image) and (depth_topic or is_depth(message))
    ]
    registered = [
        name for name in depths if depth_topic or firsts[name].header.frame_id == frame_id
    ]
    depth = (
        _choose(path, "depth", "--depth-topic", registered, depth_topic)
        if registered or depth_topic
        else None
    )
    if depths and not depth:
        warn(
            f"{path}: {', '.join(depths)} is not in the frame {frame_id}, so it is not used; if "
            "it is registered, pass --depth-topic"
        )
    infos = bag.topics("sensor_msgs/msg/CameraInfo")
    info = info_topic_of(image)
    if info not in infos:
        info = next(
            (t for t in infos if (m := bag.first(t)) and m.header.frame_id == frame_id), info
        )
    length = sum(number for (name, _), number in bag.counts.items() if name == image)
    return Source(str(path), True, length, lambda: _frames(bag, image, depth, info, warn))


def _choose(path: Path, what: str, option: str, topics: list[str], wanted: str | None) -> str:
    if wanted:
        name = "/" + wanted.lstrip("/")
        topics_named = [
            t for t in topics if name in ("/" + t.lstrip("/"), "/" + base_topic(t).lstrip("/"))
        ]
        if not topics_named:
            raise InputError(
                f"{path}: no {what} topic {wanted}; it has {', '.join(topics) or 'none'}"
            )
        return topics_named[0]
    # A compressed copy is no second camera. In order, the raw topic comes first and zstd last.
    distinct = list({base_topic(name): name for name in sorted(topics, reverse=True)}.values())
    if len(distinct) != 1:
        choice = f"several {what} topics; choose with {option}: {', '.join(topics)}"
        raise InputError(f"{path}: {choice if distinct else f'no {what} topic'}")
    return distinct[0]


def _frames(
    bag: BagMessages, image: str, depth: str | None, info: str, warn: Warn
) -> Iterator[SourceFrame]:
    transforms, depths, gain = FrameTree(), StampBuffer(4 * _LOOKAHEAD), Gain()
    tf_topics = bag.topics("tf2_msgs/msg/TFMessage")
    waiting: deque[tuple[int, Any, Any]] = deque()

    def release(keep: int) -> Iterator[SourceFrame]:
        while len(waiting) > keep:
            index, message, own_info = waiting.popleft()
            stamp = nanoseconds(message.header.stamp)
            try:
                pixels = decode_image(message, gain)
            except InputError as error:
                if index == 0 and "not supported" in str(error):
                    raise InputError(f"{bag.path}: {image}: {error}") from None
                warn(f"{bag.path}: skipped frame {index}: {error}")
                continue
            camera = depth_image = None
            try:
                if own_info:
                    camera = Camera.from_info(own_info, rectified=is_rectified(image, own_info))
                near = depths.nearest(stamp, DEPTH_TOLERANCE)
                depth_image = near and decode_depth(near)
            except InputError as error:
                warn(f"{bag.path}: {error}")
            frame_id = message.header.frame_id or "camera"
            yield SourceFrame(
                str(bag.path),
                index,
                str(index),
                pixels,
                stamp,
                camera,
                depth_image,
                frame_id,
                transforms,
            )

    indices, latest_info = count(), bag.first(info)
    for topic, message in bag.read([image, depth or image, info, *tf_topics]):
        if topic == image:
            waiting.append((next(indices), message, latest_info))
            yield from release(_LOOKAHEAD)
        elif topic == depth:
            depths.add(message)
        elif topic == info:
            latest_info = message
            if waiting and nanoseconds(message.header.stamp) <= nanoseconds(
                waiting[-1][1].header.stamp
            ):
                waiting[-1] = (*waiting[-1][:2], message)
        else:
            transforms.add(message, static=topic.endswith("tf_static"))
    yield from release(0)
