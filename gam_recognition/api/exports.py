"""The names of `gam_recognition`."""

from gam_recognition.api.recognizer import Recognizer
from gam_recognition.api.saving import save_model
from gam_recognition.base.errors import InputError
from gam_recognition.drawing.overlay import draw_overlay
from gam_recognition.geometry.camera import Camera
from gam_recognition.grasping.grippers import ParallelGripper, SuctionCup
from gam_recognition.grasping.planner import pick_order, sample_grasps
from gam_recognition.grasping.points import mark_point
from gam_recognition.io.calibration import read_camera
from gam_recognition.io.grippers import read_gripper
from gam_recognition.io.images import read_image
from gam_recognition.io.meshes import read_mesh
from gam_recognition.io.model_file import load_model
from gam_recognition.io.model_folder import load_models
from gam_recognition.io.sources import read_frame
from gam_recognition.io.urdf_reader import read_urdf
from gam_recognition.matching.two_view import TwoViewResult, filter_affine_matches, filter_matches
from gam_recognition.model.model import Model
from gam_recognition.model.result import Detection, Grasp, Result
from gam_recognition.teaching.mechanisms import teach_parts
from gam_recognition.teaching.photos import teach
from gam_recognition.teaching.robots import teach_robot
from gam_recognition.teaching.summary import Summary, summarise

__all__ = [
    "Camera",
    "Detection",
    "Grasp",
    "InputError",
    "Model",
    "ParallelGripper",
    "Recognizer",
    "Result",
    "SuctionCup",
    "Summary",
    "TwoViewResult",
    "draw_overlay",
    "filter_affine_matches",
    "filter_matches",
    "load_model",
    "load_models",
    "mark_point",
    "pick_order",
    "read_camera",
    "read_frame",
    "read_gripper",
    "read_image",
    "read_mesh",
    "read_urdf",
    "sample_grasps",
    "save_model",
    "summarise",
    "teach",
    "teach_parts",
    "teach_robot",
]
