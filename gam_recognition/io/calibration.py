"""Calibration files, as the common tools write them."""

import io
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import yaml

from gam_recognition.base.errors import InputError
from gam_recognition.base.pixels import Array, Size
from gam_recognition.geometry.camera import ANY_SIZE, Camera, check_principal_point
from gam_recognition.io.text import read_text

FORMATS = (
    "ROS's YAML or ost.txt, an echoed CameraInfo, OpenCV's YAML or XML, Kalibr's camchain, "
    "RealSense or Open3D JSON, BOP's scene_camera.json, or a bare 3x3 matrix"
)
BOP_FILE = "scene_camera.json"

_Fields = Mapping[str, Any]
_DISTORTION_KEYS = (
    *("distortion_coefficients", "dist_coeff", "dist_coeffs", "distcoeffs", "distortion", "dist"),
    *("distortion_coeffs", "coeffs", "d"),
)
_MATRIX_KEYS = ("camera_matrix", "cameramatrix", "mtx", "cam_k", "k")
_MODEL_NAMES = {
    "radtan": "plumb_bob",
    "none": "plumb_bob",
    "equi": "equidistant",
    "fisheye": "equidistant",
    "kannala_brandt4": "equidistant",
}


@dataclass(frozen=True, eq=False)
class Calibration:
    camera: Camera
    depth_scale: float | None = None
    """Metres a unit of depth, if the file says."""
    by_frame: Mapping[int, "Calibration"] = field(default_factory=dict)
    """For a file whose frames differ."""

    def of_frame(self, name: str) -> "Calibration":
        if not self.by_frame:
            return self
        stem = Path(name).stem
        if not stem.isdecimal() or int(stem) not in self.by_frame:
            raise InputError(f"{BOP_FILE} has no entry for {name}")
        return self.by_frame[int(stem)]


def read_camera(path: str | Path) -> Camera:
    """Read a calibration in any of the FORMATS."""
    calibration = read_calibration(path)
    if any(
        (c.camera.matrix != calibration.camera.matrix).any() for c in calibration.by_frame.values()
    ):
        raise InputError(f"{path}: its frames have different cameras; read each with read_frame")
    return calibration.camera


