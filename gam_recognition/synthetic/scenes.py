"""Ready-made teaching photos, cluttered tables and a camera sweep."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from gam_recognition.base.pixels import Array, Size
from gam_recognition.synthetic.render import Light, Placed, Rendering, Viewpoint, distorted, render
from gam_recognition.synthetic.shapes import Shape, box, can, floor, sheet
from gam_recognition.synthetic.textures import tablecloth


@cache
def products(bend: float = 0) -> tuple[Shape, Shape, Shape]:
    """The objects of the demo. The leaflet is taught flat and met bent."""
    return box("cereal", 1), can("soup", 2), sheet("leaflet", 3, bend)


@cache
def table(seed: int = 0) -> Placed:
    return Placed(floor(tablecloth(seed), 1.8))


def photograph(shape: Shape, count: int = 8) -> list[Rendering]:
    """Views from all around on a plain backdrop; a flat shape from above. Its label is 0."""
    backdrop = Placed(floor(np.full((8, 8, 3), 205, np.uint8), 6))
    height = max(float(face.corner[2]) for face in shape.faces)
    if height < 0.01:
        cameras = [Viewpoint(0, 88, 0.32, (0, 0, 0))]
    else:
        distance = 2.1 * max(height, 0.12)
        cameras = [
            Viewpoint(360 * i / count, 28, distance, (0, 0, height / 2)) for i in range(count)
        ]
    return [render([Placed(shape), backdrop], camera, seed=i) for i, camera in enumerate(cameras)]


def cluttered(shapes: Sequence[Shape], seed: int) -> Rendering:
    """The shapes, labelled 0, 1, ..., among strangers that partly hide them, in tinted light."""
    random = np.random.default_rng(seed)
    spots = [(x, y) for y in (0.0, 0.2, -0.19) for x in (0.0, -0.22, 0.22)]
    spots = [spots[i] for i in np.concatenate([random.permutation(6), 6 + random.permutation(3)])]
    strangers = [
        can("stranger", 100 + 10 * seed + i, 0.035, random.uniform(0.07, 0.17))
        if i % 2
        else box("stranger", 100 + 10 * seed + i, (0.09, 0.05, random.uniform(0.07, 0.17)))
        for i in range(len(spots) - len(shapes))
    ]
    items = [
        Placed(shape, x + random.uniform(-0.02, 0.02), y, random.uniform(0, 360))
        for shape, (x, y) in zip([*shapes, *strangers], spots, strict=True)
    ]
    camera = Viewpoint(
        random.uniform(-25, 25), random.uniform(25, 50), random.uniform(0.7, 0.9), (0, 0.05, 0.06)
    )
    blue, green, red = random.uniform(0.7, 1.1) * random.uniform(0.88, 1.12, 3)
    light = Light((random.uniform(-1, 1), random.uniform(-1, 0), 0.8), (blue, green, red), 3)
    return render([*items, table(seed % 3)], camera, light, seed)


def sweep(frames: int, size: Size = (640, 480)) -> Iterator[Rendering]:
    """A camera swings to and fro once, past the products (labels 0 to 2) in clutter."""
    cereal, soup, leaflet = products(bend=110)
    items = [
        Placed(cereal, -0.14, 0.08, 25),
        Placed(soup, 0.17, 0.1, 40),
        Placed(leaflet, 0.04, -0.1, -12),
        Placed(can("stranger", 11, 0.03, 0.12), -0.15, -0.07),
        Placed(box("tea", 12, (0.1, 0.06, 0.15)), 0.03, 0.22, -15),
        Placed(box("rice", 13, (0.07, 0.05, 0.08)), 0.24, -0.02, -30),
        table(),
    ]
    for frame in range(frames):
        phase = 2 * np.pi * frame / frames
        camera = Viewpoint(
            28 * np.sin(phase), 38 - 5 * np.cos(phase), 0.62, (0.02, 0.02, 0.05), size
        )
        yield render(items, camera, Light(gain=(0.95, 1.05, 1.15)), frame)


def passing_by(frames: int) -> Iterator[Rendering]:
    """The box (label 0) slides into view and out again, behind the can (1), which stays."""
    cereal, soup, _ = products()
    for frame, x in enumerate(np.linspace(-0.52, 0.52, frames)):
        yield render(
            [Placed(cereal, x, 0.08, 15), Placed(soup, 0.05, -0.08), table()],
            Viewpoint(),
            seed=frame,
        )


def crossing(frames: int) -> Iterator[Rendering]:
    """Two copies of the box (labels 0 and 1) swap sides, one behind the other."""
    cereal = products()[0]
    for frame, x in enumerate(np.linspace(-0.2, 0.2, frames)):
        yield render(
            [Placed(cereal, x, -0.05), Placed(cereal, -x, 0.06), table()],
            Viewpoint(elevation=12),
            seed=frame,
        )


def orbit(shape: Shape, frames: int) -> Iterator[Rendering]:
    """Once around the shape (label 0), rising and falling, with barrel distortion."""
    for frame in range(frames):
        phase = 2 * np.pi * frame / frames
        target = (0.08 * np.sin(2 * phase), 0.05 * np.cos(phase), 0.07)
        viewpoint = Viewpoint(np.degrees(phase), 30 + 12 * np.sin(3 * phase), 0.6, target)
        yield distorted(
            render([Placed(shape), table()], viewpoint, Light(noise=3), frame),
            (-0.2, 0.06, 0.001, -0.001, 0),
        )


def point_on_sheet(shape: Shape, right: float, down: float) -> Array:
    """Where a place of a sheet's print, in shares of its width and height, lies in its frame."""
    index, share = divmod(right * len(shape.faces), 1)
    face = shape.faces[int(index)]
    return face.corner + share * face.right + down * face.down
