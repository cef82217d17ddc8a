"""Section 4: dense two-view matches, joined into region tracks."""

from collections.abc import Sequence

import numpy as np

from gam_recognition import _core
from gam_recognition.base.pixels import Array
from gam_recognition.base.progress import Progress, silent
from gam_recognition.base.records import joined, records
from gam_recognition.model.model import Part
from gam_recognition.model.view import Tracks, View


def connect(
    views: Sequence[View], pairs: Array, threads: int, progress: Progress = silent
) -> Tracks:
    """`pairs` flags for each view those whose coverage regions are sought in it."""
    has_print = np.array([len(view.regions) > 0 for view in views])
    pairs = pairs & has_print & has_print[:, None]
    if not has_print.any():
        return Tracks.empty()
    connector = _core.Connector(Part("", tuple(views)).prepare(), threads)
    for index, sources in enumerate(pairs):
        progress("tracks", index, len(views))
        if sources.any():
            connector.explore(index, np.flatnonzero(sources).tolist())
    return _join(connector.consistent_matches())


def _join(matches_in: Sequence[Array]) -> Tracks:
    """Make a track of each coverage region and all its matches.

    `matches_in[v]` holds the other views' matches in view v. Any two regions of a track
    correspond, which gives the transitive matches.
    """
    matches = joined(list(matches_in))
    targets = np.repeat(np.arange(len(matches_in)), [len(found) for found in matches_in])
    if not len(matches):
        return Tracks.empty()
    places = np.column_stack([matches["view"], matches["view_point"]])
    _, first, track = np.unique(places, axis=0, return_index=True, return_inverse=True)
    leaders = matches[first]
    radii = matches["radius"][:, None, None]
    owners = records(
        _core.OWNER,
        track=np.concatenate([np.arange(len(first)), track.ravel()]),
        view=np.concatenate([leaders["view"], targets]),
    )
    regions = records(
        _core.REGION,
        centre=np.concatenate([leaders["view_point"], matches["frame_point"]]),
        axes=np.concatenate([radii[first] * np.eye(2), radii * matches["linear"]]),
    )
    order = np.argsort(owners["track"], kind="stable")
    return Tracks(owners[order], regions[order])
