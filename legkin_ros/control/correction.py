"""The slow correction from the servos' readings, which takes out what feed-forward leaves."""

import numpy as np
from numpy.typing import NDArray

from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

_INTERVAL = 0.009  # s, the least from one update to the next: a simulator gives more readings
_LAGS = 3.0  # the correction's time constant, in lags of its servo; under 2 it would overshoot
_QUICKEST = 0.2  # s, the least time constant

# In encoder steps.
_CLOSE = 0.75  # one reading is always within this of any goal
_ASTRAY = 1.75  # a joint that has arrived is left alone within this, or it would hunt

# As shares of the bound.
_SLOW = 0.15  # each lag: a limb with a faster joint is off mainly by lag and changing loads
_FINEST = 0.005  # the step of an encoder that is not described
_STUCK = 0.15  # the push, beyond play and friction, that any free joint gives way to
_CREEP = 0.2  # each second: the least rate, so that play is soon taken up

Mask = NDArray[np.bool_]


class Correction:
    """An offset for each servo's goal, which grows while the joint stands off its trajectory.

    It stays within the servo's `correction`, and does not wind up against an obstacle. A joint is
    taken to have met one if its error is larger than that bound, or does not shrink as its offset
    grows. Every joint of its limb then gives up its offset, since each of them presses on the same
    obstacle, until the limb or its goal has moved. The legs of a free body get no correction, since
    what they stand on decides where they are.

    Args:
        robot: whose joints the servos drive.
        servos: in the order of `Robot.joint_names`.
        lags: seconds by which each servo trails its goal.

    Attributes:
        active: whether any joint is corrected.
        working: whether an offset is still growing to bring a joint nearer.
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
        self._limbs = _same_limb(robot) & (self._bound > 0)
        self._time_constant = np.maximum(_LAGS * lags, _QUICKEST)
        self._slow = _SLOW * self._bound * _LAGS / self._time_constant
        self._step = np.maximum([servo.resolution for servo in servos], _FINEST * self._bound)
        lost = [
            servo.play + 2 * (servo.friction + joint.friction) / servo.kp
            for servo, joint in zip(servos, robot.actuated, strict=True)
        ]
        self._futile = _STUCK * self._bound + lost
        self.reset()

    def reset(self) -> None:
        """Start again from no offset."""
        count = len(self._bound)
        self.offset = np.zeros(count)
        self.working = self.active  # until the first reading says otherwise
        self._time: float | None = None
        self._blocked = self._arrived = np.zeros(count, dtype=bool)
        self._sign, self._creep = np.zeros(count), _CREEP * self._bound
        # The offset when each joint's present push began, and its largest error since.
        self._before, self._worst = self.offset, np.zeros(count)
        self._given_up_at = np.zeros((2, count))  # the rows of reading and goal
        self._at_rest = np.zeros(count, dtype=bool)
        # The rows of offset and error when each joint came to rest, and how they have changed.
        self._on_arrival = self._since_arrival = np.zeros((2, count))

    def update(self, time: float, wanted: Array, speed: Array, reading: Array) -> None:
        """Learn from one reading. The same reading again changes nothing.

        Args:
            time: of the reading, in s.
            wanted: where the joints should have been then, in rad or m.
            speed: how fast that was changing, in rad/s or m/s.
            reading: where they were.
        """
        if self._time is None:
            self._time = time
        if time < self._time + _INTERVAL:
            return
        elapsed, self._time = min(time - self._time, _QUICKEST / 2), time  # readings may pause
        error = wanted - reading
        size, at_rest = np.abs(error), speed == 0
        self._take_back_slack(error, at_rest)
        slow = ~(self._limbs @ (np.abs(speed) > self._slow))
        self._arrived = size <= self._step * np.where(self._arrived & at_rest, _ASTRAY, _CLOSE)
        self._watch_for_obstacles(np.array([reading, wanted]), size, slow & ~self._arrived)
        off = ~self._arrived & ~self._blocked
        sign = np.where(off, np.sign(error), self._sign) * at_rest
        overshot, self._sign = sign * self._sign < 0, sign
        self._creep = np.where(at_rest, self._creep / (1 + 2 * overshot), _CREEP * self._bound)
        rate = np.maximum(size / self._time_constant, self._creep * at_rest)
        change = np.copysign(rate, error) * (off & slow) - self.offset * self._blocked / _QUICKEST
        offset = np.minimum(np.maximum(self.offset + change * elapsed, -self._bound), self._bound)
        astray = off & (size > _ASTRAY * self._step)  # the last step is not worth waiting for
        self.working = bool((astray & (np.abs(offset) < self._bound)).any())
        self.offset = offset

    def _take_back_slack(self, error: Array, at_rest: Mask) -> None:
        """A joint that sets off gives back what it pushed at rest without moving.

        That only crossed its play and friction, which the feed-forward is about to cross again.
        """
        pushed, worsened = self._since_arrival * (self._at_rest & ~at_rest)
        slack = np.minimum(
            np.maximum(pushed + worsened, np.minimum(pushed, 0)), np.maximum(pushed, 0)
        )
        self.offset = self.offset - slack
        now = np.array([self.offset, error])
        self._on_arrival = np.where(self._at_rest, self._on_arrival, now)
        self._since_arrival, self._at_rest = now - self._on_arrival, at_rest

    def _watch_for_obstacles(self, now: Array, size: Array, pushing: Mask) -> None:
        """`now` has the rows of reading and goal, and `size` is how far apart they are."""
        if self._blocked.any():
            # Taking an offset back moves the limb too, so only what comes after that counts.
            yielding = ~self._blocked | self._limbs @ (np.abs(self.offset) > self._step / 4)
            self._given_up_at = np.where(yielding, now, self._given_up_at)
            moved = (np.abs(now - self._given_up_at) > _STUCK * self._bound).any(axis=0)
            self._blocked = self._blocked & ~(self._limbs @ moved)
        pushing = pushing & ~self._blocked
        self._before = np.where(pushing, self._before, self.offset)
        self._worst = np.maximum(self._worst, size) * pushing
        # A free joint has followed all of the push but what it loses, and what is still on its way.
        wasted = np.abs(self.offset - self._before) - (self._worst - size) - size / _LAGS
        full = (np.abs(self.offset) >= self._bound) & (wasted > self._futile / 2)
        stuck = pushing & ((wasted > self._futile) | full | (size >= self._bound))
        if stuck.any():
            self._given_up_at = np.where(self._blocked, self._given_up_at, now)
            self._blocked = self._blocked | self._limbs @ stuck


def _same_limb(robot: Robot) -> Mask:
    """For each pair of joints, whether one carries the other. A gripper is a limb of its own."""
    jaws = {gripper.joint for gripper in robot.grippers}
    same = np.eye(len(robot.actuated), dtype=bool)
    for index, joint in enumerate(robot.actuated):
        if joint.name not in jaws:
            above = [j.name for j in robot.path(joint.child) if j.name in robot.joint_names]
            same[index, [robot.index(name) for name in above]] = True
    return same | same.T
