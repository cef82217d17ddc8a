"""Save one frame's overlay, and each instance's mask under its id.

Usage: save_masks.py FOLDER
"""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rclpy
from cv_bridge import CvBridge
from sensor_msgs.msg import Image

from gam_recognition.msg import Detections

TOPICS = {"detections": Detections, "instance_mask": Image, "overlay": Image}


def save(messages: dict[str, Any], folder: Path) -> None:
    bridge = CvBridge()
    folder.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / "overlay.png"), bridge.imgmsg_to_cv2(messages["overlay"], "bgr8"))
    labels = bridge.imgmsg_to_cv2(messages["instance_mask"])
    for label, detection in enumerate(messages["detections"].detections, 1):
        cv2.imwrite(str(folder / f"{detection.id}.png"), (labels == label) * np.uint8(255))


def main(folder: Path) -> None:
    rclpy.init()
    node = rclpy.create_node("save_masks")
    by_stamp: dict[tuple[int, int], dict[str, Any]] = defaultdict(dict)
    for topic, kind in TOPICS.items():

        def keep(message: Any, topic: str = topic) -> None:
            by_stamp[message.header.stamp.sec, message.header.stamp.nanosec][topic] = message

        node.create_subscription(kind, topic, keep, 10)
    while not (whole := [own for own in by_stamp.values() if len(own) == len(TOPICS)]):
        rclpy.spin_once(node)
    save(whole[0], folder)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) >= 2 else sys.exit(__doc__)