def read_calibration(path: str | Path) -> Calibration:
    text = read_text(path).strip()
    try:
        return _interpret(_parse(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError as error:
        cause = f"it has no {error.args[0]}"
    except (yaml.YAMLError, ValueError) as error:
        cause = " ".join(str(error).split())[:120]
    except (TypeError, AttributeError, IndexError, OverflowError, cv2.error, SystemError):
        cause = "unexpected content"
    raise InputError(f"{path}: not a calibration ({cause}); the formats are {FORMATS}")


def _parse(text: str) -> Any:
    if text.startswith("<"):
        return _parse_xml(text)
    if text.startswith("{"):
        return json.loads(text)
    if re.search(r"^\s*camera matrix\s*$", text, re.MULTILINE):
        return _parse_ost(text)
    content = re.sub("#.*", "", text)
    if not re.search(r"\w", content):
        raise ValueError("it is empty")
    if ":" not in content:
        return {"k": np.loadtxt(io.StringIO(_bare_numbers(text)), ndmin=2)}
    # OpenCV's header is not valid YAML, and the base loader ignores its tags.
    documents = yaml.load_all(re.sub(r"^%YAML.*", "", text), yaml.BaseLoader)
    return next(filter(None, documents), None)


def _bare_numbers(text: str) -> str:
    """Without the brackets and separators of a printed array or a spreadsheet."""
    if ";" in text or "\t" in text:
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return re.sub(r'[][,;"]', " ", text)


def _parse_xml(text: str) -> _Fields:
    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    nodes = {key: storage.getNode(key) for key in storage.root().keys()}  # noqa: SIM118
    numbers = {key: node.real() for key, node in nodes.items() if node.isInt() or node.isReal()}
    wanted = (*_MATRIX_KEYS, *_DISTORTION_KEYS)
    return numbers | {key: node.mat() for key, node in nodes.items() if key.lower() in wanted}


def _parse_ost(text: str) -> _Fields:
    """Headings, each followed by lines of numbers."""
    blocks = re.findall(r"^\s*([a-z][a-z ]*?)\s*\n([-+.\deE\s]+)$", text, re.MULTILINE)
    fields = {name.replace(" ", "_"): numbers.split() for name, numbers in blocks}
    if len(fields) < len(blocks):
        raise InputError("it holds two cameras; keep the one that took the images")
    return fields | {key: fields[key][0] for key in ("width", "height")}


def _interpret(content: Any) -> Calibration:
    fields = {str(key).lower(): value for key, value in content.items()}
    if fields and all(key.isdecimal() for key in fields):
        frames = {int(key): _interpret(entry) for key, entry in fields.items()}
        first = next(iter(frames.values()))
        return Calibration(first.camera, first.depth_scale, frames)
    if chain := [key for key in fields if re.fullmatch(r"cam\d+", key)]:
        if len(chain) > 1:
            raise InputError(f"it holds {', '.join(chain)}; keep the one that took the images")
        return _interpret(fields[chain[0]])
    if "binning_x" in fields and "k" in fields:
        return Calibration(_from_echo(fields))
    camera = Camera(_size(fields), _matrix(fields), _distortion(fields), _model(fields))
    check_principal_point(camera.matrix, camera.size, "the calibration")
    if "depth_scale" not in fields:
        return Calibration(camera)
    scale = float(fields["depth_scale"])
    if "ppx" not in fields:  # BOP states millimetres a unit.
        return Calibration(camera, scale / 1000)
    return Calibration(camera, 1 / scale if scale > 1 else scale)  # Open3D: units a metre.


def _from_echo(fields: _Fields) -> Camera:
    roi = SimpleNamespace(
        **{key: int(value) for key, value in fields["roi"].items() if key != "do_rectify"}
    )
    info = SimpleNamespace(
        **{key: _numbers(fields[key]) for key in "kdp"},
        **{key: int(fields[key]) for key in ("width", "height", "binning_x", "binning_y")},
        distortion_model=fields["distortion_model"],
        roi=roi,
    )
    return Camera.from_info(info)


def _numbers(entry: Any) -> Array:
    return np.array(entry["data"] if isinstance(entry, dict) else entry, float).ravel()


def _size(fields: _Fields) -> Size:
    for keys in (("image_width", "image_height"), ("width", "height")):
        if any(key in fields for key in keys):
            return int(float(fields[keys[0]])), int(float(fields[keys[1]]))
    width, height = _numbers(fields.get("resolution", ANY_SIZE))
    return int(width), int(height)


def _matrix(fields: _Fields) -> Array:
    if fields.get("camera_model", "pinhole") not in ("pinhole", *_MODEL_NAMES.values()):
        raise InputError(f"the camera model {fields['camera_model']!r} is not supported")
    if "intrinsics" in fields:
        fx, fy, cx, cy = _numbers(fields["intrinsics"])
    elif "fx" in fields:
        centre = ("ppx", "ppy") if "ppx" in fields else ("cx", "cy")
        fx, fy, cx, cy = (float(fields[key]) for key in ("fx", "fy", *centre))
    else:
        key = next((k for k in (*_MATRIX_KEYS, "intrinsic_matrix") if k in fields), _MATRIX_KEYS[0])
        matrix = _numbers(fields[key]).reshape(3, 3)
        # Open3D and MATLAB list it column by column.
        matrix = matrix.T if matrix[2, :2].any() else matrix
        if matrix[2].tolist() != [0, 0, 1] or matrix[1, 0]:
            raise ValueError("the matrix is not fx 0 cx, 0 fy cy, 0 0 1")
        return matrix
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def _distortion(fields: _Fields) -> Array:
    for key in _DISTORTION_KEYS:
        if key in fields:
            return _numbers(fields[key])
    if "camera_matrix" in fields or any("dist" in key or key == "k1" for key in fields):
        raise KeyError(_DISTORTION_KEYS[0])  # Lost or misspelt, and then no lens is ideal.
    return np.zeros(5)


def _model(fields: _Fields) -> str:
    if float(fields.get("fisheye_model", 0)):
        return "equidistant"
    name = str(fields.get("distortion_model", fields.get("model", "plumb_bob"))).lower()
    name = name.removeprefix("distortion.").replace(" ", "_")
    # RealSense's ROS driver, too, publishes all its Brown-Conrady variants as plumb_bob.
    return "plumb_bob" if name.endswith("brown_conrady") else _MODEL_NAMES.get(name, name)
