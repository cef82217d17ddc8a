"""The demo's models and frames."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from gam_recognition.base.pixels import Array, to_bgr
from gam_recognition.geometry.camera import Camera
from gam_recognition.geometry.planar import motion_of
from gam_recognition.geometry.transforms import rigid
from gam_recognition.grasping.points import mark_point
from gam_recognition.model.model import Model
from gam_recognition.synthetic import mechanisms, scenes
from gam_recognition.synthetic.plain import Light, lay_over
from gam_recognition.synthetic.render import Rendering
from gam_recognition.synthetic.shapes import Shape
from gam_recognition.synthetic.solids import SOLIDS, lemon, mesh_of, painted
from gam_recognition.teaching.mechanisms import teach_parts
from gam_recognition.teaching.photos import teach

TABLE_WIDTH = 640
"""A demo frame shows the table on the left and the arm on the right."""

_ARM_SIZE = (300, 480)
_BRACKET, _LEMON = painted(mesh_of(SOLIDS["bracket"]), np.array([(190, 110, 40)])), lemon()


def teach_shape(shape: Shape, views: int = 8) -> Model:
    """With automatic masks. It is metric, in the shape's own frame, unless one photo shows it."""
    photos = scenes.photograph(shape, views)
    images, camera = [photo.image for photo in photos], photos[0].camera
    if len(photos) == 1:
        return teach(
            shape.name, images, camera=camera, size=float(np.linalg.norm(shape.faces[0].right))
        )
    return teach(
        shape.name, images, camera=camera, poses=[np.linalg.inv(photo.poses[0]) for photo in photos]
    )


def teach_mechanism(name: str, mechanism: mechanisms.Mechanism) -> Model:
    examples = [mechanisms.posed(mechanism, seed).image for seed in range(8)]
    return teach_parts(name, mechanisms.model_image(mechanism), examples)


def demo_models() -> Iterator[Model]:
    cereal, soup, leaflet = scenes.products()
    yield mark_point(teach_shape(cereal), "front", 0, 320, 230)
    yield teach_shape(soup)
    yield mark_point(teach_shape(leaflet), "corner", 0, 180, 335)
    yield teach_mechanism("arm", mechanisms.chain())


def plain_models() -> Iterator[Model]:
    """One from a bare mesh, and one from photos."""
    yield teach("bracket", mesh=replace(_BRACKET, paint=None))
    camera, backdrop = Camera.usual((320, 240)), np.full((240, 320, 3), 150)
    turns = Rotation.from_euler("y", [[0], [35], [145]], degrees=True).as_matrix()
    poses = [rigid(turn, np.array([0, 0, 0.25])) for turn in turns]
    yield teach("lemon", [lay_over(backdrop, _LEMON, p, camera, Light())[0] for p in poses])


def with_plain_objects(rendering: Rendering) -> Rendering:
    """At the front of the sweep's table, as the last two poses: the bracket and the lemon."""
    image, depth, poses = rendering.image, rendering.depth, [*rendering.poses]
    for mesh, degrees, place in (
        (_BRACKET, 20, (-0.11, -0.2, 0)),
        (_LEMON, -25, (0.16, -0.15, 0.026)),
    ):
        turn = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
        poses.append(rendering.poses[-1] @ rigid(turn, np.array(place)))
        image, own = lay_over(image, mesh, poses[-1], rendering.camera, Light())
        depth = np.where(own > 0, own, depth)
    return replace(rendering, image=image, depth=depth, poses=tuple(poses))


def demo_frames(count: int) -> Iterator[tuple[Array, Camera]]:
    arm = mechanisms.chain()
    base = motion_of((150, 430, 1.2, 1), np.array(arm[0].axis))
    for index, rendering in enumerate(scenes.sweep(max(count, 90))):
        if index == count:
            return
        phase = 2 * np.pi * index / 90
        motions = mechanisms.link_motions(
            arm, base, (0, 0.6 + 0.35 * np.sin(phase), -0.6 * np.cos(2 * phase))
        )
        picture = mechanisms.paint(mechanisms.polygons_of(arm, motions), _ARM_SIZE, 2, index)
        size = (TABLE_WIDTH + _ARM_SIZE[0], _ARM_SIZE[1])
        yield (
            np.hstack([with_plain_objects(rendering).image, to_bgr(picture)]),
            replace(rendering.camera, size=size),
        )
