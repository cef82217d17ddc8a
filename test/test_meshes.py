"""Reading meshes, and what teaching makes of them."""

import cv2
import numpy as np
import pytest
import trimesh
from helpers import detections_in
from PIL import Image
from scipy.spatial.transform import Rotation

import gam_recognition as gam
from gam_recognition.geometry.mesh import MAX_FACES
from gam_recognition.geometry.symmetry import EqualPoses
from gam_recognition.geometry.transforms import difference, rigid
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.synthetic.plain import Light, lay_over
from gam_recognition.synthetic.solids import SOLIDS, mesh_of, painted
from gam_recognition.synthetic.textures import label, tablecloth
from gam_recognition.teaching.meshes import prepare_mesh
from gam_recognition.teaching.symmetries import with_symmetries

CAMERA = gam.Camera.usual((640, 480))
BRACKET = mesh_of(SOLIDS["bracket"])
POSE = rigid(Rotation.from_rotvec((2.1, 0.6, -0.4)).as_matrix(), (0, 0.02, 0.45))


def write_mesh(path, mesh=BRACKET, scale=1):
    shape = trimesh.Trimesh(mesh.vertices * scale, mesh.faces, process=False)
    shape.export(path, path.suffix[1:].lower())
    return path


def source_of(shape):
    return SourceMesh(np.asarray(shape.vertices), np.asarray(shape.faces))


def shown(mesh, pose=POSE):
    return lay_over(tablecloth(0)[:480, :640], mesh, pose, CAMERA, Light())[0]


@pytest.mark.parametrize("name", ["a.ply", "a.STL", "a.obj", "a.glb"])
def test_every_format_gives_the_same_triangles(name, tmp_path):
    mesh = gam.read_mesh(write_mesh(tmp_path / name, scale=1000), "mm")
    assert np.allclose(mesh.vertices[mesh.faces], BRACKET.vertices[BRACKET.faces], atol=1e-6)
    assert mesh.paint is None


def test_a_mesh_in_another_unit_is_refused_with_a_hint(gamrec, tmp_path):
    path = write_mesh(tmp_path / "a.stl", scale=1000)
    status, _, errors = gamrec("teach", "a", "--mesh", path, "--models", "models")
    assert (status, "80 m long" in errors, "likely mm" in errors) == (2, True, True)
    with pytest.raises(gam.InputError, match="likely m:"):
        gam.read_mesh(write_mesh(tmp_path / "b.stl"), "mm")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.stl", b""),
        ("text.ply", b"ply\nformat nonsense\n"),
        ("noise.glb", bytes(range(256))),
        ("cloud.obj", b"v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\n"),
        ("index.obj", b"v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nf 1 2 9\n"),
        ("nan.obj", b"v 0 0 0\nv nan 0 0\nv 0 0.1 0\nf 1 2 3\n"),
        ("line.obj", b"v 0 0 0\nv 0.1 0 0\nv 0.2 0 0\nf 1 2 3\n"),
        ("part.step", b"ISO-10303-21;"),
    ],
)
def test_a_broken_mesh_is_refused_in_one_line(name, content, gamrec, tmp_path):
    (tmp_path / name).write_bytes(content)
    status, _, errors = gamrec("teach", "a", "--mesh", name, "--models", "models")
    assert (status, len(errors.splitlines())) == (2, 1)
    assert not (tmp_path / "models/a.gam").exists()


def test_a_million_triangles_are_reduced_and_keep_their_shape():
    mesh = prepare_mesh(source_of(trimesh.creation.icosphere(8, 0.05)))
    assert MAX_FACES / 3 < len(mesh.faces) <= MAX_FACES
    assert np.allclose(np.linalg.norm(mesh.vertices, axis=1), 0.05, atol=2e-4)


