"""What goes wrong, in the page's words."""

import logging
import re

from gam_recognition.base.errors import InputError
from gam_recognition.base.names import printable

_PHRASES = {
    r"/[^\n]*?/\.studio/\w+/\w+/": "",
    r"give it a --box": "drag a box around it",
    r"([Gg])ive a --box (around the object )?in": "drag a box around the object in",
    r"give a --box or use --mask learned": "drag a box or mend it",
    r"\. drag (.*?), --mask learned, or masks": r". Drag \1, or mend the masks",
    r"Check it with `gamrec inspect`": "Look at it",
    r" with `gamrec inspect`": "",
    r"the sheet from `gamrec board`": "the marker board",
    r"the mask 'none' if the object fills the photo": "say that the object fills the photos",
    r"give --mesh-unit": "choose the mesh's unit",
}
"""The library's messages name the command line's flags, and the paths of our copies."""


class Conflict(InputError):
    """What the page meant to change has been changed by another tab or program."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} was changed elsewhere, so nothing was done. The page now shows it as it is"
        )


def reworded(message: str) -> str:
    for pattern, phrase in _PHRASES.items():
        message = re.sub(pattern, phrase, message)
    return printable(message)


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return reworded(str(error))
    if isinstance(error, OSError) and error.strerror:
        return f"the models folder could not be read or written: {error.strerror}"
    logging.getLogger(__name__).error("unexpected error", exc_info=error)
    return f"an internal error ({type(error).__name__}); the studio's terminal has the details"
