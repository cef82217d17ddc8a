"""The commands of gamrec. Only the one that is run is imported, so that help comes at once."""

from collections.abc import Sequence

COMMANDS = {
    "teach": ("teach", "Learn an object from photos of it, from its mesh, or from both."),
    "teach-parts": ("teach", "Learn a flat shape, or the parts and joints of a mechanism."),
    "studio": ("studio", "Teach and check objects on a page in the browser."),
    "board": (
        "board",
        "Make a sheet of markers, on which photos from any camera give a model in metres.",
    ),
    "detect": ("detect", "Find the taught objects in images, videos or bags."),
    "eval": ("evaluate", "Measure recognition on a recording, against the truth if there is one."),
    "inspect": ("inspect", "Show what was learned, as text and as a picture."),
    "edit": (
        "edit",
        "Mark grasp points, name parts and joints, or mend a mechanism, without teaching again.",
    ),
    "export": ("export", "Write a model's mesh or its URDF, in the frame of its poses."),
    "match": (
        "match",
        "Match two images with SIFT, without a ratio test, and filter the matches through GAMs.",
    ),
    "run": ("ros", "Start the four nodes, where there is no `ros2 launch`."),
    "replay": (
        "ros",
        "Send every frame through the running nodes on `image`, each when the last is answered.",
    ),
    "demo": ("demo", "Teach rendered objects, and stream a scene of them through the real nodes."),
}
"""Each has its module and its summary."""


def modules_for(words: Sequence[str]) -> list[str]:
    """That of the command with which a command line starts, if any."""
    return [f"gam_recognition.cli.{COMMANDS[word][0]}" for word in words[:1] if word in COMMANDS]
