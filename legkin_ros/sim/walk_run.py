"""A walk in lockstep with a simulator, recorded and judged by its ground truth."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from legkin_ros.control.controller import Controller
from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array, rpy_of
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.simulator import Simulator
from legkin_ros.walking.gait import Gait, Twist
from legkin_ros.walking.walker import PERIOD, Walker

MAX_SECONDS = 3600.0
MAX_SHOVE = 10.0  # m/s
_STANDING_TIME = 2.0  # s before a walk, in which the gyro's bias is learnt


class WalkRig:
    """A Walker on a simulated robot: directly, or through a `controller` of emulated servos."""

    def __init__(
        self, walker: Walker, simulator: Simulator, controller: Controller | None = None
    ) -> None:
        self.simulator = simulator
        self.walker = walker
        self.controller = controller or Controller(simulator.robot, simulator, simulator.dynamics)
        self.controller.enable()
        self.now = self.controller.plant.clock.now
        self.delay = 1  # periods by which a trajectory arrives late
        self._on_the_way: deque[tuple[float, Trajectory | None]] = deque()

    def sense(self) -> None:
        self.walker.sense_imu(replace(self.simulator.imu(), time=self.now()))
        if state := self.controller.state:
            self.walker.sense_joints(state.time, state.position[self.walker.legs.indices])

    def act(self) -> None:
        """Step the walker, and let one period pass."""
        now = self.now()
        self._on_the_way.append((now, self.walker.step(now, self.controller.command)))
        while len(self._on_the_way) > self.delay:
            start, trajectory = self._on_the_way.popleft()
            if trajectory:
                self.controller.submit(trajectory, "walk:", start)
        self.controller.run(PERIOD)

    def run(self, seconds: float, twist: Twist | None = None) -> None:
        end = self.now() + seconds - PERIOD / 2
        while self.now() < end:
            if twist:
                self.walker.drive(self.now(), twist)
            self.sense()
            self.act()

    def shove(self, left: float) -> None:
        yaw = self.body_pose()[5]
        self.simulator.shove((-left * math.sin(yaw), left * math.cos(yaw), 0.0))

    def body_pose(self) -> Array:
        """The truth: x, y, z, roll, pitch and yaw of the body frame in the world."""
        pose = self.simulator.ground_truth().pose
        rotation = pose[:3, :3] @ self.walker.legs.root_in_body.T
        return np.concatenate([pose[:3, 3], rpy_of(rotation)])


@dataclass(frozen=True, eq=False)
class Walk:
    """What happened, with a row for each period."""

    asked: Twist
    limited: Twist  # what the legs allow of it
    settling: float  # s that speeding up is given
    fell: bool
    times: Array
    poses: Array  # as `WalkRig.body_pose`, with yaw counting whole turns
    odometry: Array  # the walker's own x, y and yaw, from the same start
    footfalls: Array  # (rows, 4): whether each leg touches the floor
    joints: Array

    @property
    def velocities(self) -> Array:
        """Forward, sideways and yaw rate between rows."""
        steps = np.diff(self.poses, axis=0) / np.diff(self.times)[:, None]
        yaw = (self.poses[1:, 5] + self.poses[:-1, 5]) / 2
        along = (steps[:, 0] + 1j * steps[:, 1]) * np.exp(-1j * yaw)
        return np.column_stack([along.real, along.imag, steps[:, 5]])

    @property
    def mean_velocity(self) -> Array:
        """Once up to speed; in a walk too short for that, over its second half."""
        return self.velocities[self.times[:-1] >= min(self.settling, self.times[-2] / 2)].mean(0)

    @property
    def max_tilt(self) -> float:
        """The largest roll or pitch, in rad."""
        return float(np.abs(self.poses[:, 3:5]).max())

    @property
    def distance(self) -> float:
        """Along the path, leaving out the sway of each step."""
        steady = self.poses[[*range(0, len(self.times), round(1 / PERIOD)), -1], :2]
        return float(np.linalg.norm(np.diff(steady, axis=0), axis=1).sum())

    @property
    def drift(self) -> float:
        """Metres from where the odometry ends to where the robot does."""
        return math.dist(self.odometry[-1, :2], self.poses[-1, :2])

    @property
    def yaw_drift(self) -> float:
        return abs(float(self.odometry[-1, 2] - self.poses[-1, 5]))


def simulate_walk(
    walker: Walker,
    twist: Twist,
    seconds: float,
    engine: str,
    *,
    shove: float = 0.0,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
) -> Walk:
    """Walk in a simulator of its own, with a `shove` in m/s to the robot's left half way."""
    if not abs(shove) <= MAX_SHOVE:
        raise LegkinError(f"a shove is at most {MAX_SHOVE:.0f} m/s either way, not {shove:g}")
    with Simulator(walker.legs.robot, engine, seed=seed) as simulator:
        rig = WalkRig(walker, simulator)

        def each(time: float) -> None:
            progress(time / seconds)
            if shove and round(time / PERIOD) == round(seconds / 2 / PERIOD):
                rig.shove(shove)

        return record_walk(rig, twist, seconds, each)


def record_walk(
    rig: WalkRig, twist: Twist, seconds: float, each: Callable[[float], None] = lambda _: None
) -> Walk:
    """Stand, then walk for a time or until a fall. `each` is given the time of every row."""
    if not 0.1 <= seconds <= MAX_SECONDS:
        raise LegkinError(f"a walk lasts 0.1 to {MAX_SECONDS:.0f} s, not {seconds:g}")
    simulator, walker, robot = rig.simulator, rig.walker, rig.simulator.robot
    leg_of = {
        joint.child: index
        for index, leg in enumerate(robot.legs)
        for joint in robot.joints.values()
        if robot.joints[leg.joints[-1]] in robot.path(joint.child)
    }
    rig.run(_STANDING_TIME)
    times, poses, odometry, footfalls, joints = [], [], [], [], []
    start = rig.now()
    while True:
        times.append(round(rig.now() - start, 6))
        each(times[-1])
        walker.drive(rig.now(), twist)
        rig.sense()
        estimate = walker.estimate
        assert estimate is not None
        touching = {leg_of.get(contact.link) for contact in simulator.contacts()}
        poses.append(rig.body_pose())
        odometry.append([*estimate.position[:2], rpy_of(estimate.rotation)[2]])
        footfalls.append([leg in touching for leg in range(4)])
        joints.append(simulator.read().position)
        if len(times) > 1 and (walker.fallen or times[-1] >= seconds):
            break
        rig.act()

    truth, believed = align(np.array(poses), np.array(odometry))
    limited = walker.gait.limit(twist)
    return Walk(
        asked=twist,
        limited=limited,
        settling=settling_time(walker.gait, limited),
        fell=bool(walker.fallen),
        times=np.array(times),
        poses=truth,
        odometry=believed,
        footfalls=np.array(footfalls),
        joints=np.array(joints),
    )


def settling_time(gait: Gait, twist: Twist) -> float:
    return gait.ramp_time(Twist(), twist) + 1.0


def align(poses: Array, odometry: Array) -> tuple[Array, Array]:
    """A Walk's `poses` and `odometry`, from rows whose yaw wraps and whose starts differ."""
    poses = np.column_stack([poses[:, :5], np.unwrap(poses[:, 5])])
    turned = poses[0, 5] - odometry[0, 2]
    path = odometry[:, 0] + 1j * odometry[:, 1]
    path = (path - path[0]) * np.exp(1j * turned) + complex(*poses[0, :2])
    return poses, np.column_stack([path.real, path.imag, np.unwrap(odometry[:, 2]) + turned])
