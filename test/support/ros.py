"""Our nodes as real processes, in a private domain on loopback."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from legkin_ros.nodes.bringup.processes import Processes, started
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes
from legkin_ros.nodes.probe import Probe, private_probe


@dataclass
class System:
    probe: Probe
    processes: Processes
    log_path: Path

    @property
    def log(self):
        """All that the nodes have printed."""
        return self.log_path.read_text()

    def wait_for_log(self, text, count=1):
        self.probe.until(lambda: self.log.count(text) >= count, f"{text!r} in the log")


@contextmanager
def launched(options, wiring, only=None):
    """Starts a wiring, or `only` some of its executables, and waits until all are ready.

    A wait fails at once if a node has died; use `processes.kill(name)` to end one on purpose.
    """

    def chosen(options, folder):
        ours = [process for process in wiring(options, folder) if process.package == "legkin_ros"]
        return [process for process in ours if only is None or process.executable in only]

    with (
        private_probe(options.full_namespace) as probe,
        NamedTemporaryFile("a") as log,
        started(options, chosen, probe.env, log) as processes,
    ):
        system = System(probe, processes, Path(log.name))
        probe.check = processes.check
        try:
            system.wait_for_log("]: ready\n", len(processes.running))
            yield system
        finally:
            print(system.log)


def simulated(robot, only=None, **arguments):
    """As sim.launch.py with these arguments."""
    return launched(SimOptions(robot=str(robot), **arguments), sim_processes, only)
