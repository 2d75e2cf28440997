"""The profile's `hardware` section: the buses, the servo table and the safety thresholds."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field

from legkin_ros.errors import UnknownNameError
from legkin_ros.model.parts import Joint
from legkin_ros.model.profile.calibration_file import Calibration
from legkin_ros.model.profile.families import FAMILIES, StopMode
from legkin_ros.model.section import Positive, Section

if TYPE_CHECKING:
    ProtocolName = str
else:
    ProtocolName = Literal[tuple(FAMILIES)]

_END_MARGIN = 0.035  # rad left free at the end of a servo's range, for an overshoot
_SLIGHT = 0.05  # rad by which a joint may pass its servo's range, and be narrowed to fit
_SEAM_ROOM = math.radians(30)


class BusSettings(Section):
    """One serial port, and the protocol that its servos speak."""

    protocol: ProtocolName
    port: Annotated[str, Field(min_length=1)]
    baud: Annotated[int, Field(ge=1200, le=12_000_000)] | None = None


class ServoEntry(Section):
    """joint position = zero + sign · servo angle / gear."""

    bus: str
    id: int
    sign: Literal[-1, 1] = 1
    zero: float = 0.0
    gear: Positive | None = None  # the whole reduction; for a prismatic joint, rad/m
    # In place of the section's own, for this joint.
    max_following_error: Positive | None = None
    max_jump: Positive | None = None
    max_temperature: Positive | None = None


class Hardware(Section):
    """Thresholds are in rad; for a prismatic joint, in rad of the servo's shaft."""

    buses: dict[str, BusSettings]
    joints: dict[str, ServoEntry]
    rest: dict[str, float] = Field(default_factory=dict)  # home, where it may be left out
    rest_tolerance: Positive = 0.2
    stop: StopMode | None = None
    damping: Positive | None = None  # N·m·s/rad of a damped Unitree joint; its own kd by default
    rate: Annotated[float, Field(ge=5, le=1000)] | None = None  # Hz
    reply_timeout: Annotated[float, Field(ge=0.001, le=5)] = 0.02  # s
    watchdog: Annotated[float, Field(ge=0.02, le=2.54)] = 0.5  # s that the host may stall
    max_following_error: Positive = 0.5
    max_jump: Positive = 0.25
    max_temperature: Positive | None = None  # °C

    def calibrated(self, calibration: Calibration) -> Self:
        """The section with the signs and zeros of `calibration` in its table."""
        joints = dict(self.joints)
        for name, found in calibration.joints.items():
            if name in joints:
                measured = found.model_dump(include={"sign", "zero"}, exclude_none=True)
                joints[name] = joints[name].model_copy(update=measured)
        return self.model_copy(update={"joints": joints})

    def usable_range(self, joint: Joint) -> tuple[float, float] | None:
        """The part of the range of `joint` that its servo covers.

        None if the joint has no servo, or if remounting the horn would win back what is lost.
        """
        entry = self.joints.get(joint.name)
        if entry is None or entry.bus not in self.buses:
            return None
        gear = self.gear(joint.name)
        reach = FAMILIES[self.buses[entry.bus].protocol].reach / gear
        least, most, margin = entry.zero - reach, entry.zero + reach, _END_MARGIN / gear
        lower = joint.lower if joint.lower >= least else least + margin
        upper = joint.upper if joint.upper <= most else most - margin
        too_wide = joint.upper - joint.lower >= 2 * (reach - margin) - 1e-9
        slightly = max(least - joint.lower, joint.upper - most) <= _SLIGHT / gear
        is_geared = joint.type != "prismatic" or entry.gear is not None
        return (lower, upper) if (too_wide or slightly) and is_geared and lower <= upper else None

    def seam_warnings(self, joints: Sequence[Joint]) -> Iterator[tuple[str, str]]:
        """The `joints` that would seem to be in range when left past a limit: (where, what)."""
        for joint in joints:
            entry = self.joints.get(joint.name)
            if entry is None or entry.bus not in self.buses:
                continue
            room = math.tau - (joint.upper - joint.lower) * self.gear(joint.name)
            if FAMILIES[self.buses[entry.bus].protocol].has_seam and room < _SEAM_ROOM:
                message = (
                    f"its range leaves only {max(math.degrees(room), 0):.0f}° of its servo's turn, "
                    "which is no room to tell past which limit it was left: it would be taken to "
                    "be near the other one, and moved the long way round"
                )
                yield joint.name, message

    def gear(self, joint: str) -> float:
        """The servo's angle in rad for one unit of the position of `joint`, without its sign."""
        entry = self.joints[joint]
        return entry.gear or FAMILIES[self.buses[entry.bus].protocol].gear

    def cycle_rate(self) -> float:
        """In Hz, for all the buses."""
        return self.rate or min(FAMILIES[bus.protocol].rate for bus in self.buses.values())

    def problems(self, joints: Sequence[Joint]) -> list[tuple[str, str]]:
        """Everything that keeps this table from driving these actuated joints: (where, what)."""
        return [*self._name_problems(joints), *self._bus_problems(), *self._joint_problems(joints)]

    def _name_problems(self, joints: Sequence[Joint]) -> Iterator[tuple[str, str]]:
        names = [joint.name for joint in joints]
        if not names:
            yield "hardware", "the robot has no joint for a servo to drive"
        for name in names:
            if name not in self.joints:
                yield name, f"joint {name!r} is missing from hardware.joints; give its bus and id"
        for key, table in ("joints", self.joints), ("rest", self.rest):
            for name in table:
                if name not in names:
                    unknown = UnknownNameError("actuated joint", name, "the model", names)
                    yield name, f"hardware.{key}: {unknown}"
        for name, entry in self.joints.items():
            if entry.bus not in self.buses:
                unknown = UnknownNameError("bus", entry.bus, "hardware.buses", self.buses)
                yield name, f"joint {name!r}: {unknown}"

    def _bus_problems(self) -> Iterator[tuple[str, str]]:
        ports: dict[str, str] = {}
        for name, bus in self.buses.items():
            family, here = FAMILIES[bus.protocol], f"bus {name!r} ({bus.protocol})"
            if ports.setdefault(bus.port, name) != name:
                yield name, f"{here} has the port of bus {ports[bus.port]!r}; each needs its own"
            if self.stop and self.stop not in family.stops:
                yield name, f"{here} cannot stop by {self.stop!r}, only by {family.stops[0]!r}"
            if bus.protocol == "dynamixel" and self.watchdog < 2 / self.cycle_rate():
                yield name, f"{here}: the watchdog must last two cycles; raise it, or the rate"
            users = defaultdict(list)
            for joint, entry in self.joints.items():
                if entry.bus == name:
                    users[entry.id].append(joint)
            if not 1 <= len(users) <= family.most:
                yield name, f"{here} has {len(users)} servos; it needs 1 to {family.most}"
            for id, joints in users.items():
                if len(joints) > 1:
                    yield joints[1], f"{here}: {' and '.join(joints)} share ID {id}; renumber one"
                if id not in family.ids:
                    span = f"{family.ids[0]} to {family.ids[-1]}"
                    yield joints[0], f"{here}: {joints[0]} has ID {id}; IDs run from {span}"
            if not family.has_feedback and sorted(users) != list(range(1, len(users) + 1)):
                yield name, f"{here}: an ID is a place in the line, so use 1 to {len(users)}"
            # Nothing answers these lines, so they would queue up unnoticed, and a stop behind them.
            needed = 10 * len(f"J{' -123.45' * len(users)}\n") * self.cycle_rate()
            if not family.has_feedback and needed > (bus.baud or family.baud):
                yield name, f"{here} needs {needed:.0f} baud for its lines; raise it, or lower rate"

    def _joint_problems(self, joints: Sequence[Joint]) -> Iterator[tuple[str, str]]:
        for joint in joints:
            entry = self.joints.get(joint.name)
            if entry is not None and entry.bus in self.buses:
                for problem in self._misfits(joint, entry):
                    yield joint.name, f"joint {joint.name!r} {problem}"

    def _misfits(self, joint: Joint, entry: ServoEntry) -> Iterator[str]:
        family, gear = FAMILIES[self.buses[entry.bus].protocol], self.gear(joint.name)
        limits = f"{joint.lower:.3f} to {joint.upper:.3f}"
        if joint.type == "prismatic" and entry.gear is None:
            yield "slides, so it needs a gear: the servo's radians for one metre"
        if joint.name in self.rest and not joint.lower <= self.rest[joint.name] <= joint.upper:
            yield f"rests at {self.rest[joint.name]:.3f}, outside its limits, {limits}"
        if self.usable_range(joint) is None and (entry.gear or joint.type != "prismatic"):
            reach = family.reach / gear
            end = "across the seam between counts 4095 and 0" if family.has_seam else "too far"
            yield (
                f"runs from {limits}, {end}: the servo covers {entry.zero - reach:.3f} to "
                f"{entry.zero + reach:.3f}. Remount the horn nearer the middle of the range, or "
                "narrow the limits"
            )
        if family.counts_rotor_turns and joint.name not in self.rest:
            yield (
                "needs its position in hardware.rest: a Unitree motor finds its rotor turn from "
                "the pose in which the robot lies when it is off"
            )
        half_turn = math.pi / (family.gear if joint.type == "prismatic" else gear)
        if family.counts_rotor_turns and self.rest_tolerance >= half_turn:
            yield f"needs a rest_tolerance below half a rotor turn, {half_turn:.3f} rad"
