"""How long work reports back."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage, the steps done and their total. It may raise to cancel."""


def silent(stage: str, done: int, total: int) -> None:
    """Progress that nobody watches."""
