"""Print a grasp point's pose in the robot's base frame.

Usage: grasp_pose.py OBJECT GRASP_POINT BASE_FRAME
"""

import sys
import time

import numpy as np
import rclpy
from rclpy.action import ActionClient
from tf2_msgs.msg import TFMessage

from gam_recognition.action import FindObject
from gam_recognition.geometry.frames import FrameTree, nanoseconds
from gam_recognition.geometry.transforms import from_quaternion, quaternion_of
from gam_recognition.nodes.qos import STATIC_TF


def main(name: str, grasp: str, base: str) -> str | None:
    rclpy.init()
    node = rclpy.create_node("grasp_pose")
    # A tf2_ros.Buffer does the same, where it is installed.
    frames = FrameTree()
    node.create_subscription(TFMessage, "/tf", frames.add, 100)
    node.create_subscription(
        TFMessage, "/tf_static", lambda tf: frames.add(tf, static=True), STATIC_TF
    )

    client = ActionClient(node, FindObject, "find_object")
    if not client.wait_for_server(20):
        return "gam_scorer is not running"
    sent = client.send_goal_async(FindObject.Goal(object=name, timeout=10.0))
    rclpy.spin_until_future_complete(node, sent)
    if not sent.result().accepted:
        return "gam_scorer is not active"
    answer = sent.result().get_result_async()
    rclpy.spin_until_future_complete(node, answer)
    result = answer.result().result
    if result.error:
        return result.message

    points = [p for p in result.detections[0].grasp_points if p.name == grasp and p.has_pose]
    if not points:
        return f"{grasp} has no pose. {result.detections[0].no_pose_reason}"
    # The camera's pose when the image was taken, not now: the arm may have moved since.
    stamp, deadline = nanoseconds(result.header.stamp), time.monotonic() + 5
    while (camera := frames.lookup(base, result.header.frame_id, stamp)) is None:
        if time.monotonic() > deadline:
            return f"TF does not connect {result.header.frame_id} to {base}"
        rclpy.spin_once(node, timeout_sec=0.1)
    p, q = points[0].pose.position, points[0].pose.orientation
    pose = camera @ from_quaternion(np.array([p.x, p.y, p.z]), np.array([q.x, q.y, q.z, q.w]))
    print(*(f"{value:.5f}" for value in (*pose[:3, 3], *quaternion_of(pose))))
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:4]) if len(sys.argv) >= 4 else __doc__)