def test_rendered_depth_is_that_of_the_nearest_triangle():
    camera = gam.Camera.usual((80, 60))
    depth = BRACKET.render(camera, POSE).depth
    corners = (BRACKET.vertices @ POSE[:3, :3].T + POSE[:3, 3])[BRACKET.faces]
    rays = camera.lift(np.indices((80, 60)).T.reshape(-1, 2), np.ones(80 * 60))
    shares = np.linalg.solve(corners.transpose(0, 2, 1), rays.T[None])
    hits = np.where((shares >= 0).all(axis=1), 1 / shares.sum(axis=1), np.inf).min(axis=0)
    assert (depth > 0).sum() > 50
    assert np.allclose(depth.ravel(), np.nan_to_num(hits, posinf=0), atol=1e-5)


@pytest.mark.parametrize(
    ("mesh", "turns", "free_axes"),
    [
        (BRACKET, 1, 0),
        (mesh_of(SOLIDS["tee"]), 2, 0),
        (mesh_of(SOLIDS["bolt"]), 6, 0),
        (mesh_of(SOLIDS["flange"]), 1, 1),
        (source_of(trimesh.creation.box((0.1, 0.06, 0.03))), 4, 0),
        (source_of(trimesh.creation.box((0.05, 0.05, 0.05))), 24, 0),
        (source_of(trimesh.creation.cylinder(0.03, 0.1, sections=64)), 2, 1),
        (painted(mesh_of(SOLIDS["flange"]), [(20, 20, 220), (220, 220, 20)]), 1, 0),
    ],
    ids=["bracket", "tee", "bolt", "flange", "brick", "die", "rod", "printed flange"],
)
def test_symmetries_of_shape_and_print(mesh, turns, free_axes):
    turn = Rotation.from_rotvec((0.3, -0.5, 0.2)).as_matrix()
    askew = SourceMesh(mesh.vertices @ turn.T, mesh.faces, mesh.paint)
    equal = EqualPoses(with_symmetries(prepare_mesh(askew)).symmetries)
    assert (len(equal.turns), len(equal.free_axes)) == (turns, free_axes)


def test_an_open_mesh_is_taught_saved_and_found(gamrec, tmp_path):
    write_mesh(tmp_path / "a.stl", SourceMesh(BRACKET.vertices, BRACKET.faces[1:, ::-1]), 1000)
    status, output, _ = gamrec(
        "teach", "a", "--mesh", "a.stl", "--mesh-unit", "mm", "--models", "m"
    )
    assert (status, "mesh" in output) == (0, True)
    gam.save_model(gam.load_model("m/a.gam"), "again")
    assert (tmp_path / "again/a.gam").read_bytes() == (tmp_path / "m/a.gam").read_bytes()
    cv2.imwrite("scene.png", shown(painted(BRACKET, [(190, 110, 40)])))
    np.savetxt("camera.txt", CAMERA.matrix)
    search = "detect", "scene.png", "--models", "m", "--camera", "camera.txt", "--json"
    ((found,),) = detections_in(gamrec(*search)[1])
    assert np.allclose(found["pose"]["position"], POSE[:3, 3], atol=0.008)
    assert detections_in(gamrec(*search, "--range", "1.5,3")[1]) == [[]]


def test_a_textured_mesh_is_found_by_its_print_when_half_hidden(tmp_path):
    box = trimesh.creation.box((0.14, 0.1, 0.04))
    box.unmerge_vertices()
    sides = abs(box.face_normals).argmax(axis=1).repeat(3)
    shares = box.vertices / box.extents * 0.98 + 0.5
    uv = np.take_along_axis(shares, (sides[:, None] + (1, 2)) % 3, axis=1)
    uv = (uv + np.column_stack([sides, box.face_normals.sum(axis=1).repeat(3) > 0])) / (3, 2)
    texture = np.vstack(
        [np.hstack([label(3 * y + x, (420, 300)) for x in range(3)]) for y in (0, 1)]
    )
    box.visual = trimesh.visual.TextureVisuals(uv, image=Image.fromarray(texture))
    box.export(tmp_path / "box.glb")
    mesh = gam.read_mesh(tmp_path / "box.glb")
    image = shown(mesh)
    image[:, 330:] = 90
    result = gam.Recognizer(gam.teach("box", mesh=mesh)).detect(image, CAMERA)
    (found,) = result.detections
    assert result.gams
    assert np.less(difference(found.pose.matrix, POSE), (0.006, 2)).all()
