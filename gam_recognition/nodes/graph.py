"""The nodes as child processes, for where there is no `ros2 launch`."""

import ctypes
import math
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import TracebackType

from ament_index_python.packages import get_package_prefix

from gam_recognition.base.errors import InputError
from gam_recognition.nodes.parameters import NODES

_PR_SET_PDEATHSIG = 1
_PAUSE = 1.0
"""The least seconds between two starts of a node."""
_REFUSED = 2
"""A node's exit status when its parameters are bad. Starting it again would not help."""


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


class NodeGraph:
    """Each node gets those of the `parameters` that it has."""

    def __init__(
        self,
        parameters: Mapping[str, object],
        remappings: Mapping[str, str] | None = None,
        nodes: Sequence[str] = tuple(NODES),
        extra: Sequence[str] = (),
    ) -> None:
        known = {name: {parameter.name: parameter for parameter in NODES[name]} for name in nodes}
        if unknown := [
            key
            for key in parameters
            if key != "use_sim_time" and all(key not in own for own in known.values())
        ]:
            raise InputError(f"no node has the parameter {unknown[0]}")
        folder = Path(get_package_prefix("gam_recognition"), "lib", "gam_recognition")
        self._commands = {name: [str(folder / name), "--ros-args", *extra] for name in nodes}
        for name, command in self._commands.items():
            for key, value in parameters.items():
                if key in known[name] or key == "use_sim_time":
                    default = known[name][key].default if key in known[name] else False
                    command += [
                        "-p",
                        f"{key}:={_as_yaml(value, default)}",
                    ]
            for source, target in (remappings or {}).items():
                command += ["-r", f"{source}:={target}"]
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._started: dict[str, float] = {}

    def __enter__(self) -> "NodeGraph":
        self.respawn()
        return self

    def respawn(self) -> None:
        for name, command in self._commands.items():
            status = self.processes[name].poll() if name in self.processes else 0
            if status == _REFUSED:
                raise InputError(f"{name} refused its parameters")
            if (
                status is not None
                and time.monotonic() > self._started.get(name, -math.inf) + _PAUSE
            ):
                self._started[name] = time.monotonic()
                self.processes[name] = subprocess.Popen(command, preexec_fn=_end_with_parent)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        for process in self.processes.values():
            process.terminate()
        deadline = time.monotonic() + 5
        for process in self.processes.values():
            try:
                process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _as_yaml(value: object, default: object) -> str:
    """Typed like the default, so that a folder named 007 stays text."""
    if isinstance(default, str):
        return "'" + str(value).replace("'", "''") + "'"
    return str(value).lower()
