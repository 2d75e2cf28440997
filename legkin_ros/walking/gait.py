"""The trot that suits a robot, and the commands that it can follow."""

import math
from dataclasses import dataclass

import numpy as np

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.body_pose import lowest_standing_height
from legkin_ros.motion.legs import Legs

_PERIOD = 2.0  # over √(height / g)
_BACKWARDS = 0.6  # of the forward limit
_BRAKING = 1.6  # times the acceleration, to a stand
_CENTRIPETAL = 0.2 * GRAVITY


@dataclass(frozen=True)
class Twist:
    """A velocity over the floor, in the body frame."""

    forward: float = 0.0  # m/s
    sideways: float = 0.0  # m/s, to the left
    yaw_rate: float = 0.0  # rad/s


STILL = Twist()


@dataclass(frozen=True, eq=False)
class Gait:
    """The first eight are the profile's `gait` keys."""

    period: float
    duty: float
    height: float
    lift: float
    max_forward: float
    max_sideways: float
    max_yaw_rate: float
    acceleration: float
    stance: Array  # (4, 3): the feet in mid-stance, evenly around the centre of mass
    center_of_mass: Array

    def ramp_time(self, start: Twist, end: Twist) -> float:
        """Seconds that a change of velocity is spread over."""
        turning = (end.yaw_rate - start.yaw_rate) * math.hypot(*self.stance[0, :2])
        change = math.hypot(end.forward - start.forward, end.sideways - start.sideways, turning)
        return change / (self.acceleration * (_BRAKING if end == STILL else 1.0))

    def limit(self, twist: Twist) -> Twist:
        """The same path, slowed until the legs can follow it."""
        size = max(1.0, abs(twist.forward), abs(twist.sideways), abs(twist.yaw_rate))
        x, y, yaw = twist.forward / size, twist.sideways / size, twist.yaw_rate / size
        forward = self.max_forward * (1.0 if x > 0 else _BACKWARDS)
        excess = max(
            math.hypot(x / forward, y / self.max_sideways, yaw / self.max_yaw_rate),
            math.sqrt(math.hypot(x, y) * abs(yaw) / _CENTRIPETAL),
        )
        return twist if excess * size <= 1.0 else Twist(x / excess, y / excess, yaw / excess)


def gait_for(legs: Legs) -> Gait:
    """The defaults that follow from the legs and the mass, with the profile's overrides."""
    robot = legs.robot
    given = robot.profile.gait
    if robot.mass <= 0:
        raise LegkinError(f"{robot.name} has no mass; walking needs an <inertial> in each link")
    lowest = lowest_standing_height(legs)
    height = given.height or min(legs.home_height, 0.77 * legs.longest)
    lift = given.lift or min(0.18 * height, 0.9 * (height - legs.shortest))
    if not lowest <= height <= legs.longest or height - lift < legs.shortest:
        raise LegkinError(
            f"{robot.name}: a gait height of {height:.3f} m with a lift of {lift:.3f} m is out of "
            f"the legs' reach; the height must be {lowest:.3f} to {legs.longest:.3f} m, "
            f"and at least {legs.shortest:.3f} m more than the lift"
        )

    stance = legs.feet_at(height)
    for _ in range(3):  # moving the feet moves the centre of mass a little
        q = legs.ik(stance, legs.home)[0]
        center = legs.center_of_mass(q)
        stance[:, :2] += center[:2] - stance[:, :2].mean(axis=0)

    # Per m/s of a foot along x, y and z: the share of a joint's speed limit; and per N, of its
    # effort limit.
    jacobians = legs.jacobians(q)
    top_speed = robot.max_speed[legs.indices][..., None]
    speed = (np.abs(np.linalg.inv(jacobians)) / top_speed).max((0, 1)).tolist()
    effort = (np.abs(jacobians) / robot.max_effort[legs.indices][:, None]).max((0, 2)).tolist()

    duty = given.duty or 0.52
    pendulum = math.sqrt(height / GRAVITY)
    # A step takes about as long as the trunk takes to topple, unless the knees are too slow.
    period = given.period or max(_PERIOD * pendulum, 1.5 * math.pi * lift * speed[2] / (1 - duty))
    standing = duty * period
    # Against the trunk, a swinging foot peaks at this many times the robot's speed.
    swing = 1.5 / (1 - duty) - 1
    stride = 1.3 * math.sqrt(max(legs.longest**2 - height**2, 0.0))
    forward = min(stride / standing, height / pendulum, 0.6 / (swing * speed[0]))
    # Left and right feet pass each other, and must not meet.
    gap = float(stance[0, 1] - stance[1, 1] - 2 * legs.foot_radii.max())
    sideways = min(0.55 * forward, max(gap, 0.1 * height) / standing, 0.6 / (swing * speed[1]))
    radius = math.hypot(*stance[0, :2])
    push = 0.5 / max(effort[0], effort[1], 1e-9)  # N from a foot, with half its joints' effort
    return Gait(
        period=period,
        duty=duty,
        height=height,
        lift=lift,
        max_forward=given.max_forward or forward,
        max_sideways=given.max_sideways or sideways,
        max_yaw_rate=given.max_yaw_rate or min(sideways / radius, 0.55 / pendulum),
        acceleration=given.acceleration or min(0.12 * GRAVITY, push / robot.mass),
        stance=stance,
        center_of_mass=center,
    )
