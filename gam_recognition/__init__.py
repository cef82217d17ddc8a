"""Teach an object from a few photos, then recognise it in clutter."""

from gam_recognition.appearance.model import Model
from gam_recognition.appearance.summary import Summary, summarise
from gam_recognition.appearance.teaching import teach
from gam_recognition.articulated.model import PartsModel
from gam_recognition.articulated.teaching import teach_parts
from gam_recognition.drawing.overlay import draw_overlay
from gam_recognition.errors import InputError
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.grasp import mark_point
from gam_recognition.io.calibration import read_camera
from gam_recognition.io.images import read_image
from gam_recognition.io.model_file import load_model, save_model
from gam_recognition.io.model_folder import load_models
from gam_recognition.recognizer import Recognizer
from gam_recognition.results import Detection, Result
from gam_recognition.two_view import TwoViewResult, filter_affine_matches, filter_matches

__all__ = [
    "Camera",
    "Detection",
    "InputError",
    "Model",
    "PartsModel",
    "Recognizer",
    "Result",
    "Summary",
    "TwoViewResult",
    "draw_overlay",
    "filter_affine_matches",
    "filter_matches",
    "load_model",
    "load_models",
    "mark_point",
    "read_camera",
    "read_image",
    "save_model",
    "summarise",
    "teach",
    "teach_parts",
]
