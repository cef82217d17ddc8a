"""Mesh files, through trimesh."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from gam_recognition.base.errors import InputError, pip_advice
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.mesh import UNKNOWN_COLOUR
from gam_recognition.geometry.units import SIZE_RANGE
from gam_recognition.io.outputs import Kind, writing
from gam_recognition.model.mesh_file import SourceMesh

MESH_SUFFIXES = (".ply", ".stl", ".obj", ".glb")
MESH_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
MAX_BYTES = 500 << 20
_USUAL_SIZES = (0.004, 2.0)
"""Metres. Outside them, a mesh must state its unit."""

_Paint = Callable[[Array, Array], Array]


def read_mesh(path: str | Path, unit: str | None = None) -> SourceMesh:
    """Read PLY, STL, OBJ or GLB. The `unit` is m, cm, mm or in; metres if it is not given."""
    path = Path(path)
    if unit is not None and unit not in MESH_UNITS:
        raise InputError(f"a mesh's unit is one of {', '.join(MESH_UNITS)}, not {unit!r}")
    mesh = _joined(load_pieces(path), path, MESH_UNITS[unit or "m"])
    _check_unit(path, float(np.ptp(mesh.vertices[np.unique(mesh.faces)], axis=0).max()), unit)
    return mesh


def mesh_of_pieces(pieces: list[Any], path: Path) -> SourceMesh:
    """Each is turned outside out, if it is closed."""
    with np.errstate(invalid="ignore"):  # A flat piece has no centre of mass.
        for piece in pieces:
            if piece.volume < 0:
                piece.invert()
    return _joined(pieces, path, 1)


def _joined(pieces: list[Any], path: Path, scale: float) -> SourceMesh:
    whole = SourceMesh.joined([SourceMesh(piece.vertices, piece.faces) for piece in pieces])
    vertices, faces = whole.vertices * scale, whole.faces
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise InputError(f"{path}: a face names a vertex that does not exist")
    if not np.isfinite(vertices[np.unique(faces)]).all():
        raise InputError(f"{path}: a vertex is not a number")
    return SourceMesh(np.nan_to_num(vertices), faces, _joined_paint(pieces))


def write_mesh(path: Path, vertices: Array, faces: Array, colours: Array) -> None:
    """With a BGR colour for each vertex, unless it is STL."""
    _check_suffix(path)
    mark, kind = Kind.MESH.mark, path.suffix.lower()[1:]
    mesh = mesh_library(path).Trimesh(
        vertices, faces, vertex_colors=colours[:, ::-1], process=False
    )
    mesh.metadata["generator"] = mark.decode()
    data = mesh.export(file_type=kind, **{"obj": {"header": mark.decode()}}.get(kind, {}))
    if kind == "stl":
        data = mark.ljust(80) + data[80:]
    if kind == "ply":
        data = data.replace(b"\nelement", b"\ncomment " + mark + b"\nelement", 1)
    with writing(path, Kind.MESH) as draft:
        draft.write_bytes(data.encode() if isinstance(data, str) else data)


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"{path}: a mesh must be one of {', '.join(MESH_SUFFIXES)}")


def mesh_library(path: Path) -> Any:
    try:
        import trimesh
    except (ImportError, TypeError):  # The second from trimesh 5 beside NumPy 1.21.
        advice = pip_advice("'trimesh<5'")
        raise InputError(f"{path}: meshes need {advice}") from None
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    return trimesh


def load_pieces(path: Path) -> list[Any]:
    """The meshes of a file, as trimesh holds them."""
    _check_suffix(path)
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        cause = (
            f"larger than the limit of {MAX_BYTES >> 20} MiB" if path.is_file() else "no such file"
        )
        raise InputError(f"{path}: {cause}")
    trimesh = mesh_library(path)
    try:
        with np.errstate(invalid="ignore"):  # Impossible numbers are refused later, by name.
            scene = trimesh.load(path, force="scene", process=False)
            pieces = [p for p in scene.dump() if isinstance(p, trimesh.Trimesh) and len(p.faces)]
    except Exception as error:  # Its parsers raise whatever they run into.
        cause = " ".join(str(error).split())[:100]
        raise InputError(f"{path}: not a readable mesh ({cause})") from None
    if not pieces:
        raise InputError(f"{path}: holds no triangles; a point cloud must be meshed first")
    return pieces


def _check_unit(path: Path, size: float, unit: str | None) -> None:
    low, high = SIZE_RANGE if unit else _USUAL_SIZES
    if not low <= size <= high:
        likely = "mm" if size > high else "m"
        hint = f"; its unit is likely {likely}: give --mesh-unit" if likely != (unit or "m") else ""
        raise InputError(f"{path}: in {unit or 'm'}, the object would be {size:.4g} m long{hint}")


def _joined_paint(pieces: list[Any]) -> _Paint | None:
    paints = [_paint_of(piece) for piece in pieces]
    starts = np.cumsum([0, *(len(piece.faces) for piece in pieces)])

    def paint(faces: Array, weights: Array) -> Array:
        colours = np.full((len(faces), 3), UNKNOWN_COLOUR)
        owners = np.searchsorted(starts, faces, "right") - 1
        for index in np.unique(owners):
            if own_paint := paints[index]:
                own = owners == index
                colours[own] = own_paint(faces[own] - starts[index], weights[own])[:, 2::-1]
        return colours

    return paint if any(paints) else None


def _paint_of(piece: Any) -> _Paint | None:
    """It gives RGB. One colour all over is what a CAD program chose, and not the object's."""
    visual, corners = piece.visual, np.asarray(piece.faces)
    if visual.kind == "texture":
        material, uv = visual.material, visual.uv
        image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
        if image is None or uv is None or len(uv) != len(piece.vertices):
            return None
        texture = np.asarray(image.convert("RGB"))

        def textured(faces: Array, weights: Array) -> Array:
            u, v = np.einsum("nk,nkc->cn", weights, np.nan_to_num(uv[corners[faces]])) % 1
            places = [(1 - v) * texture.shape[0] - 0.5, u * texture.shape[1] - 0.5]
            channels = [texture[..., channel] for channel in range(3)]
            return np.column_stack(
                [ndimage.map_coordinates(c, places, order=1, mode="nearest") for c in channels]
            )

        return textured if np.ptp(texture.reshape(-1, 3), axis=0).any() else None
    if visual.kind is None:
        return None
    colours = np.asarray(visual.face_colors if visual.kind == "face" else visual.vertex_colors)[
        :, :3
    ]
    if not np.ptp(colours, axis=0).any():
        return None
    if visual.kind == "face":
        return lambda faces, _: colours[faces]
    return lambda faces, weights: np.einsum("nk,nkc->nc", weights, colours[corners[faces]])
