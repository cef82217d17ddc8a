"""The time and the memory that plain objects take"""

from itertools import product

import cv2
import numpy as np
from bench_graph import report_stream
from live_camera import live_graph
from peers import FindObjectRecipe
from photo_sets import PhotoSets
from plain_sets import PlainSets
from report import figure, resident_megabytes, timed
from scipy.spatial.transform import Rotation

import gam_recognition as gam
from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.geometry.transforms import frame_along, rigid
from gam_recognition.model.mesh_file import SourceMesh
from gam_recognition.synthetic.plain import Light, lay_over
from gam_recognition.synthetic.solids import SOLIDS, mesh_of, painted
from gam_recognition.synthetic.textures import tablecloth

_LINEMOD_THRESHOLDS = (80, 90)
_COLOURS = ((190, 110, 40), (60, 170, 60), (40, 130, 230), (200, 190, 40), (50, 50, 190))


def run(data: PhotoSets) -> None:
    sets = PlainSets(data)
    teaching(sets)
    one_object(sets)
    household(sets)
    five_tracked(sets)


def teaching(sets: PlainSets) -> None:
    meshes = [gam.read_mesh(folder / "mesh.ply", "mm") for folder in sets.lmo_folders]
    models, times = zip(
        *(timed(lambda own=own: gam.teach("a", mesh=own)) for own in meshes), strict=True
    )
    figure("teaching a mesh, worst s", max(times) / 1000, most=10)
    before = resident_megabytes()
    recognizers = [gam.Recognizer(model) for model in models]
    figure("a mesh made ready, MB", (resident_megabytes() - before) / len(recognizers), most=30)


def _linemod(mesh: SourceMesh, camera: gam.Camera) -> "cv2.linemod.Detector":
    """LINE-2D with 4,200 upright templates: 100 directions from above, 7 turns, 6 distances."""
    detector, small = cv2.linemod.getDefaultLINE(), gam.Camera((320, 320), camera.matrix.copy())
    small.matrix[:2, 2] = 160
    above = [own for own in _core.sphere_directions(200) if own[2] > 0]
    for direction, turn, distance in product(above, range(-45, 46, 15), np.geomspace(0.6, 1.3, 6)):
        facing = frame_along(-np.array(direction), np.cross((0, 0, 1), direction)).T
        rotation = Rotation.from_euler("z", turn, degrees=True).as_matrix() @ facing
        pose = rigid(rotation, np.array([0, 0, distance]))
        image, depth = lay_over(np.zeros((320, 320, 3)), mesh, pose, small, Light(shadow=0))
        detector.addTemplate([image], "object", 255 * (depth > 0).astype(np.uint8))
    return detector


def one_object(sets: PlainSets) -> None:
    shots, threads = sets.lmo_shots[::4], cv2.getNumThreads()
    own = {}
    for name, models in (("photos", sets.lmo_meshes_and_photos), ("its file", sets.lmo_meshes)):
        recognizers = [gam.Recognizer(model, threads=1) for model in models]
        own[name] = np.median(
            [timed(one.detect, s.image, s.camera)[1] for one in recognizers for s in shots]
        )
        figure(f"one mesh, colours of {name}, one thread, ms", own[name])
    if not hasattr(cv2, "linemod"):
        print("  install opencv-contrib-python-headless for the ratio to cv2.linemod")
        return
    cv2.setNumThreads(1)
    mesh = gam.read_mesh(sets.lmo_folders[0] / "mesh.ply", "mm")
    peer = _linemod(mesh, sets.camera("plain-objects"))
    for threshold in _LINEMOD_THRESHOLDS:
        theirs = np.median([timed(peer.match, [s.image], threshold)[1] for s in shots])
        for name, ms in own.items():
            label = f"colours of {name}: time over cv2.linemod's at {threshold}"
            note = f"{theirs:.0f} ms for {peer.numTemplates()} templates"
            figure(label, ms / theirs, most=0.5, note=note)
    cv2.setNumThreads(threads)


def household(sets: PlainSets) -> None:
    ours = gam.Recognizer(sets.household)
    peer = FindObjectRecipe(sets.photos.masked_views(sets.household))
    times = [[timed(one.detect, s.image)[1] for one in (ours, peer)] for s in sets.household_shots]
    own, theirs = np.median(times, axis=0)
    note = f"{own:.0f} ms against {theirs:.0f} ms"
    figure("household: time over the recipe's", own / theirs, most=1.5, note=note)


def five_solids(camera: gam.Camera) -> list[Array]:
    images = []
    meshes = [
        painted(mesh_of(s), np.array([c])) for s, c in zip(SOLIDS.values(), _COLOURS, strict=True)
    ]
    for phase in np.linspace(0, 2 * np.pi, 90, endpoint=False):
        image = tablecloth(0)[:480, :640]
        for index, mesh in enumerate(meshes):
            turn = Rotation.from_rotvec((2.2 + 0.2 * np.sin(phase), 0.5, 0.4 * np.cos(phase)))
            place = (0.09 * index - 0.2 + 0.02 * np.sin(phase), 0.16 * (index % 2) - 0.08, 0.6)
            pose = rigid(turn.as_matrix(), np.array(place))
            image, _ = lay_over(image, mesh, pose, camera, Light())
        images.append(image)
    return images


def five_tracked(sets: PlainSets) -> None:
    camera = gam.Camera.usual((640, 480))
    with live_graph(sets.solids, five_solids(camera), camera) as (_, live):
        report_stream("five bare meshes through the nodes", live, delays_count=False)
