"""The emulator node: servos on pseudo-terminals for the hardware node, and the trunk's sensors."""

import time
from itertools import islice
from pathlib import Path

from rclpy.node import Node

from legkin_ros.errors import LegkinError
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.links import link_paths
from legkin_ros.hardware.emulator.real_time import steps
from legkin_ros.hardware.layout import with_protocol
from legkin_ros.nodes.conversions import stamp
from legkin_ros.nodes.runtime import load_robot, parameter, run, scene_parameter, steady_timer
from legkin_ros.nodes.scene_display import LooseObjectsDisplay
from legkin_ros.nodes.sim.body_sensors import BodySensors

_FRAME = 0.01  # s from one set of messages to the next
_LINGER = 0.3  # s; Ctrl-C reaches the hardware node too, whose stop should find the servos there


class EmulatorNode:
    """Runs the emulated servos that the parameters of `node` describe."""

    def __init__(self, node: Node) -> None:
        robot = load_robot(node)
        protocol = parameter(node, "protocol", "", "Servos of this kind in place of the profile's")
        link = parameter(node, "link", "", "Where the port appears; PATH-BUS for several buses")
        engine = parameter(node, "engine", "mujoco", "mujoco or pybullet")
        viewer = parameter(node, "viewer", False, "Open the engine's own window")
        if not link:
            raise LegkinError("set the parameter link: the path at which the port should appear")

        robot = with_protocol(robot, protocol)
        links, scene = link_paths(robot, [Path(link)]), scene_parameter(node)
        self._emulator = Emulator(robot, links, engine, viewer=viewer, scene=scene)
        self._body = BodySensors(node, self._emulator.simulator) if robot.floating else None
        LooseObjectsDisplay(node, self._emulator.simulator)
        self._clock = node.get_clock()
        self._steps = steps(self._emulator)
        # Always due: the waiting is done inside, on the buses, where a request gets a quick answer.
        steady_timer(node, 0.0, self._frame)

    def close(self) -> None:
        with self._emulator:
            self._run(_LINGER)

    def on_error(self, error: Exception) -> None:
        """End the node with the `error` that a callback has raised."""
        raise error  # physics that has failed cannot go on

    def _frame(self) -> None:
        *_, moment = self._run(_FRAME)
        if self._body:
            late = time.monotonic() - moment
            self._body.publish(stamp(self._clock.now().nanoseconds * 1e-9 - late))

    def _run(self, seconds: float) -> list[float]:
        return list(islice(self._steps, round(seconds / self._emulator.simulator.period)))


def main() -> None:
    """Run the node until a signal comes."""
    run("emulator", EmulatorNode)
