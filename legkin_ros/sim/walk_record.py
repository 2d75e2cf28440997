"""A walk as it really went, and whether that counts as walking."""

import math
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from legkin_ros.control.plant import State
from legkin_ros.derive.heading import CORNERS
from legkin_ros.derive.limbs import body_of
from legkin_ros.model.scene import Scene
from legkin_ros.model.transforms import Array, rpy_of
from legkin_ros.sim.joint_loads import JointLoad, LoadMeter
from legkin_ros.sim.simulator import Simulator
from legkin_ros.walking.estimator import UPRIGHT
from legkin_ros.walking.gait import STILL, Gait, Twist
from legkin_ros.walking.walker import Walker

_DOWN_TIME = 0.5  # s for which a robot may lie against the ground before it has fallen
_OFF_ITS_FEET = math.cos(math.radians(30))  # between the trunk and the ground under its feet
_STALLED = 0.4  # of the planned speed, over the whole walk
_STUCK = 0.15  # and over its end
_ENDING = 3.0  # s
_OFF_COURSE = {True: 0.25, False: 0.5}  # of the distance or the turn, by whether it has feedback
_INEXACT = 0.15  # of the planned speed: a larger error is worth a remark


@dataclass(frozen=True, eq=False)
class Walk:
    """What happened, with a row for each step of the walker.

    On real servos there is no ground truth, and the walker's own estimate stands in for it.
    """

    asked: Twist
    limited: Twist  # what the legs allow of it
    settling: float  # s that speeding up is given
    fell: bool
    times: Array
    poses: Array  # x, y, z, roll, pitch and yaw of the body frame, with yaw counting whole turns
    odometry: Array  # the walker's own x, y and yaw, from the same start
    footfalls: Array  # (rows, legs): whether each touches the ground
    joints: Array
    gait: Gait | None = None
    planned: Array | None = None  # (rows, 3): the velocity that the legs were working at
    footholds: Array | None = None  # (rows, legs, 3): where each foot last touched the ground
    loads: list[JointLoad] = field(default_factory=list)
    scene: Scene | None = None
    leg_names: tuple[str, ...] = CORNERS
    measured: bool = True  # whether `poses` is the ground truth

    @property
    def velocities(self) -> Array:
        """Forward, sideways and yaw rate between rows."""
        steps = np.diff(self.poses, axis=0) / np.diff(self.times)[:, None]
        yaw = (self.poses[1:, 5] + self.poses[:-1, 5]) / 2
        along = (steps[:, 0] + 1j * steps[:, 1]) * np.exp(-1j * yaw)
        return np.column_stack([along.real, along.imag, steps[:, 5]])

    @property
    def mean_velocity(self) -> Array:
        """Once up to speed; in a walk too short for that, over its second half or last period."""
        return self._mean(self.velocities, self._steady_span)

    @property
    def max_tilt(self) -> float:
        """The largest roll or pitch, in rad."""
        return float(np.abs(self.poses[:, 3:5]).max())

    @property
    def distance(self) -> float:
        """Along the path, leaving out the sway of each step."""
        rows = self.rows_in(max(1.0, self.gait.period if self.gait else 0.0))
        steady = self.poses[[*range(0, len(self.times), rows), -1], :2]
        return float(np.linalg.norm(np.diff(steady, axis=0), axis=1).sum())

    @property
    def drift(self) -> float:
        """Metres from where the odometry ends to where the robot does."""
        return math.dist(self.odometry[-1, :2], self.poses[-1, :2])

    @property
    def yaw_drift(self) -> float:
        """Radians from the odometry's last heading to the robot's."""
        return abs(float(self.odometry[-1, 2] - self.poses[-1, 5]))

    @property
    def failure(self) -> str:
        """How the robot fell, stalled or strayed, as the rest of a sentence; or empty."""
        if self.fell:
            return f"fell after {self.times[-1]:.2f} s"
        if not self.measured or self.gait is None or self.planned is None:
            return ""
        return self._stall(self.gait, self.planned[1:]) or self._stray(self.gait, self.planned[1:])

    @property
    def remark(self) -> str:
        """Of a walk that has not failed: how it missed its speed, or why that is unknown."""
        gait = self.gait
        if self.failure or not self.measured or gait is None or self.planned is None:
            return ""
        if self.limited == STILL:
            return ""
        if not self._shows_speed(gait, self.planned[1:], float(self.times[-1])):
            return "the walk was too short to show whether it keeps its speed, or stalls"
        scale = np.array([1.0, 1.0, gait.radius])
        meant = self._mean(self.planned[1:], self._steady_span) * scale
        made = self.mean_velocity * scale
        share = made @ meant / (meant @ meant)
        parts = [f"it made {share:.0%} of its planned speed"] if abs(share - 1) > _INEXACT else []
        errors = self.mean_velocity - share * meant / scale
        forward, left, turn = errors.tolist()
        veers = (
            f"{abs(forward):.2g} m/s {'forward' if forward > 0 else 'backward'}",
            f"{abs(left):.2g} m/s to the {'left' if left > 0 else 'right'}",
            f"{abs(turn):.2g} rad/s to the {'left' if turn > 0 else 'right'}",
        )
        large = np.abs(errors * scale) > _INEXACT * np.linalg.norm(meant)
        if large.any():
            parts.append(f"it drifted off its course at {' and '.join(compress(veers, large))}")
        return ", and ".join(parts)

    @property
    def _steady_span(self) -> float:
        span = float(self.times[-1] - min(self.settling, self.times[-2] / 2))
        return max(span, self.gait.period if self.gait else 0.0)

    def rows_in(self, seconds: float) -> int:
        """How many rows span so many `seconds`; one at least."""
        return max(round(seconds * (len(self.times) - 1) / (self.times[-1] - self.times[0])), 1)

    def _mean(self, values: Array, span: float) -> Array:
        """Over the last `span` seconds, so that the sway of each step cancels."""
        period = self.gait.period if self.gait else 0.0
        if period < span < 2 * period:
            span = period
        times = self.times[1:]
        # A foot that lands late stretches a period, so the ends of a longer span are tapered.
        from_end = np.minimum(times - max(times[-1] - span, 0.0), times[-1] - times + 1e-3)
        weights = np.clip(from_end / period, 0, 1) if span >= 2 * period > 0 else from_end > 0
        return np.average(values, axis=0, weights=weights)

    def _shows_speed(self, gait: Gait, planned: Array, span: float) -> bool:
        """Whether the last `span` seconds are enough for the sway of a step not to decide."""
        seconds = min(span, self.times[-1])
        way = np.linalg.norm(self._mean(planned, span) * (1.0, 1.0, gait.radius)) * seconds
        # Without feedback each period is like the last, so over a whole one the sway cancels.
        repeats = not gait.closed_loop and seconds > 1.5 * gait.period
        return bool(way > gait.height * (0.25 if repeats else 1.0))

    def _stall(self, gait: Gait, planned: Array) -> str:
        scale = np.array([1.0, 1.0, gait.radius])
        spans = (float(self.times[-1]), _STALLED), (max(_ENDING, 2.1 * gait.period), _STUCK)
        for span, least in spans:
            if self._shows_speed(gait, planned, span):
                meant = self._mean(planned, span) * scale
                share = self._mean(self.velocities, span) * scale @ meant / (meant @ meant)
                if share < least:
                    when = "" if least == _STALLED else f" in its last {span:.0f} s"
                    verb = "went the wrong way" if share < -_STUCK else "stalled"
                    return f"{verb}: it made {share:.0%} of its planned speed{when}"
        return ""

    def _stray(self, gait: Gait, planned: Array) -> str:
        steps = planned * np.diff(self.times)[:, None]
        yaw = self.poses[0, 5] + np.cumsum(steps[:, 2])
        moves = (steps[:, 0] + 1j * steps[:, 1]) * np.exp(1j * yaw)
        path = complex(*self.poses[0, :2]) + np.cumsum(moves)
        share = _OFF_COURSE[gait.closed_loop]
        off = float(np.abs(path - complex(*self.poses[-1, :2])).min())
        if off > 2 * gait.height + share * np.abs(moves).sum():
            return f"strayed: it ended {off:.2f} m from its planned path"
        turned = abs(float(self.poses[-1, 5] - yaw[-1]))
        if turned > math.pi / 3 + share * np.abs(steps[:, 2]).sum():
            return f"strayed: it ended {math.degrees(turned):.0f}° off its planned heading"
        return ""


