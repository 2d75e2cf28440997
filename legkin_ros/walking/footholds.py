"""Where each foot stands, and where it lands next. Points seen from above are complex, x + iy."""

from dataclasses import dataclass, field

from legkin_ros.walking import swing
from legkin_ros.walking.gait import Gait
from legkin_ros.walking.ground import at_most

_FARTHEST = 0.7  # of the gait's height, from a foot's home to where it lands
_SEEK_DELAY = 0.02  # s without load after which a standing foot reaches down
_SEEK_SPEED = 0.45  # of the gait's pace
_SEEK_DEPTH = 0.1  # of the gait's height, below where the foot is
_PLACE_TIME, _HEIGHT_TIME = 0.6, 0.3  # pendulum times in which a goal gives way to the foot


@dataclass(slots=True)
class Foothold:
    """One foot's goals, in metres in odom."""

    place: complex  # where it stands, or what it has left
    height: float
    landing: complex = field(init=False)
    landing_height: float = field(init=False)
    rise: float = 0.0  # of a smooth slope over the step, which the foot follows
    apex: float = field(init=False)  # height in mid-swing, less its share of the rise
    unloaded: float = 0.0  # s for which it has stood without touching

    def __post_init__(self) -> None:
        # After a late start it may have to lift before it has been aimed, and then stays put.
        self.landing, self.landing_height, self.apex = self.place, self.height, self.height

    def motion(
        self, s: float, seconds: float, sink: float
    ) -> tuple[complex, float, complex, float]:
        """Place, height, velocity and rate of climb at the share `s` of a swing of `seconds`.

        `sink` is the speed in m/s at which it comes down.
        """
        if s <= 0:
            return self.place, self.height, 0j, 0.0
        share, rate = swing.travel(s)
        end = self.landing_height - self.rise
        z, climb = swing.height(s, self.height, self.apex, end, sink * seconds)
        z, climb = z + self.rise * share, climb + self.rise * rate
        stride = self.landing - self.place
        return self.place + stride * share, z, stride * rate / seconds, climb / seconds

    def settle(self, dt: float, gait: Gait, place: complex, height: float, loaded: bool) -> None:
        """Follow a standing foot to where it really is; or seek the ground, if it has lost it."""
        self.place += (place - self.place) * min(1.0, dt / (_PLACE_TIME * gait.pendulum))
        self.unloaded = 0.0 if loaded else self.unloaded + dt
        if self.unloaded < _SEEK_DELAY:
            self.height += (height - self.height) * min(1.0, dt / (_HEIGHT_TIME * gait.pendulum))
        else:
            speed = _SEEK_SPEED * gait.pace * gait.softness**0.5
            deepest = height - _SEEK_DEPTH * gait.height
            self.height = max(self.height - speed * dt, deepest)


def raibert(
    gait: Gait, home: complex, velocity: complex, yaw_rate: float, excess: complex, command: complex
) -> complex:
    """Where to land, from the trunk: at `home` in mid-stance, and further out to shed speed.

    `velocity` is the trunk's, `excess` the part of it to catch, and `command` what is asked for,
    all in m/s along the same axes as `home`. `yaw_rate` is in rad/s.
    """
    offset = (
        (velocity + 1j * yaw_rate * home) * gait.duty * gait.period / 2
        + excess * gait.pendulum
        - 1j * yaw_rate * command * gait.pendulum**2
    )
    return home + at_most(offset, _FARTHEST * gait.height)
