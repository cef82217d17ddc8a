"""Saving a model without losing what the user added to the one that it replaces."""

import warnings
from dataclasses import dataclass
from pathlib import Path

from gam_recognition.base.errors import InputError
from gam_recognition.io.model_file import check_writable, load_model, write_model
from gam_recognition.io.model_folder import locked
from gam_recognition.model.model import Model
from gam_recognition.teaching.carry import carry_over


@dataclass(frozen=True, eq=False)
class Saved:
    path: Path
    model: Model
    losses: tuple[str, ...] = ()
    """What could not be carried over, in words."""


def store(model: Model, folder: str | Path, *, force: bool) -> Saved:
    path = check_writable(folder, model.name, force=force)
    losses: list[str] = []
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.resolve().parent):
        # Again, since another process may have saved meanwhile.
        if check_writable(folder, model.name, force=force).exists():
            try:
                model, losses = carry_over(load_model(path), model)
            except InputError as error:
                losses = [f"no grasp point or name was carried over: {error}"]
        write_model(model, path)
    return Saved(path, model, tuple(losses))


def save_model(model: Model, folder: str | Path, *, force: bool = False) -> Path:
    """Write `folder/NAME.gam`, whole or not at all.

    With `force` it replaces that file, and takes over its grasp points, names and widened ranges.
    Any that it cannot place are named in a warning.
    """
    saved = store(model, folder, force=force)
    for loss in saved.losses:
        warnings.warn(loss, stacklevel=2)
    return saved.path
