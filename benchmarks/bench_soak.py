"""Half an hour at 30 Hz, with objects of every kind coming and going"""

import furniture
import numpy as np
from bench_graph import nine_objects
from live_camera import live_graph
from photo_sets import PhotoSets
from report import figure, resident_megabytes

from gam_recognition.synthetic import mechanisms
from gam_recognition.synthetic.demo import plain_models, teach_mechanism, with_plain_objects
from gam_recognition.synthetic.render import sensed_depth
from gam_recognition.synthetic.scenes import passing_by, sweep

_WARM_UP, _MINUTES = 2, 30


def run(data: PhotoSets) -> None:
    renderings, arm = [*passing_by(80), *map(with_plain_objects, sweep(70))], mechanisms.chain()
    frames = [(own.image, sensed_depth(own)) for own in renderings]
    frames += [(mechanisms.posed(arm, 0).image, np.full((480, 640), 600, np.uint16))] * 30
    frames += [(s.image, s.depth) for s in furniture.film("door", 30, printed=True, teaching=False)]
    models = [*nine_objects(data), *plain_models(), teach_mechanism("arm", arm)]
    models.append(furniture.taught("door", 40, printed=True))
    images, depths = zip(*frames, strict=True)
    with live_graph(models, images, renderings[0].camera, depths=depths) as (graph, camera):
        delays, memory = [], []
        for _ in range(_MINUTES):
            delays.append(np.median([delay for delay, _ in camera.stream(60)]))
            memory.append([resident_megabytes(process.pid) for process in graph.processes.values()])
            print(
                f"  minute {len(delays)}: {delays[-1]:.1f} ms; MB",
                *np.round(memory[-1], 1),
                flush=True,
            )
    early, late = np.median(delays[_WARM_UP : _WARM_UP + 5]), np.median(delays[-5:])
    figure("delay in the last minutes over that after warm-up", late / early, most=1.05)
    for name, before, after in zip(graph.processes, memory[_WARM_UP], memory[-1], strict=True):
        figure(
            f"{name}: growth of memory after warm-up, %",
            100 * (after / before - 1),
            most=2,
            note=f"{after:.0f} MB",
        )
