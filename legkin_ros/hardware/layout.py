"""The servo table worked out for use: which servo on which port drives each joint, and how."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.hardware.curve import MeasuredCurve, measured_curve
from legkin_ros.model.parts import Joint, Servo
from legkin_ros.model.profile.calibration import Calibration
from legkin_ros.model.profile.families import FAMILIES, Family
from legkin_ros.model.profile.hardware import BusSettings, Hardware, ProtocolName, ServoEntry
from legkin_ros.model.robot import Robot

log = logging.getLogger(__name__)

# What `with_protocol` gives a joint: its servo's angle from the centre to either limit.
_SLIDE_SWING = math.pi / 2
_SPARE = 0.008  # rad at each end of its servo's range

PATIENCE = {"reply_timeout": 1.0, "watchdog": 2.5}  # s


@dataclass(frozen=True, slots=True)
class Channel:
    """One joint and its servo. Limits and positions are the joint's."""

    index: int  # in `Robot.joint_names`
    name: str
    id: int
    zero: float
    ratio: float  # sign · gear: the servo's angle for one unit of the joint's position
    unit: float  # of the joint's position, for each rad of a threshold: 1 unless it slides
    lower: float
    upper: float
    max_speed: float  # that the servo is told to keep to
    max_effort: float
    rest: float
    servo: Servo
    max_following_error: float
    max_jump: float
    max_temperature: float  # °C
    stall_effort: float  # at the servo's full duty: its model's, or else the joint's limit
    grips: bool  # it is a gripper's joint, for which pressing on something is the job
    curve: MeasuredCurve | None = None  # a hobby servo's, in place of `zero` and `ratio`

    def angle(self, position: float) -> float:
        """The servo's angle, in rad, at the joint's `position`."""
        if self.curve:
            return self.curve.angle(position)
        return self.ratio * (position - self.zero)

    def position(self, angle: float) -> float:
        """The joint's position at the servo's `angle`, in rad."""
        if self.curve:
            return self.curve.position(angle)
        return self.zero + angle / self.ratio

    def count_limits(self, scale: float, largest: int) -> tuple[int, int]:
        """The lowest and highest count from the servo's zero that are within the joint's limits.

        Args:
            scale: counts in a rad.
            largest: the most counts to either side.
        """
        low, high = sorted(self.angle(limit) * scale for limit in (self.lower, self.upper))
        return math.ceil(max(low, -largest)), math.floor(min(high, largest))


@dataclass(frozen=True)
class BusLayout:
    """One bus, with its joints in the order of their IDs."""

    name: str
    protocol: ProtocolName
    port: str
    baud: int
    channels: tuple[Channel, ...]

    @property
    def family(self) -> Family:
        """What is known of the servos that speak its protocol."""
        return FAMILIES[self.protocol]


def hardware_of(robot: Robot) -> Hardware:
    """The profile's hardware section, with the calibrated signs and zeros in it."""
    hardware = robot.profile.hardware
    if hardware is None:
        raise LegkinError(
            f"{robot.source or robot.name} has no `hardware:` section to say which servo drives "
            f"which joint; add one, or try it emulated with a protocol: {', '.join(FAMILIES)}"
        )
    return hardware.calibrated(robot.calibration)


def lay_out(robot: Robot, ports: Sequence[str] = ()) -> tuple[BusLayout, ...]:
    """Each bus with its servos. `ports` replace the profile's: in its order, or as BUS=PORT.

    Raises:
        LegkinError: if the table does not fit the robot.
    """
    hardware = hardware_of(robot)
    if problems := hardware.problems(robot.actuated):
        more = f" (and {len(problems) - 1} more: see `legkin check`)" if problems[1:] else ""
        raise LegkinError(f"{robot.source or robot.name}: {problems[0][1]}{more}")
    paths = _paths(hardware, ports)
    channels = [_channel(robot, hardware, joint) for joint in robot.actuated]
    channels.sort(key=lambda channel: channel.id)
    return tuple(
        BusLayout(
            name,
            bus.protocol,
            paths[name],
            bus.baud or FAMILIES[bus.protocol].baud,
            tuple(c for c in channels if hardware.joints[c.name].bus == name),
        )
        for name, bus in hardware.buses.items()
    )


def cycle_period(robot: Robot) -> float:
    """Seconds from one command to the next."""
    return 1 / hardware_of(robot).cycle_rate()


def with_hardware(robot: Robot, **changes: object) -> Robot:
    """The robot with these keys of its hardware section changed."""
    present = robot.profile.hardware or Hardware(buses={}, joints={})
    hardware = Hardware.model_validate({**dict(present), **changes})
    return replace(robot, profile=robot.profile.model_copy(update={"hardware": hardware}))


def with_patience(robot: Robot) -> Robot:
    """The robot for an emulator in real time, which a busy computer holds up as no servo is."""
    hardware = hardware_of(robot)
    waits = {key: max(getattr(hardware, key), seconds) for key, seconds in PATIENCE.items()}
    return with_hardware(robot, **waits)


