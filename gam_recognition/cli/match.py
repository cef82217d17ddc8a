"""gamrec match."""

import argparse
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gam_recognition.base.pixels import rescale_points, shrink, size_of, to_bgr, to_grey
from gam_recognition.cli.console import say
from gam_recognition.cli.options import command
from gam_recognition.drawing.pairs import draw_pair
from gam_recognition.io.images import read_image, write_image
from gam_recognition.io.outputs import Kind, check_output, free_name
from gam_recognition.matching.two_view import DEFAULT_THRESHOLD, filter_matches

_MAX_KEYPOINTS = 8000


def add_commands(commands: Any) -> None:
    parser = command(commands, "match", match)
    parser.add_argument("first", type=Path, metavar="A", help="an image")
    parser.add_argument("second", type=Path, metavar="B", help="another view of the same scene")
    parser.add_argument(
        "--picture",
        type=Path,
        metavar="FILE",
        help="default: A_B_matches.png in the current folder",
    )
    parser.add_argument(
        "--threshold",
        type=float,
        default=DEFAULT_THRESHOLD,
        metavar="PIXELS",
        help="from the epipolar line; default: %(default)s",
    )
    parser.add_argument(
        "--json", action="store_true", help="print the inliers and matrices as JSON"
    )


def match(options: argparse.Namespace) -> None:
    check_output(options.picture, Kind.MATCH_PICTURE, (options.first, options.second))
    images = [to_bgr(read_image(path)) for path in (options.first, options.second)]
    (first, ours), (second, theirs) = (_features(image) for image in images)
    matches = cv2.BFMatcher().match(ours, theirs) if first and second else []
    result = filter_matches(first, second, matches, threshold=options.threshold)
    points = np.array([(first[m.queryIdx].pt, second[m.trainIdx].pt) for m in matches]).reshape(
        -1, 2, 2
    )
    default = Path(f"{options.first.stem}_{options.second.stem}_matches.png")
    picture = options.picture or free_name(default, Kind.MATCH_PICTURE)
    drawn = draw_pair(images[0], images[1], points[:, 0], points[:, 1], result)
    write_image(picture, drawn, Kind.MATCH_PICTURE)

    sizes = [len(gam) for gam in result.gams if len(gam) > 2 and result.inliers[gam].mean() > 0.5]
    if options.json:
        matrices = {
            name: None if m is None else m.tolist()
            for name, m in (("fundamental", result.fundamental), ("homography", result.homography))
        }
        print(
            json.dumps(
                {
                    "matches": len(matches),
                    "inliers": points[result.inliers].round(2).tolist(),
                    "gams": sizes,
                    **matrices,
                }
            )
        )
        return
    print(
        f"{result.inliers.sum()} of {len(matches)} matches kept; GAMs of "
        f"{', '.join(map(str, sizes[:10])) or 'none'}"
    )
    if result.homography is not None:
        print(f"The scene is a plane. Homography:\n{result.homography / result.homography[2, 2]}")
    elif result.fundamental is not None:
        print(f"Fundamental matrix:\n{result.fundamental}")
    say(f"Picture: {picture}")


def _features(image: Any) -> tuple[Any, Any]:
    """Found at a working size, and given in the image's own pixels."""
    small = shrink(to_grey(image), 2000 / max(size_of(image)))
    keypoints, descriptors = cv2.SIFT_create(_MAX_KEYPOINTS).detectAndCompute(small, None)
    for keypoint in keypoints:
        keypoint.pt = tuple(rescale_points(np.array(keypoint.pt), size_of(small), size_of(image)))
        keypoint.size *= image.shape[1] / small.shape[1]
    return keypoints, descriptors
