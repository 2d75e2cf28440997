"""The hardware node: a robot on servo buses, following `joint_trajectory`."""

import logging
import re
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from legkin_ros.control.controller import Controller
from legkin_ros.errors import JobError
from legkin_ros.hardware.diagnostics import Diagnostics
from legkin_ros.hardware.emulator.links import await_links, link_paths
from legkin_ros.hardware.layout import with_patience, with_protocol
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.nodes.bringup.wiring_hardware import chosen_ports
from legkin_ros.nodes.controller.server import ControllerServer, feed_forward_parameter
from legkin_ros.nodes.runtime import load_robot, parameter, run, steady_timer
from legkin_ros.sim.dynamics import InverseDynamics

_DIAGNOSTICS_PERIOD = 1.0  # s
_log = logging.getLogger(__name__)


class HardwareNode:
    """Its owner calls `cycle` once in each of the plant's periods.

    With `enable`, it tries once to switch on, when every servo first answers.
    """

    def __init__(
        self, node: Node, controller: Controller, plant: HardwarePlant, *, enable: bool = False
    ) -> None:
        self._controller, self._plant, self._enable = controller, plant, enable
        self._name = node.get_fully_qualified_name()
        self._logged = ""
        self._server = ControllerServer(node, controller, simulated=False)
        self._server.serve(node, "confirm_rest", self._confirm_rest)
        self._diagnostics = Diagnostics(plant)
        self._diagnostics_out = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def close(self) -> None:
        self._plant.close()

    def on_error(self, error: Exception) -> None:
        self._plant.abort()
        self._controller.stop(f"the hardware node failed: {error!r}")

    def cycle(self) -> None:
        state = self._controller.cycle()
        if state is not None:
            self._server.publish_joints(state)
        self._log_fault()
        if self._enable and self._plant.answering:
            self._enable_once()
        self._server.publish_state()

    def publish_diagnostics(self) -> None:
        message = DiagnosticArray()
        message.header.stamp = self._server.stamp(self._plant.clock.now())
        message.status = [
            DiagnosticStatus(
                level=bytes([report.level]),
                name=f"{self._name}: {report.name}",
                message=report.message,
                hardware_id=report.hardware_id,
                values=[KeyValue(key=key, value=value) for key, value in report.values.items()],
            )
            for report in self._diagnostics.reports(self._controller.fault)
        ]
        self._diagnostics_out.publish(message)

    def _enable_once(self) -> None:
        self._enable = False
        if self._plant.was_switched:  # a `stop` that came first must stand
            return
        try:
            self._controller.enable()
        except JobError as error:
            _log.error("%s; call the enable service once that is put right", error)
        else:
            _log.info("enabled")

    def _confirm_rest(self) -> str:
        self._plant.confirm_rest()
        return "at rest; it can be enabled"

    def _log_fault(self) -> None:
        fault = self._plant.fault
        # A fault's figures change from one reading to the next, which is no news.
        gist = fault and re.sub(r"[0-9]", "", fault)
        if gist != self._logged:
            self._logged = gist
            if fault:
                _log.error("%s", fault)
            else:
                _log.info("the fault has cleared; the robot can be enabled")


def build(node: Node) -> HardwareNode:
    robot = load_robot(node)
    protocol = parameter(node, "protocol", "", "Servos of this kind in place of the profile's")
    ports = parameter(node, "ports", "", "In place of the profile's: one for each bus, with commas")
    link = parameter(node, "link", "", "The emulator node's link, in place of any port")
    enable = parameter(node, "enable", False, "Try once to enable, when every servo first answers")
    feed_forward = feed_forward_parameter(node)

    robot = with_protocol(robot, protocol)
    paths = chosen_ports(ports, protocol, emulated=bool(link))
    dynamics = InverseDynamics(robot)
    if link:
        robot, links = with_patience(robot), link_paths(robot, [Path(link)])
        # So that the first call to `enable` does not overtake the emulator's start.
        await_links(links)
        paths = list(map(str, links))
    plant = HardwarePlant(robot, paths, patient=True)
    if feed_forward and plant.unmeasured:
        _log.warning("no lag is known for %s; see `legkin calibrate lag`", plant.unmeasured)
    controller = Controller(robot, plant, dynamics, feed_forward=feed_forward)
    app = HardwareNode(node, controller, plant, enable=enable)
    steady_timer(node, plant.period, app.cycle)
    steady_timer(node, _DIAGNOSTICS_PERIOD, app.publish_diagnostics)
    return app


def main() -> None:
    run("hardware", build)
