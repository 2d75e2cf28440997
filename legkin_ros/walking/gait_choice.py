"""The gait that suits a robot's legs, joint speeds and sensors."""

import math
from dataclasses import dataclass, replace

import numpy as np

from legkin_ros.errors import LegkinError
from legkin_ros.model.parts import Servo
from legkin_ros.model.profile.gait import GaitSettings
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.body_pose import lowest_standing_height
from legkin_ros.motion.legs import Legs
from legkin_ros.walking import swing
from legkin_ros.walking.gait import Gait
from legkin_ros.walking.patterns import PATTERNS, SLOW_TROT, TROT, Pattern

# Lengths are in units of the gait's height h, and times in units of √(h/g).
_PERIOD, _LONGEST_PERIOD = 2.0, 2.8  # of a trot that balances
_LONGEST_STANCE = 1.2  # that the trunk travels over a standing foot
_LONGEST_OPEN_TROT = 4.5  # after this the trunk has toppled on to a swinging foot
# Between these periods a crawl's lean grows. A slow step leaves time to tip on to the swinging
# foot, but so much lean would throw a quick crawl over.
_SLOW_CRAWL, _FULL_LEAN = (12.0, 24.0), 0.55
_LIFT, _HIGH_LIFT = 0.18, 0.54
_WIDE = np.array([0.62, 0.45])  # the least from the centre of mass to a foot, along x and y
_SMALLEST = 0.1  # m of height: a smaller robot topples faster than the commands reach it
_LONGEST_LAG = 0.015  # s
_SOFT = 0.16  # by which the whole weight would shorten a leg that needs no care
_SPEED = 0.85  # of a joint's limit that a step without feedback is planned for
_SAMPLES = 40  # of a period
_LEAST_EFFICIENCY = 0.05


@dataclass(frozen=True, eq=False)
class _Stance:
    height: float
    feet: Array
    wide: Array
    center: Array  # of mass
    q: Array

    @property
    def pendulum(self) -> float:
        return math.sqrt(self.height / GRAVITY)


def gait_for(legs: Legs, given: GaitSettings | None = None) -> Gait:
    """The defaults that follow from the robot, with the overrides `given`, or else the profile's.

    Raises:
        LegkinError: if the robot cannot walk in that way.
    """
    robot = legs.robot
    given = given or robot.profile.gait
    if robot.mass <= 0:
        raise LegkinError(f"{robot.name} has no mass; walking needs an <inertial> in each link")
    patterns = PATTERNS[legs.count]
    if given.kind and given.kind not in patterns:
        kinds = " or ".join(patterns)
        raise LegkinError(f"{robot.name} has {legs.count} legs, so its gait is {kinds}")
    stance = _stance(legs, given)
    because = _why_open_loop(legs, given, stance.height)
    if not because:
        trot = _balanced_trot(legs, given, stance)
        if given.period or trot.period <= _LONGEST_PERIOD * stance.pendulum:
            return trot
        because = "its joints are too slow to catch a fall"

    pattern = patterns[given.kind or next(iter(patterns))]
    gait = _open_loop(legs, given, stance, pattern, because)
    if pattern is TROT and gait.period > _LONGEST_OPEN_TROT * stance.pendulum:
        # A crawl on four legs has to lean sideways, which takes a third joint.
        crawls = not given.kind and not given.duty and legs.joints_each == 3
        pattern = patterns["crawl"] if crawls else SLOW_TROT
        gait = _open_loop(legs, given, stance, pattern, because)
    if gait.lean and gait.period > _SLOW_CRAWL[0] * stance.pendulum:
        lean = np.interp(gait.period / stance.pendulum, _SLOW_CRAWL, (pattern.lean, _FULL_LEAN))
        gait = _open_loop(legs, given, stance, replace(pattern, lean=float(lean)), because)
    return gait


