"""Which executables drive servos, real or emulated: for hardware.launch.py and `legkin up`."""

from dataclasses import dataclass
from pathlib import Path

from legkin_ros.errors import LegkinError
from legkin_ros.hardware.layout import lay_out, with_protocol
from legkin_ros.nodes.bringup.wiring import (
    Options,
    Parameters,
    Process,
    argument,
    companions,
    walks,
)


@dataclass(frozen=True)
class HardwareOptions(Options):
    enable: bool = argument(False, "Try once to enable, when every servo first answers")
    emulate: bool = argument(False, "Drive emulated servos, and open none of the profile's ports")
    ports: str = argument("", "In place of the profile's: one for each bus, with commas between")
    protocol: str = argument("", "With emulate or ports: servos of this kind, numbered from 1")
    clicks: bool = argument(False, "Let a click in RViz move the robot")


def hardware_processes(options: HardwareOptions, folder: Path) -> list[Process]:
    """`folder` is for files that must last as long as the processes do."""
    robot = options.load()
    ports = chosen_ports(options.ports, options.protocol, emulated=options.emulate)
    lay_out(with_protocol(robot, options.protocol), ports)  # a wrong table is said once, up front
    shared = {
        **options.robot_parameters(sim_time=False),
        "protocol": options.protocol,
        "link": str(folder / "port") if options.emulate else "",
    }
    hardware: Parameters = {
        "ports": options.ports,
        "enable": options.enable,
        "feed_forward": options.feed_forward,
    }
    processes = [Process("hardware", {**shared, **hardware})]
    if options.emulate:
        physics: Parameters = {"engine": options.engine, "viewer": options.viewer}
        processes.append(Process("emulator", {**shared, **physics, "publish_tf": not walks(robot)}))
    return [*processes, *companions(robot, options, folder, sim_time=False, clicks=options.clicks)]


def chosen_ports(ports: str, protocol: str, *, emulated: bool) -> list[str]:
    """The `ports` argument as a list, if it goes with the others."""
    if ports and emulated:
        raise LegkinError("the emulator brings its own ports; leave out ports")
    if protocol and not (ports or emulated):
        raise LegkinError("protocol sets the profile's buses aside, so it needs emulate or ports")
    return [port.strip() for port in ports.split(",")] if ports else []