class WalkRecorder:
    """Records a walk at `twist`, by the ground truth of `simulator` if there is one."""

    def __init__(self, walker: Walker, twist: Twist, simulator: Simulator | None) -> None:
        self._walker, self._twist, self._simulator = walker, twist, simulator
        robot = walker.legs.robot
        self._meter, self._joints = LoadMeter(robot, simulated=simulator is not None), robot.home_q
        self._leg_of = {
            joint.child: index
            for index, leg in enumerate(robot.legs)
            for joint in robot.joints.values()
            if robot.joints[leg.joints[-1]] in robot.path(joint.child)
        }
        self._trunk = {link for link in robot.links if body_of(robot, link) == robot.root}
        self._rows: list[
            tuple[float, Array, Array, NDArray[np.bool_], Array, tuple[float, ...], Array]
        ] = []
        self._footholds: Array | None = None
        self._up_at = -math.inf  # when it was last on its feet
        self.fell = False

    def __len__(self) -> int:
        return len(self._rows)

    def measure(self, state: State) -> None:
        """Take one of the control loop's readings; a simulator's truth counts in its place."""
        position, speed, effort = self._simulator.engine.joints() if self._simulator else state[1:]
        self._joints = position
        self._meter.add(speed, effort)

    def add(self, time: float) -> None:
        """Take a row, `time` seconds into the walk."""
        walker, estimate, joints = self._walker, self._walker.estimate, self._joints
        if estimate is None or (self._rows and time <= self._rows[-1][0]):
            return
        believed = np.concatenate([estimate.position, rpy_of(estimate.rotation)])
        pose, down, feet = believed, estimate.contacts, estimate.position + estimate.feet
        self.fell |= walker.fallen
        if self._simulator:
            joints = self._simulator.engine.motion()[0]
            pose, down, feet = self._truth(self._simulator, time, joints)
        soles = feet - np.outer(walker.legs.foot_radii, (0, 0, 1))
        last = soles if self._footholds is None else self._footholds
        self._footholds = np.where(down[:, None], soles, last)
        twist = walker.trot.twist if walker.trot else STILL
        planned = twist.forward, twist.sideways, twist.yaw_rate
        self._rows.append((time, pose, believed[[0, 1, 5]], down, joints, planned, self._footholds))

    def walk(self) -> Walk:
        """The record so far, which needs two rows."""
        times, poses, odometry, down, joints, planned, footholds = map(
            np.array, zip(*self._rows, strict=True)
        )
        gait, simulator = self._walker.gait, self._simulator
        limited = gait.limit(self._twist)
        return Walk(
            self._twist,
            limited,
            settling_time(gait, limited),
            self.fell,
            times,
            *align(poses, odometry),
            footfalls=down,
            joints=joints,
            gait=gait,
            planned=planned,
            footholds=footholds,
            loads=self._meter.loads(self._walker.legs.joint_names),
            scene=simulator.scene if simulator else None,
            leg_names=tuple(self._walker.legs.names),
            measured=simulator is not None,
        )

    def _truth(
        self, simulator: Simulator, time: float, joints: Array
    ) -> tuple[Array, NDArray[np.bool_], Array]:
        legs, root = self._walker.legs, simulator.ground_truth().pose
        rotation = root[:3, :3] @ legs.root_in_body.T
        feet = root[:3, 3] + legs.fk(joints[legs.indices]).positions @ rotation.T
        links = {contact.link for contact in simulator.contacts()}
        touching = {self._leg_of.get(link) for link in links}
        # A trunk may scrape a stair, or tilt with a slope. One that stays down has fallen.
        down = not self._trunk.isdisjoint(links)
        if not down and rotation[2, 2] < _OFF_ITS_FEET and self._footholds is not None:
            normal = np.linalg.svd(self._footholds - self._footholds.mean(axis=0))[2][-1]
            down = abs(normal @ rotation[:, 2]) < _OFF_ITS_FEET
        self._up_at = self._up_at if down and self._rows else time
        self.fell |= bool(rotation[2, 2] < UPRIGHT or time - self._up_at > _DOWN_TIME)
        pose = np.concatenate([root[:3, 3], rpy_of(rotation)])
        return pose, np.array([leg in touching for leg in range(legs.count)]), feet


def settling_time(gait: Gait, twist: Twist) -> float:
    """Seconds from a stand until `gait` holds `twist` steadily."""
    return gait.ramp_time(STILL, twist) + 1.0


def align(poses: Array, odometry: Array) -> tuple[Array, Array]:
    """A Walk's `poses` and `odometry`, from rows whose yaw wraps and whose starts differ."""
    poses = np.column_stack([poses[:, :5], np.unwrap(poses[:, 5])])
    turned = poses[0, 5] - odometry[0, 2]
    path = odometry[:, 0] + 1j * odometry[:, 1]
    path = (path - path[0]) * np.exp(1j * turned) + complex(*poses[0, :2])
    return poses, np.column_stack([path.real, path.imag, np.unwrap(odometry[:, 2]) + turned])
