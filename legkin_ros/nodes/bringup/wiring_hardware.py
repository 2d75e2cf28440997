"""Which executables drive servos, real or emulated: for hardware.launch.py and `legkin up`."""

from pathlib import Path

from legkin_ros.errors import LegkinError
from legkin_ros.hardware.layout import lay_out, with_protocol
from legkin_ros.nodes.bringup.options import HardwareOptions, Parameters
from legkin_ros.nodes.bringup.wiring import (
    Process,
    checked_robot,
    companions,
    on_this_computer,
    scene_parameters,
    walks,
)


def hardware_processes(options: HardwareOptions, folder: Path) -> list[Process]:
    """The nodes for these `options`. `folder` takes files that must last as long as they do."""
    robot = checked_robot(options)
    ports = chosen_ports(options.ports, options.protocol, emulated=options.emulate)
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
        physics: Parameters = {
            "engine": options.engine,
            "viewer": options.viewer,
            **scene_parameters(options),
        }
        truth = {"publish_tf": options.publish_odom_tf and not walks(robot)}
        processes.append(Process("emulator", {**shared, **physics, **truth}))
    processes += companions(robot, options, folder, sim_time=False, clicks=options.clicks)
    here = on_this_computer(processes, options)
    if processes[0] in here:
        lay_out(with_protocol(robot, options.protocol), ports)  # say a wrong table once, up front
    return here


def chosen_ports(ports: str, protocol: str, *, emulated: bool) -> list[str]:
    """The `ports` argument as a list, if it goes with `protocol` and with being `emulated`."""
    if ports and emulated:
        raise LegkinError("the emulator brings its own ports; leave out ports")
    if protocol and not (ports or emulated):
        raise LegkinError("protocol sets the profile's buses aside, so it needs emulate or ports")
    return [port.strip() for port in ports.split(",")] if ports else []
