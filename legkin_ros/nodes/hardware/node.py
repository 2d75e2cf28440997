"""The hardware node: a robot on servo buses, following `joint_trajectory`."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from legkin_ros.control.link import ControlLoop
from legkin_ros.errors import JobError
from legkin_ros.hardware.emulator.links import await_links, link_paths
from legkin_ros.hardware.layout import with_patience, with_protocol
from legkin_ros.hardware.process.client import LoopProcess
from legkin_ros.hardware.process.messages import LoopSettings
from legkin_ros.hardware.supervisor import ServoCare
from legkin_ros.model.scene import Scene
from legkin_ros.nodes.bringup.wiring_hardware import chosen_ports
from legkin_ros.nodes.controller.server import ControllerServer, feed_forward_parameter
from legkin_ros.nodes.runtime import load_robot, parameter, run, scene_parameter, steady_timer
from legkin_ros.nodes.standby import Standby

_DIAGNOSTICS_PERIOD = 1.0  # s
_LONGEST_TICK = 0.01  # s
_log = logging.getLogger(__name__)


class HardwareNode:
    """Serves `loop` and its servos' `care` from `node`. Its owner calls `tick` every cycle.

    `scene` is what the way home should not touch, and `clock` gives the loop's time in seconds.
    """

    def __init__(
        self,
        node: Node,
        loop: ControlLoop,
        care: ServoCare,
        scene: Scene | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._loop, self._care, self._now = loop, care, clock
        self._name = node.get_fully_qualified_name()
        self._server = ControllerServer(node, loop, scene, clock, simulated=False)
        self._server.requests.serve("confirm_rest", self._confirm_rest)
        self._diagnostics_out = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        loop.listeners.append(self._server.publish_joints)
        # A stop must not wait for the search of a way home, or for a large goal to be decoded.
        # Only a loop in its own process can be stopped from another thread.
        is_apart = isinstance(loop, LoopProcess)
        self._standby = Standby(self._server.requests.collect) if is_apart else None

    def close(self) -> None:
        """Stop the servos."""
        if self._standby:
            self._standby.close()
        if isinstance(self._loop, LoopProcess):
            self._loop.close()
        self._server.close()

    def on_error(self, error: Exception) -> None:
        """Stop as for a fault, after a callback has raised `error`."""
        if self._loop.trouble:
            raise error
        with suppress(JobError):
            self._care.abort(f"the hardware node failed: {error!r}")

    def tick(self) -> None:
        """Publish the loop's news, and serve the requests that wait for them."""
        if self._standby:
            self._standby.check_in()
        self._loop.wait(0.0)
        if trouble := self._loop.trouble:
            raise JobError(trouble)
        self._server.tick()

    def publish_diagnostics(self) -> None:
        """Publish the health of the buses and of each servo."""
        message = DiagnosticArray()
        message.header.stamp = self._server.stamp(self._now())
        message.status = [
            DiagnosticStatus(
                level=bytes([report.level]),
                name=f"{self._name}: {report.name}",
                message=report.message,
                hardware_id=report.hardware_id,
                values=[KeyValue(key=key, value=value) for key, value in report.values.items()],
            )
            for report in self._care.reports()
        ]
        self._diagnostics_out.publish(message)

    def _confirm_rest(self) -> str:
        self._care.confirm_rest()
        return "at rest; it can be enabled"


def build(node: Node) -> HardwareNode:
    """Read the `node`'s parameters, and start the servos' process."""
    robot, scene = load_robot(node), scene_parameter(node)
    protocol = parameter(node, "protocol", "", "Servos of this kind in place of the profile's")
    ports = parameter(node, "ports", "", "In place of the profile's: one for each bus, with commas")
    link = parameter(node, "link", "", "The emulator node's link, in place of any port")
    enable = parameter(node, "enable", False, "Try once to enable, when every servo first answers")
    feed_forward = feed_forward_parameter(node)

    robot = with_protocol(robot, protocol)
    paths = chosen_ports(ports, protocol, emulated=bool(link))
    if link:
        robot, links = with_patience(robot), link_paths(robot, [Path(link)])
        # So that the first call to `enable` does not overtake the emulator's start.
        await_links(links)
        paths = list(map(str, links))
    loop = LoopProcess(LoopSettings(robot, paths, feed_forward, patient=True, enable=enable))
    if feed_forward and loop.unmeasured:
        _log.warning("no lag is known for %s; see `legkin calibrate lag`", loop.unmeasured)
    app = HardwareNode(node, loop, loop, scene)
    steady_timer(node, min(loop.period, _LONGEST_TICK), app.tick)
    steady_timer(node, _DIAGNOSTICS_PERIOD, app.publish_diagnostics)
    return app


def main() -> None:
    """Run the node until a signal comes."""
    run("hardware", build)
