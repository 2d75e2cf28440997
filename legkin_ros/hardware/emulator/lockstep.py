"""The real driver and an emulator in one thread, on simulated time, over real pseudo-terminals."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from legkin_ros.control.controller import Controller
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.line import Noise
from legkin_ros.hardware.emulator.links import link_paths
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.hardware.port import wait_readable
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene
from legkin_ros.sim.dynamics import InverseDynamics


class Lockstep:
    """A clock on which replies take no time, and the physics moves only while the driver sleeps.

    Linux hands over what was written to a pseudo-terminal before it says that there is nothing to
    read, so the outcome does not depend on how busy the machine is.
    """

    def __init__(self, emulator: Emulator) -> None:
        self._emulator = emulator

    def now(self) -> float:
        return self._emulator.now()

    def sleep_until(self, moment: float) -> None:
        emulator = self._emulator
        while emulator.serve():
            pass
        while emulator.now() + emulator.simulator.period / 2 < moment:
            emulator.step()

    def wait(self, fds: list[int], timeout: float) -> list[int]:
        while True:
            served = self._emulator.serve()
            if ready := wait_readable(fds, 0):
                return ready
            if not served:
                self.sleep_until(self.now() + timeout)
                return []


@dataclass(frozen=True)
class Rehearsal:
    """A controller that drives emulated servos on simulated time; see `rehearse`."""

    controller: Controller  # disabled at first
    plant: HardwarePlant
    emulator: Emulator


@contextmanager
def rehearse(
    robot: Robot,
    *,
    emulated: Robot | None = None,
    engine: str = "mujoco",
    noise: Noise | None = None,
    feed_forward: bool = True,
    scene: Scene | None = None,
    viewer: bool = False,
) -> Iterator[Rehearsal]:
    """Drive `robot`'s servos in emulation. `emulated` is the machine, if it is not as described."""
    machine = emulated or robot
    with tempfile.TemporaryDirectory(prefix="legkin-") as folder:
        links = link_paths(machine, [Path(folder, "port")])
        with Emulator(machine, links, engine, noise=noise, scene=scene, viewer=viewer) as emulator:
            clock = Lockstep(emulator)
            with HardwarePlant(robot, list(map(str, links)), clock, wait=clock.wait) as plant:
                dynamics = InverseDynamics(robot)
                controller = Controller(robot, plant, dynamics, feed_forward=feed_forward)
                yield Rehearsal(controller, plant, emulator)
