"""Teaching in the background, which goes on when the page is closed."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from gam_recognition.base.errors import InputError
from gam_recognition.base.progress import Progress
from gam_recognition.studio.errors import explain


class Cancelled(Exception):
    """The work is no longer wanted."""


@dataclass
class Job:
    number: int
    part: str
    """Of the page, where it was started."""
    name: str
    state: str = "running"
    """Then "done" or "failed"; or "cancelling" and "cancelled"."""
    stage: str = ""
    done: int = 0
    total: int = 0
    message: str = ""

    @property
    def is_active(self) -> bool:
        return self.state in ("running", "cancelling")

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.state == "cancelling":
            raise Cancelled
        self.stage, self.done, self.total = stage, done, total


class Jobs:
    """One at a time, since each takes all processors."""

    def __init__(self) -> None:
        self.last: Job | None = None
        self._starting = threading.Lock()

    def start(self, part: str, name: str, work: Callable[[Progress], str]) -> None:
        """`work` returns what the user should know beside the verdict."""
        with self._starting:
            if self.last and self.last.is_active:
                raise InputError(f"{self.last.name} is being taught; wait for that, or cancel it")
            job = self.last = Job(self.last.number + 1 if self.last else 1, part, name)
        threading.Thread(target=_run, args=(job, work), daemon=True).start()

    def cancel(self, number: int) -> None:
        if self.last and self.last.number == number and self.last.state == "running":
            self.last.state = "cancelling"


def _run(job: Job, work: Callable[[Progress], str]) -> None:
    try:
        job.message, job.state = work(job.progress), "done"
    except Cancelled:
        job.state = "cancelled"
    except Exception as error:  # Nobody but the page would hear of it.
        job.message, job.state = explain(error), "failed"
