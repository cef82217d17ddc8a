"""The studio's live parts in headless Chromium, against real nodes."""

import shutil

import numpy as np
import pytest
from browser import Tab, chromium, studio
from tf2_msgs.msg import TFMessage

import gam_recognition as gam
from gam_recognition.geometry.transforms import rigid
from gam_recognition.io import messages
from gam_recognition.nodes.qos import STATIC_TF
from gam_recognition.synthetic.render import sensed_depth

NODES = ("view_matcher", "gam_scorer")


@pytest.fixture
def tab(robot, tmp_path):
    options = ("--image", "cam/image", "--depth", "depth", "--namespace", robot.namespace)
    with chromium() as context, studio(tmp_path, *options) as address:
        yield Tab(context, f"{address}#try")


def wait_for(robot, locator):
    """The robot's camera only runs while the robot waits."""
    robot.until(locator.is_visible, f"the page never showed {locator}")


def test_the_live_view_shows_the_nodes_results_and_their_health(
    robot, tab, model_folder, sweep, tmp_path
):
    wait_for(robot, tab.text("No node is running"))
    wait_for(robot, tab.text(f"No publisher on /{robot.namespace}/cam/image"))
    shutil.copytree(model_folder, tmp_path, dirs_exist_ok=True)
    base_from_camera = rigid(np.eye(3), np.array([1, 2, 3]))
    link = messages.transform(
        messages.header(0, "base"), f"{robot.namespace}_camera", base_from_camera
    )
    robot.publish(TFMessage, "/tf_static", {"transforms": [link]}, STATIC_TF)
    robot.start(*NODES, models=tmp_path, target_frame="base", gripper="suction:0.02")
    wait_for(robot, tab.row("view_matcher").filter(has_text="No publisher on"))

    robot.frame, robot.depth = sweep[0], sensed_depth(sweep[0])
    wait_for(robot, soup := tab.row("soup", "Found").filter(has_text="the best, in yellow"))
    distance = soup.inner_text().split(" z ")[1].split()[0]
    assert float(distance) == pytest.approx(1000 * sweep[0].poses[1][2, 3], abs=15)
    wait_for(robot, tab.row("gam_scorer").filter(has_text="frames a second"))
    assert tab.page.locator(".camera img").first.evaluate("image => image.naturalWidth") == 640
    assert not robot.node.count_subscribers("overlay")

    readers = robot.node.count_subscribers("cam/image")
    tab.go("Library")
    tab.press("Forget", tab.card("soup"))
    robot.sees(["cereal", "leaflet"])
    robot.until(lambda: robot.node.count_subscribers("cam/image") == readers - 1)
    tab.press("Undo")
    robot.sees(["cereal", "leaflet", "soup"])


def test_an_object_is_captured_and_a_missed_frame_added(robot, tab, photos, tmp_path):
    robot.start(*NODES, models=tmp_path)
    tab.go("Teach")
    tab.press("Use the camera")
    robot.frame, robot.depth = photos[0], sensed_depth(photos[0])
    wait_for(robot, tab.page.locator(".camera img").first)
    tab.press("Capture")
    wait_for(robot, tab.text("Depth gives the size."))
    tab.press("Done")
    tab.teach("cereal")
    robot.sees(["cereal"])
    (view,) = gam.load_model(tmp_path / "cereal.gam").views
    assert view.camera.matrix == pytest.approx(photos[0].camera.matrix)
    assert view.depth.any()

    robot.frame, robot.depth = photos[3], sensed_depth(photos[3])
    robot.sees([])
    tab.go("Try it")
    wait_for(robot, tab.row("cereal", "Not found"))
    tab.press("Why?")
    wait_for(robot, tab.row("cereal", "Not found").filter(has_text="Lost at"))
    tab.press("Add as a view")
    wait_for(robot, tab.text("Added this picture to cereal"))
    robot.sees(["cereal"])
