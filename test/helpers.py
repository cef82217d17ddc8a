import json
from dataclasses import replace

import cv2
import numpy as np
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from gam_recognition.geometry.transforms import quaternion_of
from gam_recognition.io import messages
from gam_recognition.io.bag_writer import build, typestore

PERIOD = 10**9 // 30
START = 1000 * 10**9

LAPTOP = """<robot name="laptop"><link name="world"/>
<link name="base"><visual><origin xyz="0 0 0.009"/><geometry><box size="0.3 0.21 0.018"/></geometry>
</visual></link>
<link name="lid"><visual><origin xyz="0 0.004 0.105"/><geometry><box size="0.3 0.008 0.21"/>
</geometry></visual></link>
<joint name="stand" type="fixed"><parent link="world"/><child link="base"/></joint>
<joint name="hinge" type="revolute"><parent link="base"/><child link="lid"/>
<origin xyz="0 0.105 0.018" rpy="-0.3 0 0"/><limit lower="-0.1" upper="1.6"/></joint></robot>"""


def names(result):
    return sorted(detection.object for detection in result.detections)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def detections_in(output):
    return [json.loads(line)["detections"] for line in output.splitlines()]


def write_images(folder, images):
    folder.mkdir(parents=True)
    for index, image in enumerate(images):
        cv2.imwrite(str(folder / f"{index:02}.png"), image)
    return folder


def write_camera(path, camera):
    fields = {
        "image_width": camera.size[0],
        "image_height": camera.size[1],
        "camera_matrix": {"rows": 3, "cols": 3, "data": camera.matrix.ravel().tolist()},
        "distortion_model": camera.model,
        "distortion_coefficients": {"rows": 1, "cols": 5, "data": camera.distortion.tolist()},
    }
    path.write_text(yaml.safe_dump(fields))
    return path


def camera_records(renderings, topic="/cam/image_raw", depths=None, tf=None):
    """Topic, type, stamp and fields. Each image comes before its calibration, depth and TF."""
    for index, rendering in enumerate(renderings):
        stamp = START + index * PERIOD
        head = messages.header(stamp, "camera")
        yield topic, "sensor_msgs/msg/Image", stamp, messages.image(head, rendering.image)
        yield (
            "/cam/camera_info",
            "sensor_msgs/msg/CameraInfo",
            stamp + 1,
            messages.camera_info(head, rendering.camera),
        )
        if depths:
            late = messages.header(stamp + 4 * 10**6, "camera")
            yield (
                "/cam/depth",
                "sensor_msgs/msg/Image",
                stamp + 2,
                messages.image(late, depths[index]),
            )
        if tf:
            moves = [
                messages.transform(head, name, rendering.poses[item]) for name, item in tf.items()
            ]
            yield "/tf", "tf2_msgs/msg/TFMessage", stamp + 3, {"transforms": moves}


def write_bag(path, records, storage="MCAP", compression=None):
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC) if ros1 else typestore()
    if ros1:
        writer = rosbag1.Writer(path)
        writer.set_compression(writer.CompressionFormat.LZ4)
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    connections = {}
    with writer:
        for topic, kind, stamp, fields in records:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            if ros1:
                fields = {
                    key.upper() if len(key) == 1 else key: value for key, value in fields.items()
                }
            serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
            writer.write(connections[topic], stamp, serialize(build(store, kind, fields), kind))
    return path


def halved(rendering):
    """The same frame from a camera with 2x2 binning."""
    matrix = rendering.camera.matrix * [[0.5], [0.5], [1]] - [[0, 0, 0.25], [0, 0, 0.25], [0, 0, 0]]
    camera = replace(rendering.camera, size=(320, 240), matrix=matrix)
    return replace(
        rendering,
        image=cv2.resize(rendering.image, (320, 240), interpolation=cv2.INTER_AREA),
        camera=camera,
    )


def flat_grey(width=640, height=480):
    return np.full((height, width, 3), 128, np.uint8)


def write_poses(path, renderings, unit=1.0):
    """For the files of `write_images`. `unit` is the metres of one unit."""
    poses = [np.linalg.inv(rendering.poses[0]) for rendering in renderings]
    rows = [
        (f"{n:02}.png", *pose[:3, 3] / unit, *quaternion_of(pose)) for n, pose in enumerate(poses)
    ]
    path.write_text("\n".join(" ".join(map(str, row)) for row in rows))
    return path