def reports_angles(robot: Robot) -> bool:
    """False if a reading of the joints only repeats their last command."""
    buses = robot.profile.hardware.buses.values() if robot.profile.hardware else ()
    feedback = all(robot.servos[name].feedback for leg in robot.legs for name in leg.joints)
    return feedback and all(bus.protocol != "text" for bus in buses)


def reports_torques(robot: Robot) -> bool:
    """Whether the legs' torques show a touchdown. A geared servo's friction hides it."""
    buses = robot.profile.hardware.buses.values() if robot.profile.hardware else ()
    inputs = {robot.servos[name].input for leg in robot.legs for name in leg.joints}
    return inputs == {"impedance"} and all(bus.protocol == "unitree_go" for bus in buses)


def _lags(servo: Servo) -> bool:
    """Feedback through such a servo arrives too late, and shakes the robot off its feet."""
    return servo.input == "black_box" or max(servo.lag, servo.delay) > _LONGEST_LAG


def _why_open_loop(legs: Legs, given: GaitSettings, height: float) -> str:
    robot = legs.robot
    reasons = {
        "its servos do not report their angles": not reports_angles(robot),
        "it has no IMU": given.imu is False,
        "it always stands on three feet or more": legs.count > 4 or given.kind == "crawl",
        "its legs have two joints": legs.joints_each == 2,
        "its servos lag": any(_lags(robot.servos[name]) for name in legs.joint_names),
        "it is too small to balance at 100 Hz": height < _SMALLEST,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _stance(legs: Legs, given: GaitSettings) -> _Stance:
    lowest = lowest_standing_height(legs)
    height = given.height or min(legs.home_height, max(0.77 * legs.longest, lowest))
    lift = given.lift or 0.0
    if not lowest <= height <= legs.longest or height - lift < legs.shortest:
        with_lift = f" with a lift of {lift:.3f} m" if lift else ""
        raise LegkinError(
            f"{legs.robot.name}: a gait height of {height:.3f} m{with_lift} is out of the legs' "
            f"reach; the height must be {lowest:.3f} to {legs.longest:.3f} m, "
            f"and at least {legs.shortest:.3f} m more than the lift"
        )
    feet = legs.feet_at(height)
    for _ in range(3):  # moving the feet moves the centre of mass a little
        q = legs.ik(feet, legs.home)[0]
        center = legs.center_of_mass(q)
        feet[:, :2] += center[:2] - feet[:, :2].mean(axis=0)
    feet[:, :2] = legs.fk(legs.ik(feet, q)[0]).positions[:, :2]

    wide, around = feet.copy(), feet[:, :2] - center[:2]
    wide[:, :2] = center[:2] + around * np.maximum(_WIDE * height / np.abs(around).max(axis=0), 1)
    spread, reached = legs.ik(wide, q)
    wide[:, :2] = legs.fk(spread).positions[:, :2]
    return _Stance(height, feet, wide if reached else feet, center, q)


def _lift(legs: Legs, given: GaitSettings, height: float, share: float) -> float:
    return given.lift or min(share * height, 0.9 * (height - legs.shortest))


def _gap(legs: Legs, stance: _Stance, feet: Array) -> float:
    """Between left and right feet, which pass each other and must not meet."""
    width = 2 * np.abs(feet[:, 1] - stance.center[1]).min()
    return max(float(width - 2 * legs.foot_radii.max()), 0.1 * stance.height)


def _speed_limit(legs: Legs, joint: int) -> str:
    return f"the speed limit of {legs.joint_names[joint]}, {legs.max_speed.flat[joint]:g} rad/s"


def _balanced_trot(legs: Legs, given: GaitSettings, stance: _Stance) -> Gait:
    robot, height, pendulum = legs.robot, stance.height, stance.pendulum
    # Per m/s of a foot along x, y and z: the share of a joint's speed limit; and per N, of its
    # effort limit.
    jacobians = legs.jacobians(stance.q)
    speeds = (np.abs(np.linalg.pinv(jacobians)) / legs.max_speed[..., None]).reshape(-1, 3)
    speed = speeds.max(axis=0).tolist()
    effort = (np.abs(jacobians) / robot.max_effort[legs.indices][:, None]).max((0, 2)).tolist()

    duty, lift = given.duty or 0.52, _lift(legs, given, height, _LIFT)
    # A step takes about as long as the trunk takes to topple, unless the knees are too slow.
    period = _PERIOD * pendulum
    if given.max_forward:  # a sprint takes quicker steps, since they can be no longer
        period = min(period, _LONGEST_STANCE * height / (duty * given.max_forward))
    period = given.period or max(period, 3.5 * lift * speed[2] / (1 - duty))
    standing = duty * period
    # Against the trunk, a swinging foot peaks at this many times the robot's speed.
    peak = 1.5 / (1 - duty) - 1
    stride = 1.3 * math.sqrt(max(legs.longest**2 - height**2, 0.0))
    forward, limited_by = min(
        (stride / standing, "the legs' stride"),
        (height / pendulum, "its height, as √(g·h)"),
        (0.6 / (peak * speed[0]), _speed_limit(legs, int(speeds[:, 0].argmax()))),
    )
    gap = _gap(legs, stance, stance.feet)
    sideways = min(0.55 * forward, gap / standing, 0.6 / (peak * speed[1]))
    radius = math.dist(stance.feet[0, :2], stance.center[:2])
    push = 0.5 / max(effort[0], effort[1], 1e-9)  # N from a foot, with half its joints' effort
    quickest_lift = (1 - duty) * period / (3.2 * speed[2])
    gains = np.reshape([robot.servos[name].kp for name in legs.joint_names], legs.home.shape)
    sag = float((jacobians[:, 2] ** 2 / gains).sum(axis=1).mean()) * robot.mass * GRAVITY / height
    return Gait(
        kind="trot",
        period=period,
        duty=duty,
        height=height,
        lift=lift,
        max_forward=given.max_forward or forward,
        max_sideways=given.max_sideways or sideways,
        max_yaw_rate=given.max_yaw_rate or min(sideways / radius, 0.55 / pendulum),
        acceleration=given.acceleration or min(0.12 * GRAVITY, push / robot.mass),
        phases=(0.0, 0.5, 0.5, 0.0),
        stance=stance.feet,
        wide_stance=stance.wide,
        center_of_mass=stance.center,
        high_lift=given.lift or max(lift, min(_HIGH_LIFT * height, quickest_lift)),
        limited_by="the profile's max_forward" if given.max_forward else limited_by,
        softness=min(1.0, sag / _SOFT),
    )


def _open_loop(
    legs: Legs, given: GaitSettings, stance: _Stance, pattern: Pattern, because: str
) -> Gait:
    """The step's shape is fixed. The joints' speed limits set the period, and that the speed."""
    height, feet = stance.height, stance.wide
    if given.duty and pattern.kind == "crawl" and given.duty < 1 - 1 / legs.count:
        least = 1 - 1 / legs.count
        raise LegkinError(f"a crawl lifts one foot at a time, so its duty is {least:.2f} or more")
    pattern = replace(pattern, duty=given.duty or pattern.duty)
    around = feet[:, :2] - stance.center[:2]
    # That of the stand, not the walk: the first and the last steps are taken on it.
    half_width = float(np.abs(stance.feet[:, 1] - stance.center[1]).mean())
    lean = pattern.lean * half_width * (legs.joints_each == 3)
    lift = _lift(legs, given, height, pattern.lift)
    phases = pattern.phases(*legs.sides_and_ranks())

    # How each foot moves for a step of 1 m forward, of 1 m sideways, and of 1 rad around.
    ways = np.zeros((3, legs.count, 3))
    ways[0, :, 0] = ways[1, :, 1] = 1.0
    ways[2, :, 0], ways[2, :, 1] = -around[:, 1], around[:, 0]
    jacobians = legs.jacobians(legs.ik(feet, stance.q)[0])
    followed = (jacobians @ legs.joint_motion(jacobians, ways)[..., None])[..., 0]
    # The feet follow only this share of a step. In the skid that results, the servos give way,
    # and simulation shows that about the same share is lost again.
    efficiency = ((followed * ways).sum(axis=(1, 2)) / (ways * ways).sum(axis=(1, 2))) ** 2
    able = efficiency > _LEAST_EFFICIENCY
    if not able[0]:
        raise LegkinError(f"{legs.robot.name} cannot walk: its feet do not move fore and aft")

    apart = np.linalg.norm(around[:, None] - around, axis=2)[np.triu_indices(legs.count, 1)].min()
    sideways = min(0.5 * pattern.stride * height, _gap(legs, stance, feet))
    turn = min(0.6 * pattern.stride * height, apart) / np.hypot(*around.T).max()
    if lean:  # with the lean, a longer step across would take the weight past the outer feet
        sideways = min(sideways, 0.56 * half_width)
        turn = min(turn, 0.66 * half_width / np.abs(around[:, 0]).max())
    forward = pattern.stride * height if legs.count == 4 else min(pattern.stride * height, apart)
    strides = np.array([forward, sideways, turn]) * able
    needed = np.zeros(legs.max_speed.size)  # the period that each joint's speed limit calls for
    for index in np.flatnonzero(able):
        for _ in range(6):
            path = _cycle(pattern, phases, feet, strides[index] * ways[index], lift, lean)
            solved = [legs.ik(row, stance.q) for row in path]
            if all(reached for _, reached in solved):
                break
            strides[index] *= 0.75
        q = np.array([row for row, _ in solved])
        rates = np.abs(q - np.roll(q, 1, axis=0)).max(axis=0) * len(q)
        needed = np.maximum(needed, (rates / (_SPEED * legs.max_speed)).ravel())

    period, limited_by = max(
        (pattern.shortest_period * stance.pendulum, "the legs' stride"),
        (float(needed.max()), _speed_limit(legs, int(needed.argmax()))),
    )
    if given.period:
        # With less time than the joints need, the whole step shrinks.
        share = min(1.0, given.period / needed.max())
        period, strides, lift, lean = given.period, strides * share, lift * share, lean * share
        limited_by = limited_by if share < 1 else "the profile's period"
    top = strides * efficiency / period
    asked = given.max_forward, given.max_sideways, given.max_yaw_rate
    if given.max_forward and given.max_forward < top[0]:
        limited_by = "the profile's max_forward"
    forward, sideways, turn = (
        min(float(t), a or math.inf) for t, a in zip(top, asked, strict=True)
    )
    along, across, turning = np.where(able, efficiency, 1.0).tolist()
    return Gait(
        kind=pattern.kind,
        period=period,
        duty=pattern.duty,
        height=height,
        lift=lift,
        max_forward=forward,
        max_sideways=sideways,
        max_yaw_rate=turn,
        acceleration=given.acceleration or float(top[0]) / max(0.8 * period, 0.8),
        phases=phases,
        stance=stance.feet,
        wide_stance=feet,
        center_of_mass=stance.center,
        high_lift=lift,
        limited_by=limited_by,
        open_loop_because=because,
        lean=lean,
        efficiency=(along, across, turning),
    )


def _cycle(
    pattern: Pattern, phases: tuple[float, ...], feet: Array, step: Array, lift: float, lean: float
) -> Array:
    """(samples, legs, 3): the feet through one period of a steady walk."""
    path = np.tile(feet, (_SAMPLES, 1, 1))
    for row, phase in zip(path, np.arange(_SAMPLES) / _SAMPLES, strict=True):
        for foot, start, way in zip(row, phases, step, strict=True):
            since = (phase - start) % 1.0
            s = min(since / (1 - pattern.duty), 1.0)
            foot += way * (swing.travel(s)[0] - since - pattern.duty / 2)
            foot[2] += swing.height(s, 0.0, lift, 0.0, 0.0)[0]
        row[:, 1] += lean * swing.lean(1 + phase, pattern.duty)
    return path
