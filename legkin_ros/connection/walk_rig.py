"""For programs that step a `Walker` themselves, in lockstep with a simulator."""

from collections.abc import Callable

import numpy as np

from legkin_ros.connection.walking import LocalWalks, shove_at, shove_left
from legkin_ros.control.controller import Controller
from legkin_ros.control.goals import GoalKind
from legkin_ros.control.local import LocalLoop
from legkin_ros.jobs.goal import Goal
from legkin_ros.model.transforms import Array, rpy_of
from legkin_ros.sim.simulator import Simulator
from legkin_ros.sim.walk_record import Walk
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import PERIOD, Walker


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
        self.loop = LocalLoop(self.controller)
        self.walks = LocalWalks(self.loop, walker, simulator)

    @property
    def delay(self) -> int:
        """The periods by which a trajectory arrives late."""
        return self.walks.driver.delay

    @delay.setter
    def delay(self, periods: int) -> None:
        """Makes trajectories arrive late by this many control `periods`."""
        self.walks.driver.delay = periods

    def sense(self) -> None:
        """Give the walker the IMU and the joints."""
        self.walks.sense(self.now())

    def act(self) -> None:
        """Step the walker, and let one period pass."""
        self.walks.driver.step(self.now())
        self.loop.wait(PERIOD)

    def run(self, seconds: float, twist: Twist | None = None) -> None:
        """Let so many seconds pass, while `twist` is commanded if there is one."""
        end = self.now() + seconds - PERIOD / 2
        while self.now() < end:
            if twist:
                self.walker.drive(self.now(), twist)
            self.sense()
            self.act()

    def shove(self, left: float) -> None:
        """Push the robot to its left, in m/s."""
        shove_left(self.simulator, left)

    def body_pose(self) -> Array:
        """The truth: x, y, z, roll, pitch and yaw of the body frame in the world."""
        pose = self.simulator.ground_truth().pose
        rotation = pose[:3, :3] @ self.walker.legs.root_in_body.T
        return np.concatenate([pose[:3, 3], rpy_of(rotation)])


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
    """`record_walk` on a floor, in a simulator of its own.

    Args:
        walker, twist, seconds: as for `record_walk`.
        engine: "mujoco" or "pybullet".
        shove: a push to the robot's left half way, in m/s.
        seed: of the IMU's noise and bias.
        progress: is told the fraction done.
    """
    with Simulator(walker.legs.robot, engine, seed=seed) as simulator:
        push = shove_at(simulator, shove, seconds / 2)

        def each(time: float) -> None:
            progress(time / seconds)
            push(time)

        return record_walk(WalkRig(walker, simulator), twist, seconds, each)


def record_walk(
    rig: WalkRig, twist: Twist, seconds: float, each: Callable[[float], None] = lambda _: None
) -> Walk:
    """The walking job at `twist` on `rig`, up to a fall or until so many `seconds` are over.

    `each` is given the time of every row. The robot is left in mid-stride.
    """
    goal = Goal(GoalKind.WALK)
    job = rig.walks.walk(goal, twist, seconds, each)
    goal.begin(job)
    while goal.result is None and not goal.done:
        rig.walks.turn()
        goal.step()
        rig.loop.wait(PERIOD)
    job.close()
    return goal.result or goal.wait().result
