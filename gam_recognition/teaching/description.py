"""Either kind of model, in words."""

from gam_recognition.io.model_file import AnyModel
from gam_recognition.model.model import Model
from gam_recognition.teaching.parts_summary import describe_parts
from gam_recognition.teaching.summary import summarise


def describe(model: AnyModel) -> tuple[str, tuple[str, ...]]:
    """The text for a person, and the warnings in it."""
    if isinstance(model, Model):
        summary = summarise(model)
        return str(summary), summary.warnings
    return describe_parts(model), model.warnings
