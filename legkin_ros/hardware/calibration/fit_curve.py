"""Walks a user with a protractor through measuring a hobby servo's curve and backlash."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import Polynomial

from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.calibration.prompts import Ask, direction, human_unit, typed_number
from legkin_ros.hardware.calibration.subject import Subject
from legkin_ros.hardware.layout import Channel, lay_out
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.sim.collision import CollisionChecker

STOPS = 7  # in each direction
SPAN = math.radians(60)  # of the servo, to each side of home

# Angles of the servo.
_SKETCH_REACH = math.radians(90)
_RUN_UP = math.radians(6)  # past the last stop, so that it too is reached from both sides
_LEAST_SPAN = math.radians(15)
_SPEED = math.radians(20)  # each second: too slow to overshoot a stop
_IMPLAUSIBLE = math.radians(20)  # off what was asked
_MAX_MISFIT = math.radians(1.2)

_REST = 0.3  # s at a stop before it is read
_DEGREE = 3  # more would follow the errors of reading a protractor
_POINTS = 25  # of the curve that is saved


@dataclass(frozen=True, eq=False)
class ServoCurve:
    """What was measured on one joint, in its own unit: rad, or m for a slide.

    Attributes:
        points: rows of the angle that the servo is asked for, in rad, and where the joint goes.
        backlash: how much further the joint is when it comes from above than from below.
        bend: the most by which the joint was off what was asked, backlash apart.
        misfit: the most by which a reading is off the result.
    """

    points: Array
    backlash: float
    bend: float
    misfit: float


def hobby_joints(robot: Robot) -> list[str]:
    """The joints of `robot` whose servos take pulses from the sketch."""
    return [c.name for bus in lay_out(robot) if bus.protocol == "text" for c in bus.channels]


def unmeasured(robot: Robot) -> Robot:
    """`robot` with no backlash or friction to be compensated, so that they show."""
    servos = {
        name: replace(servo, backlash=0.0, dead_band=0.0, friction=0.0)
        for name, servo in robot.servos.items()
    }
    return replace(robot, servos=servos)


def measure_curve(arm: Subject, joint: str, ask: Ask, span: float = SPAN) -> ServoCurve:
    """Stop one joint at a row of angles from below and from above, and ask where it is at each.

    Args:
        arm: of a robot that is `unmeasured`. It ends at home.
        joint: one of the `hobby_joints`.
        ask: shows a prompt, and returns the line that the user typed.
        span: rad of the servo to each side of home; limits and collisions may leave less.

    Raises:
        JobError: if the readings do not lie on a smooth curve. Its message lists them.
    """
    robot = arm.robot
    channel = next(c for bus in lay_out(robot) for c in bus.channels if c.name == joint)
    low, high = _free_range(robot, channel, CollisionChecker(robot), span)
    run_up, (scale, unit) = _RUN_UP / abs(channel.ratio), human_unit(robot.joints[joint])
    stops = np.linspace(low + run_up, high - run_up, STOPS)

    def go(position: float) -> None:
        way = position - arm.loop.status.position[channel.index]
        arm.move_joints({joint: position}, abs(way * channel.ratio) / _SPEED + _REST)
        arm.sleep(_REST)

    ask(
        f"{joint} will go from {low * scale:.0f} to {high * scale:.0f} {unit} and back; more is "
        f"{direction(robot, robot.joints[joint], robot.home_q)}. Fix a scale to it that reads the "
        "joint's position as the model counts it, clear its way, and press Enter"
    )
    readings = np.empty((2, STOPS))
    for row, (start, order) in enumerate([(low, range(STOPS)), (high, range(STOPS)[::-1])]):
        go(start)
        for stop in order:
            go(stops[stop])
            readings[row, stop] = _read(robot, channel, stops[stop], ask)
    go(float(robot.home_q[channel.index]))
    return _fit(robot, channel, stops, readings)


def _free_range(
    robot: Robot, channel: Channel, checker: CollisionChecker, span: float
) -> tuple[float, float]:
    """How far the joint can go to each side of home, with the others at home."""
    home = float(robot.home_q[channel.index])
    # A home beyond the shipped sketch's reach means that the user's servos turn further.
    reach = _SKETCH_REACH if abs(channel.angle(home)) <= _SKETCH_REACH else math.inf
    ends = []
    for side in -1, 1:
        q, end = robot.home_q.copy(), home
        for position in home + side * np.linspace(0, span, 61)[1:] / abs(channel.ratio):
            q[channel.index] = position
            inside = channel.lower <= position <= channel.upper
            if not inside or abs(channel.angle(position)) > reach or checker(q):
                break
            end = float(position)
        ends.append(end)
    if (ends[1] - ends[0]) * abs(channel.ratio) < _LEAST_SPAN + 2 * _RUN_UP:
        raise LegkinError(
            f"{channel.name} has too little room about home to be measured; look at --span, "
            "its limits, and what it would hit"
        )
    return ends[0], ends[1]


def _read(robot: Robot, channel: Channel, asked: float, ask: Ask) -> float:
    (scale, unit), complaint = human_unit(robot.joints[channel.name]), ""
    while True:
        prompt = f"{complaint}{channel.name} should be at {asked * scale:.1f} {unit}. Where is it?"
        typed = typed_number(ask(prompt))
        if typed is None:
            complaint = f"Type a number of {unit}. "
        elif abs((typed / scale - asked) * channel.ratio) > _IMPLAUSIBLE:
            complaint = "That is far off. If it is right, run `legkin calibrate joints` first. "
        else:
            return typed / scale


def _fit(robot: Robot, channel: Channel, stops: Array, readings: Array) -> ServoCurve:
    """`readings` has a row for the way up and one for the way down."""
    angles = np.array([channel.angle(stop) for stop in stops])
    middle, backlash = readings.mean(axis=0), max(float(np.mean(readings[1] - readings[0])), 0.0)
    curve = Polynomial.fit(angles, middle, _DEGREE)
    misfits = np.abs(readings - curve(angles) - np.array([[-0.5], [0.5]]) * backlash)
    grid = np.linspace(angles.min(), angles.max(), _POINTS)
    follows = (np.diff(curve(grid)) * channel.ratio > 0).all()
    if not follows or misfits.max() * abs(channel.ratio) > _MAX_MISFIT:
        scale, unit = human_unit(robot.joints[channel.name])
        rows = (np.array([stops, *readings]).T * scale).round(2).tolist()
        raise JobError(
            f"the readings of {channel.name} lie on no smooth curve; the worst is at "
            f"{stops[misfits.max(axis=0).argmax()] * scale:.1f} {unit}. Is its horn loose? "
            f"Asked, read going up, read going down: {rows}"
        )
    bend = float(np.abs(curve(angles) - stops).max())
    return ServoCurve(np.array([grid, curve(grid)]).T, backlash, bend, float(misfits.max()))
