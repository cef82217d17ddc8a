"""A gripper from a few words or a small file."""

from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

import yaml

from gam_recognition.base.errors import InputError
from gam_recognition.grasping.grippers import Gripper, ParallelGripper, SuctionCup
from gam_recognition.io.text import read_text

_KINDS: dict[str, Any] = {kind.kind: kind for kind in (ParallelGripper, SuctionCup)}
_MAX_BYTES = 1 << 16


def read_gripper(source: Gripper | str | Path) -> Gripper:
    """From "parallel:OPENING" or "suction:DIAMETER" in metres, or from a YAML or JSON file."""
    if isinstance(source, ParallelGripper | SuctionCup):
        return source
    kind, _, size = str(source).partition(":")
    if size and kind.lower() in _KINDS:
        return _KINDS[kind.lower()](_number(size))
    path = Path(str(source)).expanduser()
    if not path.is_file():
        raise InputError(
            f"the gripper is parallel:OPENING, suction:DIAMETER or a file, and {source} is none"
        )
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: too large for a gripper file")
    text = read_text(path)
    try:
        # JSON may be indented with tabs, which YAML forbids.
        return _of_entries(yaml.load(text.expandtabs(), yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not YAML or JSON ({' '.join(str(error).split())})") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _number(word: Any) -> Any:
    """What is no number is left for the gripper to refuse by name."""
    try:
        return float(word)
    except (TypeError, ValueError):
        return word if isinstance(word, str) else "a list"


def _of_entries(entries: Any) -> Gripper:
    word = entries.pop("kind", None) if isinstance(entries, dict) else None
    if not isinstance(word, str) or word.lower() not in _KINDS:
        raise InputError("a gripper file needs the entry `kind: parallel` or `kind: suction`")
    kind = _KINDS[word.lower()]
    known = {own.name: own.default for own in fields(kind)}
    if unknown := sorted(entries.keys() - known.keys()):
        raise InputError(f"a {word} gripper has no {unknown[0]}; it has {', '.join(sorted(known))}")
    if missing := [name for name in known if known[name] is MISSING and name not in entries]:
        raise InputError(f"a {word} gripper needs its {missing[0]}")
    return kind(**{name: _number(value) for name, value in entries.items()})
