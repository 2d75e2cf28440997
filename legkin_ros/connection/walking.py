"""The walking job on a loop that this program owns: its senses, and its record."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from legkin_ros.control.goals import GoalError, GoalReason
from legkin_ros.control.link import ControlLoop, Job
from legkin_ros.errors import LegkinError
from legkin_ros.jobs.goal import Goal
from legkin_ros.jobs.walk import WalkDriver
from legkin_ros.model.robot import Robot
from legkin_ros.sim.simulator import Simulator
from legkin_ros.sim.walk_record import Walk, WalkRecorder
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import PERIOD, Walker

MAX_SHOVE = 10.0  # m/s


class LocalWalks:
    """Runs `walker` on `loop`. The `simulator`, if there is one, gives the IMU and the truth.

    In a simulator each trajectory arrives a period late, as it does between nodes, so that a
    rehearsal is no kinder than the real thing.
    """

    def __init__(self, loop: ControlLoop, walker: Walker, simulator: Simulator | None) -> None:
        self.driver = WalkDriver(loop, walker, delay=int(simulator is not None))
        self._loop, self._walker, self._simulator = loop, walker, simulator
        self._due = -math.inf

    def sense(self, now: float) -> None:
        """Give the walker the latest readings, at `now` seconds on the loop's clock."""
        if self._simulator:
            self._walker.sense_imu(replace(self._simulator.imu(), time=now))
        if state := self._loop.state:
            self._walker.sense_state(state)

    def turn(self) -> None:
        """Sense and step, if that is due. Call it whenever the loop has news."""
        if (now := self._loop.status.time) >= self._due and self._loop.state:
            self._due = now + 0.75 * PERIOD
            self.sense(now)
            self.driver.step(now)

    def walk(
        self, goal: Goal, twist: Twist, seconds: float, each: Callable[[float], None]
    ) -> Job[Walk]:
        """The job of walking at `twist` for so many `seconds`, and coming to a stand.

        `each` is given the seconds since the start, before every row of the record. The record is
        in `goal.result` once the time is up, and also after a failure.

        Raises:
            GoalError: also if the robot falls, stalls or strays.
        """
        recorder = WalkRecorder(self._walker, twist, self._simulator)
        listeners, name = self._loop.listeners, self._loop.robot.name

        def watch(time: float) -> None:
            if not len(recorder) and recorder.measure not in listeners:
                listeners.append(recorder.measure)
            if goal.result is None:
                each(time)
            recorder.add(time)
            if len(recorder) > 1 and recorder.fell:
                goal.result = recorder.walk()
                raise GoalError(GoalReason.NOT_ARRIVED, f"{name} {goal.result.failure}")
            if len(recorder) > 1 and goal.result is None and time >= seconds:
                goal.result = recorder.walk()

        try:
            yield from self.driver.walk(goal, twist, seconds, watch)
        finally:
            if recorder.measure in listeners:
                listeners.remove(recorder.measure)
            if goal.result is None and len(recorder) > 1:
                goal.result = recorder.walk()
        if goal.result.failure:
            raise GoalError(GoalReason.NOT_ARRIVED, f"{name} {goal.result.failure}")
        return goal.result


def without_imu(robot: Robot, settings: Mapping[str, object]) -> dict[str, object]:
    """The gait's `settings` for a port, where only ROS could bring a real IMU's readings.

    Raises:
        LegkinError: if they insist on an IMU, or leave it to `robot`'s profile and that does.
    """
    wanted = settings.get("imu")
    if robot.profile.gait.imu if wanted is None else wanted:
        raise LegkinError(
            f"gait.imu insists on an IMU for {robot.name}, and a port gives none; use the walk "
            "node, or walk without feedback by --no-imu (imu=False in Python)"
        )
    return {**settings, "imu": False}


def shove_left(simulator: Simulator, speed: float) -> None:
    """Push the simulated robot to its own left, adding `speed` m/s."""
    left = simulator.ground_truth().pose[:2, :3] @ simulator.robot.base_pose[1, :3]
    simulator.shove((*(left * speed / math.hypot(*left)), 0.0))


def shove_at(simulator: Simulator | None, speed: float, moment: float) -> Callable[[float], None]:
    """A function of the time that does `shove_left` once, as soon as `moment` seconds have come.

    Raises:
        LegkinError: if the robot cannot be shoved at this `speed`, in m/s.
    """
    if not abs(speed) <= MAX_SHOVE:
        raise LegkinError(f"a shove is at most {MAX_SHOVE:.0f} m/s either way, not {speed:g}")
    if speed and simulator is None:
        raise LegkinError("only a simulated robot can be shoved")

    def shove(time: float) -> None:
        nonlocal speed
        if speed and simulator and time > moment - PERIOD / 2:
            shove_left(simulator, speed)
            speed = 0.0

    return shove
