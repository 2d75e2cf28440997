"""A robot's gait, and the commands that it can follow."""

import math
from dataclasses import dataclass, fields
from functools import cached_property

from legkin_ros.model.profile.gait import GaitKind
from legkin_ros.model.transforms import GRAVITY, Array

_BACKWARDS = 0.6  # of the forward limit
_BRAKING = 1.6  # times the acceleration, to a stand
_LONGEST_BRAKE = 0.8  # s, in a gait that is too slow to have any momentum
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
    """The first nine are the profile's `gait` keys. Points are in metres, in the body frame."""

    kind: GaitKind
    period: float
    duty: float
    height: float
    lift: float
    max_forward: float
    max_sideways: float  # zero if the legs cannot go that way, like the next
    max_yaw_rate: float
    acceleration: float
    phases: tuple[float, ...]  # when in the period (0…1) each leg lifts
    stance: Array  # (legs, 3): the feet at a stand, evenly around the centre of mass
    wide_stance: Array  # the same in mid-stance of a walk, wide enough to be steady
    center_of_mass: Array
    high_lift: float  # m, when it walks slowly and feels for the ground
    limited_by: str  # what sets `max_forward`
    open_loop_because: str = ""  # empty if it balances by its sensors
    softness: float = 1.0  # under 1 for legs so stiff that they must meet the ground more gently
    lean: float = 0.0  # m, away from the side that steps
    # How much of a step forward, sideways and around moves the robot. Feet on two joints cannot
    # follow every direction, and skid for the rest.
    efficiency: tuple[float, float, float] = (1.0, 1.0, 1.0)

    @property
    def closed_loop(self) -> bool:
        """Whether it balances by its sensors."""
        return not self.open_loop_because

    @cached_property
    def pendulum(self) -> float:
        """√(height/g): the scale of the robot's times, in s."""
        return math.sqrt(self.height / GRAVITY)

    @cached_property
    def pace(self) -> float:
        """√(g·height): the scale of its speeds, in m/s."""
        return self.height / self.pendulum

    @cached_property
    def radius(self) -> float:
        """From the centre of mass to the farthest foot, seen from above, in m."""
        return max(math.dist(foot[:2], self.center_of_mass[:2]) for foot in self.stance)

    def describe(self) -> str:
        """The gait, its top speeds and what sets them, in two lines."""
        how = f"open loop, as {self.open_loop_because}"
        return (
            f"{self.kind} with a period of {self.period:.2f} s, "
            f"{'balanced by the IMU and the joints' if self.closed_loop else how}\n"
            f"top speeds: {self.max_forward:.3g} m/s forward, {self.max_sideways:.3g} m/s "
            f"sideways, {self.max_yaw_rate:.3g} rad/s; set by {self.limited_by}"
        )

    def summary(self) -> dict[str, float | str]:
        """What `describe` says, for programs. The keys are the profile's, where it has them."""
        keys = [field.name for field in fields(self)[:9]] + ["limited_by", "open_loop_because"]
        return {key: getattr(self, key) for key in keys}

    def ramp_time(self, start: Twist, end: Twist) -> float:
        """Seconds that a change of velocity is spread over."""
        turning = (end.yaw_rate - start.yaw_rate) * self.radius
        change = math.hypot(end.forward - start.forward, end.sideways - start.sideways, turning)
        if end != STILL:
            return change / self.acceleration
        least = 0.0 if self.closed_loop else self.max_forward / _LONGEST_BRAKE
        return change / max(self.acceleration * _BRAKING, least)

    def cannot(self, twist: Twist) -> str:
        """What part of `twist` the legs cannot do at any speed, as a clause; or empty."""
        ways = ["step sideways"] if twist.sideways and not self.max_sideways else []
        ways += ["turn"] if twist.yaw_rate and not self.max_yaw_rate else []
        return f"these legs cannot {' or '.join(ways)}" if ways else ""

    def limit(self, twist: Twist) -> Twist:
        """The same path, slowed until the legs can follow it, less what they cannot do at all."""
        twist = Twist(
            twist.forward,
            twist.sideways if self.max_sideways else 0.0,
            twist.yaw_rate if self.max_yaw_rate else 0.0,
        )
        size = max(1.0, abs(twist.forward), abs(twist.sideways), abs(twist.yaw_rate))
        x, y, yaw = twist.forward / size, twist.sideways / size, twist.yaw_rate / size
        forward = self.max_forward * (1.0 if x > 0 else _BACKWARDS)
        excess = max(
            math.hypot(x / forward, y and y / self.max_sideways, yaw and yaw / self.max_yaw_rate),
            math.sqrt(math.hypot(x, y) * abs(yaw) / _CENTRIPETAL),
        )
        return twist if excess * size <= 1.0 else Twist(x / excess, y / excess, yaw / excess)

    def effort_for(self, velocity: complex, yaw_rate: float) -> tuple[float, float, float]:
        """The velocity to step at, skid included, to go at forward + i·left m/s and in rad/s."""
        forward, sideways, turning = self.efficiency
        return velocity.real / forward, velocity.imag / sideways, yaw_rate / turning
