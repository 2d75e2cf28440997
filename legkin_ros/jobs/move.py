"""Moves: along lines, in joint space, home, and along a recording."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from legkin_ros.control.admission import EASED, admit, smooth_velocities
from legkin_ros.control.caution import joint_units
from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, check_free
from legkin_ros.control.link import Job, LoopLink
from legkin_ros.control.status import LoopStatus
from legkin_ros.jobs.goal import Goal, arrival, check_not_voided, claim, hand_over, usable_status
from legkin_ros.model.transforms import Array
from legkin_ros.motion.planner import JointGoal, Move, Planner
from legkin_ros.motion.rest import brake_time, homing
from legkin_ros.motion.route import Present
from legkin_ros.motion.targets import Target
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.motion.underway import Underway

_QUICK = 0.03  # s of planning, after which moving joints are no longer where the plan begins
_HORIZONS = (0.02, 0.1)  # s in which a streamed target is reached: the stream's period, in these
_FAR = 0.005  # m; a miss that calls for an explanation
_FAILED = 0.05  # of the limb's length; a miss that no servo's play accounts for
_log = logging.getLogger(__name__)


class Mover:
    """Plans with `planner` from the present command of the loop behind `link`, and runs the plan.

    Each method that takes a `goal` is a job that ends when the robot has arrived. It raises a
    `RefusedError` if the move cannot be made, and a `GoalError` if it was not run to its end.
    """

    def __init__(self, link: LoopLink, planner: Planner) -> None:
        self.planner, self._link = planner, link
        self._underway = Underway()
        self._streams: dict[tuple[int, ...], tuple[str, float]] = {}  # tag, and last real time

    def line(self, goal: Goal, targets: Sequence[Target], duration: float = 0.0) -> Job[Move]:
        """Each tip to its target along a straight line, in `duration` seconds or at an easy pace.

        The plan is in `goal.result` as soon as the loop has taken it.
        """

        def plan(present: Present) -> Trajectory:
            goal.result = self.planner.move(present, targets, duration)
            return goal.result.trajectory

        yield from self.run(goal, self._joints_of(targets), plan)
        self._check_tips(goal.result)
        return goal.result

    def joints(self, goal: Goal, q: JointGoal, duration: float = 0.0) -> Job[None]:
        """To `q`, in rad or m, along a line in joint space. `duration` is as for `line`."""
        robot = self.planner.robot
        joints = [
            robot.index(name) for name in (q if isinstance(q, Mapping) else robot.joint_names)
        ]
        yield from self.run(goal, joints, lambda now: self.planner.move_joints(now, q, duration))

    def home(self, goal: Goal) -> Job[None]:
        """Slowly to the home pose, from any pose. It warns if its way collides."""
        robot = self.planner.robot

        def plan(present: Present) -> Trajectory:
            if collision := self.planner.homing_collision(present):
                _log.warning("%s; going home all the same", collision)
            return homing(robot, present.position, present.velocity)

        yield from self.run(goal, range(len(robot.actuated)), plan)

    def follow(self, goal: Goal, names: Sequence[str], times: Array, q: Array) -> Job[None]:
        """Replay a recording, after a checked move to its first pose.

        Args:
            goal: of this job.
            names: of the joints that were recorded.
            times: (points,), rising, in seconds. The first may be any time.
            q: (points, joints), in rad or m.
        """
        robot, names = self.planner.robot, tuple(names)
        admitted = admit(robot, Trajectory(names, times - times[0], q))
        joints, q = admitted.joints, admitted.knots[:, 0]
        velocities = smooth_velocities(times, q)

        def plan(present: Present) -> Trajectory:
            way = np.abs(present.position[joints] - q[0]) / joint_units(robot)[joints]
            if len(q) > 1 and way.max() <= EASED and not present.velocity[joints].any():
                return Trajectory(names, times[1:] - times[0], q[1:], velocities[1:])
            lead = self.planner.move_joints(present, dict(zip(names, q[0].tolist(), strict=True)))
            assert lead.joint_names == names and lead.velocities is not None
            return Trajectory(
                names,
                np.concatenate([lead.times, times[1:] - times[0] + lead.duration]),
                np.concatenate([lead.positions, q[1:]]),
                np.concatenate([lead.velocities, velocities[1:]]),
            )

        yield from self.run(goal, joints.tolist(), plan)

    def run(
        self, goal: Goal, joints: Sequence[int], plan: Callable[[Present], Trajectory]
    ) -> Job[None]:
        """Run what `plan` makes of the present command, on the joints with these indices."""
        link = self._link
        trajectory = yield from self._plan(goal, list(joints), plan)
        goal.duration = trajectory.duration
        yield from hand_over(link, goal, trajectory)
        self._underway.note(goal.tag, trajectory, link.status.time)
        yield from arrival(link, goal, trajectory.duration)

    def chase(self, targets: Sequence[Target], requested: float = math.inf) -> None:
        """Head for one set of a stream of `targets`, which are in the base frame.

        A stop since they were `requested`, by `time.time`, voids them.

        Raises:
            LegkinError: if nothing will move; a JobError unless the input was bad.
        """
        link, joints, now = self._link, tuple(self._joints_of(targets)), time.monotonic()
        tag, last = self._streams.get(joints) or ("", -math.inf)
        status = usable_status(link)
        check_not_voided(status, requested)
        if not tag or ((report := status.goals.get(tag)) and report.reason is GoalReason.CANCELLED):
            tag = GoalKind.TARGETS.new_tag()
        self._streams[joints] = tag, now
        check_free(status.running_tags(joints), tag)
        present = self._present(status)
        horizon = min(max(now - last, _HORIZONS[0]), _HORIZONS[1])
        trajectory = self.planner.chase(present, targets, horizon)
        link.send(trajectory, tag)
        self._underway.note(tag, trajectory, status.time + present.age)

    def _plan(
        self, goal: Goal, joints: list[int], plan: Callable[[Present], Trajectory]
    ) -> Job[Trajectory]:
        link = self._link
        for _ in range(3):
            status = yield from claim(link, goal, joints)
            began = time.monotonic()
            trajectory = plan(self._present(status))
            if time.monotonic() - began < _QUICK:
                return trajectory
            later = yield from claim(link, goal, joints)
            if np.array_equal(later.position[joints], status.position[joints]):
                return trajectory
            # The move is possible, so stop first, and plan it again at leisure.
            for tag in later.running_tags(joints):
                link.cancel(tag)
            deadline = time.monotonic() + 10 * brake_time(link.robot, later.velocity)
            while link.status.velocity[joints].any() and time.monotonic() < deadline:
                yield
        if goal.kind is GoalKind.HOME:  # which always wins
            return plan(self._present((yield from claim(link, goal, joints))))
        raise GoalError(GoalReason.BUSY, "busy: something else keeps moving these joints")

    def _joints_of(self, targets: Sequence[Target]) -> list[int]:
        limbs = self.planner.solver.limbs(tuple(target.tip for target in targets))
        return sorted(joint for limb, _ in limbs for joint in limb.indices.tolist())

    def _present(self, status: LoopStatus) -> Present:
        joints = zip(self._link.robot.joint_names, status.tags, status.running, strict=True)
        drivers = {name: tag for name, tag, running in joints if running}
        running = self._underway.running(drivers, status.time)
        return Present(status.position, status.velocity, running, self._link.age)

    def _check_tips(self, move: Move) -> None:
        """Joints that are each within their tolerance can still add up to a miss."""
        link, solver = self._link, self.planner.solver
        if link.state is None or not link.status.has_feedback:
            return
        lines = move.route.lines
        poses = solver.poses([line.tip for line in lines], link.state.position)
        for line, pose in zip(lines, poses, strict=True):
            error = line.miss(pose)[0]
            miss = (
                f"{line.tip} ended {error * 1e3:.0f} mm from its target: the floor or another link "
                "may be in the way, or the load too great"
            )
            if not error <= max(_FAILED * solver.chain(line.tip).size, _FAR):
                raise GoalError(GoalReason.NOT_ARRIVED, miss)
            if error > _FAR:
                _log.warning("%s", miss)
