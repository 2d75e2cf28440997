"""What a motion asks of each joint's motor, so that motors can be chosen from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

_SATURATED = 0.98  # of what a motor can give


@dataclass(frozen=True)
class JointLoad:
    """Torques and powers are None if the servos do not report them."""

    joint: str
    peak_torque: float | None  # N·m
    rms_torque: float | None  # what heats the motor: compare it with the continuous rating
    peak_speed: float  # rad/s
    rms_speed: float
    peak_power: float | None  # W at the shaft, while the motor drives
    rms_power: float | None
    saturated: float | None  # share of the time (0…1) for which it gave all that it could


class LoadMeter:
    """Sums up evenly spaced readings of `robot`'s joints.

    A `simulated` torque counts only up to the joint's limit, which MuJoCo's implicit step can pass
    for one step of an impact. A real motor's reading counts as it is.
    """

    def __init__(self, robot: Robot, *, simulated: bool = False) -> None:
        self._robot = robot
        self._ceiling = robot.max_effort if simulated else np.inf
        servos = [robot.servos[name] for name in robot.joint_names]
        # A geared servo's torque falls with its speed.
        self._stall = np.array([servo.stall_torque - servo.friction for servo in servos])
        self._back_emf = np.array([servo.back_emf for servo in servos])
        self._waiting: list[tuple[Array, Array]] = []
        self._peaks, self._squares = np.zeros((2, 3, len(servos)))
        self._saturated = np.zeros(len(servos))
        self._count = 0

    def add(self, speed: Array, effort: Array) -> None:
        """Take a reading of every joint, in rad/s and N·m."""
        self._waiting.append((speed, effort))
        if len(self._waiting) == 1000:
            self._sum_up()

    def loads(self, joints: Sequence[str]) -> list[JointLoad]:
        """So far, for the joints with these names."""
        self._sum_up()
        count = max(self._count, 1)
        rms, rows = np.sqrt(self._squares / count), []
        for name in joints:
            i = self._robot.index(name)
            (torque, speed, power), means = self._peaks[:, i].tolist(), rms[:, i].tolist()
            if math.isnan(torque):
                rows.append(JointLoad(name, None, None, speed, means[1], None, None, None))
            else:
                share = float(self._saturated[i] / count)
                rows.append(
                    JointLoad(name, torque, means[0], speed, means[1], power, means[2], share)
                )
        return rows

    def _sum_up(self) -> None:
        if not self._waiting:
            return
        speed, effort = np.array(self._waiting).swapaxes(0, 1)
        self._count, self._waiting = self._count + len(speed), []
        effort = np.clip(effort, -self._ceiling, self._ceiling)
        values = np.abs([effort, speed, np.maximum(effort * speed, 0.0)])
        self._peaks = np.maximum(self._peaks, values.max(axis=1))
        self._squares += (values**2).sum(axis=1)
        at_speed = self._stall - self._back_emf * speed * np.sign(effort)
        most = np.minimum(self._robot.max_effort, at_speed)
        self._saturated += (values[0] >= _SATURATED * most).sum(axis=0)


def load_table(loads: Sequence[JointLoad]) -> str:
    """`loads` as lines of text, under a heading."""

    def pair(peak: float | None, rms: float | None) -> str:
        return "not reported" if peak is None else f"{peak:.3g} / {rms:.3g}"

    width = max(len("peak / rms"), *(len(load.joint) for load in loads))
    rows = [("peak / rms", "torque, N·m", "speed, rad/s", "power, W", "saturated")] + [
        (
            load.joint,
            pair(load.peak_torque, load.rms_torque),
            pair(load.peak_speed, load.rms_speed),
            pair(load.peak_power, load.rms_power),
            "" if load.saturated is None else f"{load.saturated:.1%}",
        )
        for load in loads
    ]
    return "\n".join(f"{a:<{width}}  {b:>15}  {c:>13}  {d:>15}  {e:>9}" for a, b, c, d, e in rows)
