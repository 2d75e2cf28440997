"""Starting and ending a wiring's processes, or describing them so that `ros2 launch` can."""

import json
import logging
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple, TypeVar

from legkin_ros.errors import JobError, LegkinError
from legkin_ros.nodes.bringup.options import Options
from legkin_ros.nodes.bringup.wiring import REMAPPINGS, Process

Kind = TypeVar("Kind", bound=Options)

_GRACE = 10.0  # s from Ctrl-C to a kill
# Has the kernel send a node SIGTERM when the thread that started it ends, even by kill -9.
_END_WITH_PARENT = ("setpriv", "--pdeathsig", "TERM") if shutil.which("setpriv") else ()
_log = logging.getLogger(__name__)


class Usage(NamedTuple):
    """What a process has used."""

    cpu: float  # s since the start
    memory: int  # resident bytes


class Processes:
    """Running nodes, by their executables' names."""

    def __init__(
        self, folder: Path, namespace: str, env: Mapping[str, str], output: IO[str] | None
    ) -> None:
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._commands: dict[str, list[str]] = {}
        self._folder, self._namespace, self._output = folder, namespace, output
        self._env = {**os.environ, **env}

    def add(self, process: Process) -> None:
        """Start a `process`, unless its package is not installed."""
        name, program = process.executable, process.locate()
        if program is None:
            return
        # JSON is YAML in which all text is quoted, and so stays text.
        values = {"/**": {"ros__parameters": dict(process.parameters)}}
        parameters = self._folder / f"{name}.yaml"
        parameters.write_text(json.dumps(values, ensure_ascii=False), encoding="utf-8")
        remappings = [("__ns", self._namespace), *REMAPPINGS]
        self._commands[name] = [
            *_END_WITH_PARENT,
            *(str(program), *process.arguments, "--ros-args", "--params-file", str(parameters)),
            *(part for old, new in remappings for part in ("-r", f"{old}:={new}")),
        ]
        self.start(name)

    def start(self, name: str) -> None:
        """Start the node `name`, which was added before and has ended."""
        self.running[name] = subprocess.Popen(
            self._commands[name], env=self._env, stdout=self._output, stderr=self._output
        )

    def kill(self, name: str) -> None:
        """End the node `name` at once, as a crash would."""
        process = self.running.pop(name)
        process.kill()
        process.wait()

    def check(self) -> None:
        """Raises a JobError if a node has ended by itself."""
        for name, process in self.running.items():
            if process.poll() is not None:
                raise JobError(f"the {name} node ended with status {process.returncode}")

    def usage(self, name: str) -> Usage:
        """The processor time and memory of the node `name`."""
        # Fields 14, 15 and 24 of proc(5), counted from after the name, which is field 2.
        fields = Path(f"/proc/{self.running[name].pid}/stat").read_text().rpartition(")")[2].split()
        cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        return Usage(cpu, int(fields[21]) * os.sysconf("SC_PAGE_SIZE"))

    def watch(self) -> None:
        """Wait for Ctrl-C. As under `ros2 launch`, the others go on when a node dies.

        Raises:
            LegkinError: if a node could not start, or none is left.
        """
        while self.running:
            time.sleep(0.2)
            for name, process in list(self.running.items()):
                if process.poll() == 2:
                    raise LegkinError(f"the {name} node could not start; see its message above")
                if process.returncode is not None:
                    _log.warning("%s ended with status %d", name, process.returncode)
                    del self.running[name]
        raise JobError("every node has ended")

    def close(self) -> None:
        """End every node as Ctrl-C does, and kill one that takes too long."""
        for process in self.running.values():
            process.send_signal(signal.SIGINT)
        deadline = time.monotonic() + _GRACE
        for process in self.running.values():
            try:
                process.wait(max(deadline - time.monotonic(), 0.0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def started(
    options: Kind,
    wiring: Callable[[Kind, Path], list[Process]],
    env: Mapping[str, str] | None = None,
    output: IO[str] | None = None,
) -> Iterator[Processes]:
    """The processes that `wiring` gives for `options`, which end with the block.

    `env` adds to this process's environment, and `output` takes what they print.
    """
    with TemporaryDirectory(prefix="legkin_") as folder:
        processes = Processes(Path(folder), options.full_namespace, env or {}, output)
        try:
            for process in wiring(options, Path(folder)):
                processes.add(process)
            yield processes
        finally:
            processes.close()


def described(
    options: Kind, wiring: Callable[[Kind, Path], list[Process]], folder: Path
) -> dict[str, Any]:
    """What `started` would start for `options` and `wiring`, as plain data for the launch files.

    The files that the nodes need are written to `folder`.
    """
    return {
        "namespace": options.namespace,
        "remappings": REMAPPINGS,
        "prefix": _END_WITH_PARENT,
        "processes": [asdict(process) for process in wiring(options, folder) if process.locate()],
    }
