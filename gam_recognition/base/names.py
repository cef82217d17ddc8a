"""Names that users give, in files and in TF frames."""

import re
import unicodedata

from gam_recognition.base.errors import InputError


def check_name(name: str, what: str = "an object") -> str:
    """Refuse names that could not serve as a file name."""
    # Accents and the vowel signs of Indic scripts belong to their letter.
    letters = name[:1] + "".join(
        "_" if unicodedata.category(sign).startswith("M") else sign for sign in name[1:]
    )
    if not re.fullmatch(r"\w([\w .+-]{0,58}[\w+-])?", letters):
        raise InputError(
            f"{name!r} cannot name {what}: use up to 60 letters, digits, spaces and _ - + . "
            "and start with a letter or digit"
        )
    return name


def frame_name(name: str) -> str:
    """The name without spaces, which break the tools that list and select frames."""
    return name.replace(" ", "~")


def printable(text: str) -> str:
    """A file's name need not be UTF-8, and OpenCV and rosidl crash on one that is not."""
    return text.encode(errors="replace").decode()
