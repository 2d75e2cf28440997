"""Each position servo's stiffness, from how far the robot's own weight pulls it off its goal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.calibration.subject import Subject
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.dynamics import InverseDynamics

MAX_UNCERTAINTY = 0.15  # of the stiffness

_TURN, _SLIDE = 0.15, 0.01  # rad and m to each side
_WAVE = np.array([1.0, -1.0, 1.0, -1.0, 1.0])
_STROKE = 3.0  # s from one side to the other: so slow that lag and inertia hardly count
_SETTLING = 0.3  # of a stroke, in which the play is taken up after a reversal
_LEAST_LOAD = 1.5  # times friction and damping; under less, the gears' teeth change sides


@dataclass(frozen=True)
class Stiffness:
    """What was measured on one joint.

    Attributes:
        kp: in N·m/rad, or N/m for a slide.
        uncertainty: in the same unit, from the encoder's steps and the spread between strokes.
        load: the mean effort of gravity that it was measured under, in N·m or N.
    """

    kp: float
    uncertainty: float
    load: float


def loaded_joints(robot: Robot, joints: Sequence[str]) -> list[str]:
    """Those of `joints` that gravity loads enough, all through the sweep about home.

    Raises:
        LegkinError: if there is none, or `robot` stands on its legs.
    """
    if robot.floating:
        raise LegkinError(
            f"{robot.name} has a floating base, so its joints' loads are not known; "
            "stiffness is measured on a fixed base"
        )
    dynamics, still, loaded = InverseDynamics(robot), np.zeros(len(robot.actuated)), []
    for name in joints:
        index, servo = robot.index(name), robot.servos[name]
        poses = np.tile(robot.home_q, (len(_WAVE), 1))
        poses[:, index] = _turning_points(robot, index)
        loads = np.array([dynamics(q, still, still)[index] for q in poses])
        drag = servo.kd * np.ptp(poses[:, index]) / _STROKE
        least = _LEAST_LOAD * (servo.friction + robot.joints[name].friction + drag)
        if max(loads.min(), -loads.max()) > max(least, 1e-6):
            loaded.append(name)
    if not loaded:
        raise LegkinError(
            f"gravity hardly loads {', '.join(joints)} in the home pose, and it is what measures "
            "stiffness; give the profile a home that reaches further out"
        )
    return loaded


def measure_stiffness(arm: Subject, joint: str) -> Stiffness:
    """Sweep one joint slowly about home and back, and compare its readings with its goals.

    Friction, lag and the loss in the gears change sign with the direction, and the sag does not.

    Args:
        arm: of a robot that is `uncorrected`.
        joint: one of the `loaded_joints`.

    Raises:
        JobError: if the servo gives no readings, does not follow, or sags too little to measure.
    """
    robot = arm.robot
    index = robot.index(joint)
    servo = arm.loop.servos[index]
    if servo.input == "impedance":
        raise LegkinError(f"{joint} has an impedance servo, whose stiffness is its kp")
    if not (arm.has_feedback and servo.feedback):
        raise JobError(f"the servo of {joint} gives no readings; use `legkin calibrate curve`")
    points = _turning_points(robot, index)
    times = _STROKE * np.arange(1.0, len(points) + 2)
    path = np.append(points, robot.home_q[index])
    elapsed, readings = arm.sweep(Trajectory((joint,), times, path[:, None])).result
    short = np.interp(elapsed, times, path) - readings[:, index]
    dynamics, still = InverseDynamics(robot), np.zeros(len(robot.actuated))
    strokes = []
    for begin in times[: len(points) - 1]:
        # The same span of angles in both directions.
        inside = np.abs((elapsed - begin) / _STROKE - 0.5) < 0.5 - _SETTLING
        if inside.sum() < 10 or np.ptp(readings[inside, index]) < np.ptp(points) * _SETTLING:
            raise JobError(f"{joint} did not follow the sweep; is it free to move?")
        load = np.mean([dynamics(q, still, still)[index] for q in readings[inside]])
        strokes.append((short[inside].mean(), load))
    sags, loads = np.reshape(strokes, (-1, 2, 2)).mean(axis=1).T  # of each to and fro
    load = float(loads.mean())
    assumed = 1 / servo.kp if servo.input == "position" else 0.0  # and made up for already
    compliance = assumed + float(sags.mean()) / load
    doubt = max(float(np.ptp(sags)), servo.resolution) / 2 / abs(load)
    if doubt >= MAX_UNCERTAINTY * compliance:
        sag = compliance * abs(load)
        why = "which is too little to measure: its servo is very stiff, or mends its own error"
        if 0 < servo.resolution < MAX_UNCERTAINTY * sag:  # the encoder is fine enough
            why = "as its strokes disagree; is something touching it, or the computer overloaded?"
        raise JobError(f"{joint} sags by {sag:.4f} ± {doubt * abs(load):.4f}, {why}")
    return Stiffness(1 / compliance, doubt / compliance**2, abs(load))


def _turning_points(robot: Robot, index: int) -> Array:
    lower, upper = robot.lower[index], robot.upper[index]
    usual = _SLIDE if robot.actuated[index].type == "prismatic" else _TURN
    # Clear of the limits, where goals are cut short.
    amplitude = min(usual, (upper - lower) / 4, robot.max_speed[index] * _STROKE / 4)
    middle = np.clip(robot.home_q[index], lower + 2 * amplitude, upper - 2 * amplitude)
    return middle + amplitude * _WAVE
