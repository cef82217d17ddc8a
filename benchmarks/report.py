"""Printing figures against their targets."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import SupportsFloat, TypeVar

T = TypeVar("T")

OUTPUT = Path("build/bench")
MISSES: list[str] = []


def heading(text: str) -> None:
    print(f"\n== {text.splitlines()[0]}", flush=True)


def figure(
    name: str,
    value: SupportsFloat,
    *,
    least: float | None = None,
    most: float | None = None,
    note: str = "",
) -> None:
    target, value = "", float(value)
    if least is not None:
        target = f">= {least:g} {'ok' if value >= least else 'MISSED'}"
    if most is not None:
        target = f"<= {most:g} {'ok' if value <= most else 'MISSED'}"
    if "MISSED" in target:
        MISSES.append(name)
    print(f"{name:<62}{value:>9.4g}  {target:<16}{note}", flush=True)


def timed(call: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """The result and the milliseconds."""
    start = time.perf_counter()
    result = call(*arguments)
    return result, 1000 * (time.perf_counter() - start)


def resident_megabytes(process: int | str = "self", *, peak: bool = False) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:" if peak else "VmRSS:")[1].split()[0]) / 1024
