"""Messages, launch files and the parameter file."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from ament_index_python.packages import get_package_prefix, get_package_share_directory
from rclpy.serialization import deserialize_message, serialize_message

from gam_recognition.geometry.symmetry import Symmetry
from gam_recognition.io.bag_writer import typestore
from gam_recognition.model.joints import Axis
from gam_recognition.model.result import Detection, JointPosition, Result
from gam_recognition.msg import Detections
from gam_recognition.nodes import conversions
from gam_recognition.nodes.parameters import NODES

SHARE = Path(get_package_share_directory("gam_recognition"))
UPSTREAM_HASHES = {
    "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
    "vision_msgs/msg/Detection2DArray": (
        "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    ),
    "vision_msgs/msg/Detection3DArray": (
        "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"
    ),
    "moveit_msgs/msg/CollisionObject": (
        "74b0acd6d56be032bf4f764b2c2633f50588b5fb2bd71e97206c59052747cf7e"
    ),
}


@pytest.mark.parametrize(("kind", "digest"), UPSTREAM_HASHES.items())
def test_foreign_messages_are_the_upstream_ones_on_the_wire(kind, digest):
    package, _, name = kind.split("/")
    description = Path(get_package_share_directory(package), "msg", f"{name}.json")
    if not description.exists():
        pytest.skip("this ROS distribution has no type hashes")
    hashes = {
        entry["type_name"]: entry["hash_string"]
        for entry in json.loads(description.read_text())["type_hashes"]
    }
    assert hashes[kind] == f"RIHS01_{digest}"
    if package != "moveit_msgs":
        assert typestore().hash_rihs01(kind) == hashes[kind]


@pytest.mark.parametrize("path", sorted((SHARE / "launch").iterdir()), ids=lambda path: path.name)
def test_launch_files_name_real_nodes_parameters_and_arguments(path):
    tree = ElementTree.parse(path).getroot()
    declared = {argument.get("name") for argument in tree.findall("arg")}
    assert set(re.findall(r"\$\(var (\w+)\)", path.read_text())) <= declared
    for node in (node for node in tree.iter("node") if node.get("pkg") == "gam_recognition"):
        assert Path(
            get_package_prefix("gam_recognition"), "lib/gam_recognition", node.get("exec")
        ).exists()
        if node.get("exec") in NODES:
            assert node.get("respawn") == "true"
            assert {p.get("name") for p in node.findall("param[@name]")} <= {
                p.name for p in NODES[node.get("exec")]
            }
    for include in tree.iter("include"):
        included = ElementTree.parse(SHARE / "launch" / Path(include.get("file")).name)
        assert {a.get("name") for a in include} <= {a.get("name") for a in included.findall("arg")}


def test_the_parameter_file_has_every_default_and_description():
    text = (SHARE / "config/parameters.yaml").read_text()
    sections = yaml.safe_load(text)
    for node, parameters in NODES.items():
        # The folders are arguments of the launch file.
        own = [parameter for parameter in parameters if parameter.name not in ("models", "photos")]
        assert sections[f"/**/{node}"]["ros__parameters"] == {
            parameter.name: parameter.default for parameter in own
        }
        assert all(f"# {parameter.description}" in text for parameter in own)


def test_joints_and_symmetries_survive_a_message():
    joints = (
        JointPosition(
            "lid", "revolute", "a", "b", 0.5, True, None, 0.01, Axis((1, 2, 3), (0, 0, 1))
        ),
        JointPosition("tray", "prismatic", "a", "c", 12, False, 0.0, reading=0.0, unit="bar"),
    )
    outline, symmetry = (np.array([(0, 0), (9, 0), (9, 9)]),), (Symmetry((0, 0, 1), (1, 0, 0), 2),)
    found = Detection("box", 0, 1, (0, 0, 10, 10), outline, joints=joints, symmetry=symmetry)
    fields = conversions.detections({}, Result((found,), (20, 20), (), (), {}, {}), [], "")
    wire = serialize_message(conversions.to_message(Detections, fields))
    back = conversions.detection_from(deserialize_message(wire, Detections).detections[0])
    assert (back.joints, back.symmetry) == (joints, symmetry)