def with_protocol(robot: Robot, protocol: str | None) -> Robot:
    """The robot on servos of another kind: numbered from 1, each centred on its joint's range.

    A joint that turns further than such a servo can is limited to the servo's range about home.
    With no `protocol`, or with the one that its own table has, the robot is returned as it is.

    Raises:
        LegkinError: if only some of its buses have that protocol.
    """
    if not protocol:
        return robot
    if protocol not in FAMILIES:
        raise UnknownNameError("protocol", protocol, "legkin_ros", FAMILIES)
    present = robot.profile.hardware
    own = {bus.protocol for bus in present.buses.values()} if present else set()
    if own == {protocol}:
        return robot
    if protocol in own:
        raise LegkinError(
            f"{robot.source or robot.name} has {protocol} servos on only some of its buses, and "
            "naming the protocol would drop their signs and zeros; leave it out"
        )
    measured = any(j.sign or j.zero is not None for j in robot.calibration.joints.values())
    if present and (measured or any(entry.sign < 0 for entry in present.joints.values())):
        log.warning(
            "the IDs, signs and zeros of %s are for %s servos, and are not used with %s",
            robot.name, " and ".join(sorted(own)), protocol,
        )  # fmt: skip
    family = FAMILIES[protocol]
    each = min(family.most, family.ids[-1])
    buses, entries, joints = {}, {}, dict(robot.joints)
    for index, joint in enumerate(robot.actuated):
        number, place = divmod(index, each)
        bus = f"bus{number + 1}"
        buses[bus] = BusSettings(protocol=protocol, port=f"/dev/ttyUSB{number}")
        home = float(robot.home_q[index])
        if joint.type != "prismatic" and math.isfinite(family.reach):
            joint = joints[joint.name] = _within_reach(joint, home, family.reach - _SPARE)
        travel = joint.upper - joint.lower
        zero = joint.lower + travel / 2 if math.isfinite(travel) else home
        gear = None
        if joint.type == "prismatic":
            gear = family.gear * 2 * _SLIDE_SWING / (travel if 0 < travel < math.inf else 1.0)
        entries[joint.name] = ServoEntry(bus=bus, id=place + 1, zero=zero, gear=gear)
    stop = present.stop if present and present.stop in family.stops else None
    rest = dict(zip(robot.joint_names, robot.home_q.tolist(), strict=True))
    rest |= present.rest if present else {}
    # Measured lags and geometry are in the robot already; signs and zeros were of other servos.
    robot = replace(robot, joints=joints, calibration=Calibration(version=1))
    return with_hardware(robot, buses=buses, joints=entries, rest=rest, stop=stop, rate=None)


def _within_reach(joint: Joint, home: float, swing: float) -> Joint:
    if joint.upper - joint.lower <= 2 * swing:
        return joint
    middle = min(max(home, joint.lower + swing), joint.upper - swing)
    lower, upper = middle - swing, middle + swing
    return replace(joint, type="revolute", lower=lower, upper=upper)


def _channel(robot: Robot, hardware: Hardware, joint: Joint) -> Channel:
    index, entry = robot.index(joint.name), hardware.joints[joint.name]
    gear = hardware.gear(joint.name)
    family = FAMILIES[hardware.buses[entry.bus].protocol]
    stall = robot.servos[joint.name].stall_torque
    speed, no_load = float(robot.max_speed[index]), robot.servos[joint.name].no_load_speed
    if math.isfinite(no_load) and not family.counts_rotor_turns:
        speed = no_load  # a lagging servo's goal runs ahead; `GoalLimiter` keeps the joint's limit
    unit = family.gear / gear if joint.type == "prismatic" else 1.0
    return Channel(
        index=index,
        name=joint.name,
        id=entry.id,
        zero=entry.zero,
        ratio=entry.sign * gear,
        unit=unit,
        lower=joint.lower,
        upper=joint.upper,
        max_speed=speed,
        max_effort=joint.effort,
        rest=hardware.rest.get(joint.name, float(robot.home_q[index])),
        servo=robot.servos[joint.name],
        curve=measured_curve(robot, joint.name, hardware.buses[entry.bus].protocol),
        max_following_error=unit * (entry.max_following_error or hardware.max_following_error),
        max_jump=unit * (entry.max_jump or hardware.max_jump),
        max_temperature=entry.max_temperature or hardware.max_temperature or family.max_temperature,
        stall_effort=stall if math.isfinite(stall) else joint.effort,
        grips=any(gripper.joint == joint.name for gripper in robot.grippers),
    )


def _paths(hardware: Hardware, ports: Sequence[str]) -> dict[str, str]:
    paths = {name: bus.port for name, bus in hardware.buses.items()}
    named, plain = {}, []
    for port in ports:
        bus, equals, path = port.partition("=")
        if not equals or "/" in bus:
            plain.append(port)
        elif bus in paths:
            named[bus] = path
        else:
            raise UnknownNameError("bus", bus, "hardware.buses", paths)
    others = [name for name in paths if name not in named]
    # Too few would quietly leave a bus on the profile's port, which may be a real robot's.
    miscounted = (len(ports), len(plain)) != (len(paths), len(others))
    if ports and (miscounted or not all([*plain, *named.values()])):
        raise LegkinError(f"give one port for each bus ({', '.join(paths)}), not {list(ports)}")
    paths |= named | dict(zip(others, plain, strict=False))
    if len(set(paths.values())) < len(paths):
        raise LegkinError(f"each bus needs a port of its own, not {list(paths.values())}")
    return paths
