"""The gait that a robot gets, and what a short walk in it asks of the motors."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from legkin_ros.checks.finding import Finding
from legkin_ros.checks.torque import Load
from legkin_ros.checks.walk_causes import likely_causes, loose_feet, overloaded
from legkin_ros.connection.walk_rig import simulate_walk
from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.motion.legs import can_walk, why_not_walk
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.sim.joint_loads import JointLoad
from legkin_ros.sim.walk_record import Walk
from legkin_ros.walking.gait import STILL, Gait, Twist
from legkin_ros.walking.walker import Walker

_SLOW_PERIOD = 16.0  # of √(height/g): twice that of a crawl which no speed limit holds back
_LONGEST = 30.0  # s


@dataclass(frozen=True)
class Walking:
    """A walk on a flat floor in MuJoCo, at half the top speed."""

    gait: dict[str, float | str]
    description: str
    options: str  # with which `legkin walk` gives the same figures
    joints: list[JointLoad]


def try_walking(robot: Robot) -> tuple[Walking | None, list[Finding]]:
    """The walk, if the robot can take one; and what is wrong with it, or what keeps it from it."""
    if not can_walk(robot):
        return None, list(_not_a_walker(robot))
    try:
        walker = Walker(robot, InverseDynamics(robot))
        gait = walker.gait
        twist = Twist(float(f"{gait.max_forward / 2:.2g}"))
        steady = max(1.2 * gait.period, 1.0)
        seconds = min(math.ceil(gait.ramp_time(STILL, twist) + steady), _LONGEST)
        walk = simulate_walk(walker, twist, seconds, "mujoco")
    except LegkinError as error:
        return None, [
            Finding("warning", "cannot-walk", robot.name, str(error), "mend what it names")
        ]
    options = f"--vx {twist.forward:g} --seconds {seconds:g}"
    findings = [*_slow_joints(robot, gait), *_troubles(robot, walk, options)]
    return Walking(gait.summary(), gait.describe(), options, walk.loads), findings


def with_walk(loads: list[Load], walking: Walking | None) -> list[Load]:
    """`loads`, in which a leg's worst is no less than its peak in the walk."""
    peaks = {load.joint: load.peak_torque or 0.0 for load in (walking.joints if walking else [])}
    return [
        replace(load, worst=worst, margin=load.limit / worst if load.limit else None)
        if (worst := max(load.worst, peaks.get(load.joint, 0.0))) and load.joint in peaks
        else load
        for load in loads
    ]


def _not_a_walker(robot: Robot) -> Iterator[Finding]:
    """Only for what looks like a walker: an arm, a hand or a dog on a stand is none."""
    if robot.floating and len(robot.tips) >= 4:
        cause, _, mend = why_not_walk(robot).partition("; ")
        yield Finding("warning", "cannot-walk", robot.name, cause, mend)


def _slow_joints(robot: Robot, gait: Gait) -> Iterator[Finding]:
    if gait.period > _SLOW_PERIOD * gait.pendulum and not robot.profile.gait.period:
        message = (
            f"it can only {gait.kind} at {gait.max_forward:.2g} m/s, with a period of "
            f"{gait.period:.1f} s: that is set by {gait.limited_by}"
        )
        mend = "if the servos are faster, give their speed as limits.velocity in the profile"
        yield Finding("warning", "slow-joints", robot.name, message, mend)


def _troubles(robot: Robot, walk: Walk, options: str) -> Iterator[Finding]:
    if walk.failure:
        mend = "; ".join(likely_causes(robot, walk.loads)) or "mend the other findings"
        mend += f"; `legkin walk` with {options} --plot FILE shows the walk"
        message = f"at {walk.asked.forward:g} m/s it {walk.failure}"
        yield Finding("warning", "does-not-walk", robot.name, message, mend)
        return
    if mend := loose_feet(robot):
        message = "its wheels or ankles are held too softly to walk well"
        yield Finding("warning", "loose-feet", robot.name, message, mend)
    for joint in overloaded(walk.loads):
        message = "gives all the torque that it has for over half of a walk"
        mend = "lighten the robot, or use a stronger motor"
        yield Finding("warning", "saturates", joint, message, mend)
