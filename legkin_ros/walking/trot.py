"""The trot: when each foot stands, where it lands, and the curve that takes it there.

Points on the floor are complex numbers x + iy, from the body's origin, in a level frame that
turns at the commanded rate. Goals are given as if the trunk were aligned with that frame, so the
servos' own stiffness, which has no delay, is what holds its attitude and height.
"""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.walking.estimator import Estimate
from legkin_ros.walking.gait import STILL, Gait, Twist
from legkin_ros.walking.rotations import heading
from legkin_ros.walking.stream import HALT_TIME, TIMES

_PHASES = (0.0, 0.5, 0.5, 0.0)  # diagonal pairs

_PUSH = 0.4  # how much of the velocity error the standing feet work against
_FOLLOW_TIME = 0.08  # s in which a standing foot's goal gives way to where the foot is
_CATCH = 0.5  # a foot lands further out by this much of the velocity error · √(height / g)
_TRIM_RATE = 2.5  # 1/s at which a lasting velocity error is trimmed away
_TILT_GAIN = 2.0  # torque per rad, over weight · height
_MAX_YAW_ERROR = 0.1  # rad
_LATE = 0.1  # of a stance, by which a foot may land late
_HALT_CROUCH = 0.42  # of the height, at most
_HALT_REACH = 0.07  # s of travel by which the last step is longer


@dataclass(slots=True)
class _Foot:
    home: complex
    anchor: complex  # its place on the floor, or the place that it has left
    landing: complex  # where it is to touch down, from where the body will be then
    depth: float  # z of the floor under it
    lift_off: float  # s from now; negative in the swing, infinite after the last step


