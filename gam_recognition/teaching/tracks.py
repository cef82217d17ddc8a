"""Section 4.2: two-view matches joined into region tracks."""

from collections.abc import Sequence

import numpy as np

from gam_recognition.base.pixels import Array
from gam_recognition.model.matches import FRAME_POINT, LINEAR, RADIUS, VIEW, VIEW_POINT
from gam_recognition.model.model import Tracks


def join_tracks(matches_in: Sequence[Array]) -> Tracks:
    """Make a track of each coverage region and all its matches.

    `matches_in[v]` holds the other views' matches in view v. Any two regions of a track
    correspond, which gives the transitive matches.
    """
    matches = np.concatenate(matches_in)
    targets = np.repeat(np.arange(len(matches_in)), [len(found) for found in matches_in])
    if not len(matches):
        return Tracks.empty()
    places = np.column_stack([matches[:, VIEW], matches[:, VIEW_POINT]])
    _, first, track = np.unique(places, axis=0, return_index=True, return_inverse=True)
    leaders = matches[first]
    owners = np.vstack(
        [
            np.column_stack([np.arange(len(first)), leaders[:, VIEW]]),
            np.column_stack([track.ravel(), targets]),
        ]
    )
    regions = np.vstack(
        [
            np.hstack([leaders[:, VIEW_POINT], leaders[:, [RADIUS]] * [1, 0, 0, 1]]),
            np.hstack([matches[:, FRAME_POINT], matches[:, [RADIUS]] * matches[:, LINEAR]]),
        ]
    )
    order = np.argsort(owners[:, 0], kind="stable")
    return Tracks(owners[order].astype(np.int32), regions[order].astype(np.float32))
