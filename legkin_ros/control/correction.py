"""The slow correction from the servos' readings, which takes out what feed-forward leaves."""

import numpy as np

from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

_LAGS = 3.0  # the correction's time constant, in lags of its servo; under 2 it would overshoot
_QUICKEST = 0.2  # s, the least time constant
_SLOW = 0.15  # of the bound, each lag: a joint that moves faster is off mainly by its lag
_CLOSE = 0.75  # encoder steps; one reading is always within this of any goal
_ASTRAY = (
    1.75  # encoder steps; a joint that has arrived is left alone within this, or it would hunt
)
_FINEST = 0.005  # of the bound: the step of an encoder that is not described
_STUCK = 0.25  # of the bound: the push, beyond play and friction, that any free joint gives way to
_CREEP = 0.1  # of the bound each second: the least rate, so that play is soon taken up


class Correction:
    """An offset for each servo's goal, which grows while the joint stands off its trajectory.

    It stays within the servo's `correction`. It does not wind up against an obstacle: it ignores
    an error larger than that bound, and it takes back a push that has not moved the joint, until
    the joint or its goal moves again. The legs of a free body get none, since what they stand on
    decides where they are.

    Args:
        robot: whose joints the servos drive.
        servos: in the order of `Robot.joint_names`.
        lags: seconds by which each servo trails its goal.

    Attributes:
        active: whether any joint is corrected.
        offset: what is added to each goal, in rad or m.
    """

    def __init__(self, robot: Robot, servos: tuple[Servo, ...], lags: Array) -> None:
        standing = {name for leg in robot.legs for name in leg.joints if robot.floating}
        self._bound = np.array(
            [
                servo.correction if servo.feedback and name not in standing else 0.0
                for name, servo in zip(robot.joint_names, servos, strict=True)
            ]
        )
        self.active = bool(self._bound.any())
        self._time_constant = np.maximum(_LAGS * lags, _QUICKEST)
        self._slow = _SLOW * self._bound * _LAGS / self._time_constant
        self._step = np.maximum([servo.resolution for servo in servos], _FINEST * self._bound)
        lost = [
            servo.play + 2 * (servo.friction + joint.friction) / servo.kp
            for servo, joint in zip(servos, robot.actuated, strict=True)
        ]
        self._futile = np.minimum(_STUCK * self._bound + lost, self._bound)
        self.reset()

    def reset(self) -> None:
        """Start again from no offset."""
        count = len(self._bound)
        self.offset = np.zeros(count)
        self.working = self.active  # until the first reading says otherwise
        self._time: float | None = None
        self._blocked = self._arrived = np.zeros(count, dtype=bool)
        self._sign, self._creep = np.zeros(count), _CREEP * self._bound
        # The reading, the goal and the offset when each joint or its goal last moved.
        self._mark = np.array([np.full(count, np.inf), np.full(count, np.inf), self.offset])

    def update(self, time: float, wanted: Array, speed: Array, reading: Array) -> None:
        """Learn from one reading. The same reading again changes nothing.

        Args:
            time: of the reading, in s.
            wanted: where the joints should have been then, in rad or m.
            speed: how fast that was changing, in rad/s or m/s.
            reading: where they were.
        """
        before, self._time = self._time, time
        if before is None or time <= before:
            return
        elapsed = min(time - before, _QUICKEST / 2)  # readings may have paused
        now = np.array([reading, wanted, self.offset])
        moved = (np.abs(now[:2] - self._mark[:2]) > 1.5 * self._step).any(axis=0)
        self._mark = np.where(moved, now, self._mark)
        pushed = self.offset - self._mark[2]
        self._blocked = (self._blocked | (np.abs(pushed) >= self._futile)) & ~moved
        error = wanted - reading
        size = np.abs(error)
        at_rest = speed == 0
        self._arrived = size <= self._step * np.where(self._arrived & at_rest, _ASTRAY, _CLOSE)
        off = ~self._arrived & (size < self._bound) & ~self._blocked
        sign = np.where(off, np.sign(error), self._sign) * at_rest
        overshot, self._sign = sign * self._sign < 0, sign
        self._creep = np.where(at_rest, self._creep / (1 + 2 * overshot), _CREEP * self._bound)
        rate = np.maximum(size / self._time_constant, self._creep * at_rest)
        change = np.copysign(rate * elapsed, error) * (off & (np.abs(speed) <= self._slow))
        change -= pushed * self._blocked * elapsed / _QUICKEST
        offset = np.minimum(np.maximum(self.offset + change, -self._bound), self._bound)
        self.working = bool((off & (np.abs(offset) < self._bound)).any())
        self.offset = offset