class Trot:
    def __init__(self, gait: Gait, feet: Array, estimate: Estimate) -> None:
        self._gait = gait
        self._swing = (1 - gait.duty) * gait.period
        self._stance = gait.duty * gait.period
        self._pendulum = math.sqrt(gait.height / GRAVITY)
        self._pace = gait.height / self._pendulum  # m/s, the scale of this robot's speeds
        self._feet = [
            _Foot(complex(*home[:2]), complex(*foot[:2]), 0j, foot[2], 0.05 + phase * gait.period)
            for home, foot, phase in zip(gait.stance.tolist(), feet.tolist(), _PHASES, strict=True)
        ]
        self._heading = heading(estimate.rotation)
        self._command = 0j  # m/s, limited in rate, like the next
        self._yaw_rate = 0.0
        self._trim = 0j
        self._velocity = 0j  # of the body, at which the standing feet move back
        self._calm = 0.0  # s for which nothing has been asked and little has moved
        self.ending = False  # each foot stays down once it has landed
        self.torque = np.zeros(3)  # that rights the trunk, per N of weight

    @property
    def finished(self) -> bool:
        return all(foot.lift_off == math.inf for foot in self._feet)

    def advance(self, now: float, dt: float, wanted: Twist, estimate: Estimate | None) -> None:
        """Move on by `dt`. Without an estimate the steps go on open loop."""
        self._ramp(wanted, dt)
        self._heading += self._yaw_rate * dt
        self.ending = wanted == STILL and self._calm > self._gait.period / 3
        if not self.ending:
            self._resume()
        for foot in self._feet:
            foot.anchor = self._carried(foot.anchor, dt)
            foot.lift_off -= dt
            if foot.lift_off <= -self._swing:
                foot.anchor = self._carried(foot.landing, -foot.lift_off - self._swing)
                foot.lift_off += self._gait.period
                if self.ending:
                    foot.lift_off = math.inf

        velocity, self.torque = self._command, np.zeros(3)
        if estimate is not None:
            velocity = self._feed_back(estimate, now - estimate.time, dt)
        # The lag behind a changing command is no lasting error.
        if self._command == complex(wanted.forward, wanted.sideways):
            error = _at_most(self._command - velocity, 0.1 * self._pace)
            self._trim = _at_most(self._trim + error * _TRIM_RATE * dt, 0.5 * self._pace)
        else:
            self._trim *= 1 - (3 if wanted == STILL else 1) * dt
        goal = self._command + self._trim
        self._velocity = velocity + _PUSH * (goal - velocity)
        for foot, home in zip(self._feet, self._gait.stance[:, 2].tolist(), strict=True):
            foot.depth += (home - foot.depth) * min(1.0, dt / self._gait.period)
            self._place(foot, velocity, goal, dt)

        calm = abs(velocity) < 0.06 * self._pace
        asked = self._command or self._yaw_rate
        self._calm = self._calm + dt if calm and not asked else 0.0

    def feet(self, ahead: float) -> tuple[Array, Array]:
        """The feet's positions and velocities in the body frame, `ahead` seconds from now."""
        rows = np.array([self._sample(foot, ahead) for foot in self._feet])
        return rows[:, :3], rows[:, 3:]

    def halt(self) -> Array:
        """Where to put the feet if the trot cannot go on.

        Frozen in mid-stride a robot topples, so it ends its step long and wide, and crouches by
        as much as its speed calls for.
        """
        last = float(TIMES[-1])
        crouch = min(1.5 * abs(self._velocity) / self._pace, _HALT_CROUCH) * self._gait.height
        rows = []
        for foot in self._feet:
            if 0 < last - foot.lift_off < self._swing:
                wide = 1j * math.copysign(0.75 * crouch, foot.home.imag)
                point = foot.landing + self._velocity * _HALT_REACH + wide
            else:
                braking = self._velocity * (HALT_TIME - last) / 4
                point = complex(*self._sample(foot, last)[:2]) - braking
            rows.append((point.real, point.imag, foot.depth + crouch))
        return np.array(rows)

    def loads(self, ahead: float) -> Array:
        """1 for each foot that stands then, 0 for one that swings."""
        return np.array([not 0 < ahead - foot.lift_off < self._swing for foot in self._feet], float)

    def trust(self, ahead: float) -> Array:
        """As `loads`, but rising late after a touchdown, since a foot trails its goal."""
        trust = []
        for foot in self._feet:
            swung = ahead - foot.lift_off
            stood = swung - self._swing if swung > 0 else swung + self._stance
            landed = (stood / self._stance - _LATE) / _LATE
            trust.append(1.0 if foot.lift_off == math.inf else min(max(landed, 0.0), 1.0))
        return np.array(trust)

    def swing_paths(self, points: int) -> list[Array]:
        """For each foot in the air, its whole curve over the floor, in the body frame of now."""
        paths = []
        for foot in self._feet:
            if foot.lift_off < 0:
                landing = self._carried(foot.landing, -foot.lift_off - self._swing)
                shapes = np.array([_curve(s) for s in np.linspace(0, 1, points)])
                along = foot.anchor + (landing - foot.anchor) * shapes[:, 0]
                up = foot.depth + self._gait.lift * shapes[:, 2]
                paths.append(np.column_stack([along.real, along.imag, up]))
        return paths

    def _ramp(self, wanted: Twist, dt: float) -> None:
        present = Twist(self._command.real, self._command.imag, self._yaw_rate)
        left = max(0.0, 1 - dt / max(self._gait.ramp_time(present, wanted), dt))
        velocity = complex(wanted.forward, wanted.sideways)
        self._command = velocity + left * (self._command - velocity)
        self._yaw_rate = wanted.yaw_rate + left * (self._yaw_rate - wanted.yaw_rate)

    def _resume(self) -> None:
        """Put feet that had taken their last step back into the rhythm."""
        moving = next((foot for foot in self._feet if foot.lift_off != math.inf), None)
        for foot in self._feet:
            if moving and foot.lift_off == math.inf:
                foot.lift_off = moving.lift_off + self._gait.period / 2

    def _feed_back(self, estimate: Estimate, age: float, dt: float) -> complex:
        """Correct heading, goals and torque by the estimate, and return its velocity."""
        yaw = heading(estimate.rotation) + self._yaw_rate * age
        error = math.remainder(self._heading - yaw, math.tau)
        self._heading = yaw + max(-_MAX_YAW_ERROR, min(_MAX_YAW_ERROR, error))
        into_frame = cmath.rect(1.0, -self._heading)
        velocity = complex(*estimate.velocity[:2].tolist()) * into_frame
        velocity *= cmath.rect(1.0, self._yaw_rate * age)

        give = min(1.0, dt / _FOLLOW_TIME)
        measured = estimate.feet.tolist()
        for foot, (x, y, _), trust in zip(self._feet, measured, self.trust(-age), strict=True):
            place = complex(x, y) * into_frame - velocity * age
            foot.anchor += (place - foot.anchor) * give * trust

        up_x, up_y, _ = estimate.rotation[2].tolist()
        self.torque = np.array([-up_y, up_x, 0.0]) * (_TILT_GAIN * self._gait.height)
        return velocity

    def _place(self, foot: _Foot, velocity: complex, goal: complex, dt: float) -> None:
        """Raibert's rule: mid-stance under the hip, and further out to shed excess speed."""
        offset = (
            (velocity + 1j * self._yaw_rate * foot.home) * self._stance / 2
            + (velocity - goal) * _CATCH * self._pendulum
            - 1j * self._yaw_rate * self._command * self._pendulum**2
        )
        landing = foot.home + _at_most(offset, 0.7 * self._gait.height)
        change = landing - foot.landing
        if foot.lift_off < 0:
            # Late in the swing a change of mind would be a kick.
            left = 1 + foot.lift_off / self._swing
            change = _at_most(change, 4 * left * self._pace * dt)
        foot.landing += change

    def _carried(self, point: complex, seconds: float) -> complex:
        """Where a point of the floor will be, once the body has moved on for a time."""
        half_turn = cmath.rect(1.0, -self._yaw_rate * seconds / 2)
        return (point * half_turn - self._velocity * seconds) * half_turn

    def _sample(self, foot: _Foot, ahead: float) -> tuple[float, ...]:
        s = min(max((ahead - foot.lift_off) / self._swing, 0.0), 1.0)
        point = self._carried(foot.anchor, ahead)
        speed, z, climb = 0j, foot.depth, 0.0
        if s > 0:
            along, along_rate, up, up_rate = _curve(s)
            stride = self._carried(foot.landing, ahead - foot.lift_off - self._swing) - point
            point += stride * along
            speed = stride * along_rate / self._swing
            z += self._gait.lift * up
            climb = self._gait.lift * up_rate / self._swing
        speed -= self._velocity + 1j * self._yaw_rate * point
        return point.real, point.imag, z, speed.real, speed.imag, climb


def _at_most(vector: complex, length: float) -> complex:
    return vector if abs(vector) <= length else vector * length / abs(vector)


def _curve(s: float) -> tuple[float, float, float, float]:
    """Progress and height of a swing (0…1) and their slopes. It leaves and lands at rest."""
    hump = s * (1 - s)
    return s * s * (3 - 2 * s), 6 * hump, 16 * hump * hump, 32 * hump * (1 - 2 * s)
