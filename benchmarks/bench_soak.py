"""Twenty minutes at 30 Hz, with objects coming and going"""

import numpy as np
from bench_graph import nine_objects
from live_camera import live_graph
from photo_sets import PhotoSets
from report import figure, resident_megabytes

from gam_recognition.synthetic import mechanisms
from gam_recognition.synthetic.demo import teach_mechanism
from gam_recognition.synthetic.scenes import passing_by, sweep

_WARM_UP, _MINUTES = 2, 20


def run(data: PhotoSets) -> None:
    renderings, arm = [*passing_by(80), *sweep(70)], mechanisms.chain()
    images = [r.image for r in renderings] + [mechanisms.posed(arm, 0).image] * 30
    with live_graph(
        [*nine_objects(data), teach_mechanism("arm", arm)], images, renderings[0].camera
    ) as (graph, camera):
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
