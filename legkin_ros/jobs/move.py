"""Moves: along lines, by any way, at a velocity, home, and along a recording."""

import logging
import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.control.admission import EASED, admit, smooth_velocities
from legkin_ros.control.caution import joint_units
from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, check_free
from legkin_ros.control.link import Job, LoopLink
from legkin_ros.control.status import LoopStatus
from legkin_ros.jobs.goal import Goal, arrival, check_not_voided, claim, hand_over, usable_status
from legkin_ros.jobs.hands import Hands
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.legs import Legs, can_walk
from legkin_ros.motion.planner import Move, Planner
from legkin_ros.motion.request import MoveRequest
from legkin_ros.motion.rest import brake_time
from legkin_ros.motion.route import Present
from legkin_ros.motion.targets import RefusedError, Target
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.motion.underway import Underway
from legkin_ros.motion.weight_shift import shift_time, weight_shift

_QUICK = 0.03  # s of planning, after which moving joints are no longer where the plan begins
_UNMOVED = 5e-4  # rad or m; the command of a joint that was made soft has its readings' noise
_HORIZONS = (0.02, 0.1)  # s in which a streamed target is reached: the stream's period, in these
_FAR = 0.005  # m; a miss that calls for an explanation
_FAILED = 0.05  # of the limb's length; a miss that no servo's play accounts for
_log = logging.getLogger(__name__)


class Mover:
    """Plans with `planner` from the present command of the loop behind `link`, and runs the plan.

    Each method that takes a `goal` is a job that ends when the robot has arrived. It raises a
    `RefusedError` if the move cannot be made, and a `GoalError` if it was not run to its end.
    `measured` gives the latest reading of all the joints, for a link that gets none itself.

    Attributes:
        hands: what the grippers hold. Update it between moves too, if anything else may move them.
    """

    def __init__(
        self,
        link: LoopLink,
        planner: Planner,
        measured: Callable[[], Array | None] | None = None,
    ) -> None:
        self.planner, self._link = planner, link
        self._measured = measured or (lambda: link.state.position if link.state else None)
        self.hands = Hands(planner.robot, planner.collides, self._measured)
        self._legs = Legs(planner.robot) if can_walk(planner.robot) else None
        self._underway = Underway()
        self._streams: dict[tuple[int, ...], tuple[str, float]] = {}  # tag, and last real time

    def take_limits(self, robot: Robot) -> None:
        """Plan for `robot`, which is the same but for its limits. What is held stays held."""
        self.planner = Planner(robot, self.planner.collides)
        self._legs = Legs(robot) if self._legs else None

    def move(self, goal: Goal, request: MoveRequest) -> Job[Move]:
        """Make the move that `request` asks for.

        The plan is in `goal.result` as soon as the loop has taken it. Before that, a standing robot
        shifts its weight off any foot that is to move.
        """

        def plan(present: Present) -> Trajectory:
            goal.result = request.plan(self.planner, present)
            return goal.result.trajectory

        if self._legs and request.targets:
            yield from self._shift_weight(goal, request, self._legs)
        yield from self.run(goal, request.moved_joints(self.planner), plan)
        self._check_tips(goal.result)
        return goal.result

    def jog(self, goal: Goal, velocity: ArrayLike, tip: str = "", frame: str = "") -> Job[str]:
        """As `Planner.jog`. `goal.result` says what it stops short of, once it has begun."""

        def plan(present: Present) -> Trajectory:
            trajectory, goal.result = self.planner.jog(present, velocity, tip, frame)
            return trajectory

        yield from self.run(goal, self.planner.joints_of([tip]), plan)
        return goal.result

    def home(self, goal: Goal) -> Job[None]:
        """Slowly to the home pose, round obstacles. Jaws that hold something keep hold of it.

        With no way round, it warns of links that will hit each other, and is refused if it would
        hit the scene.
        """
        yield from claim(self._link, goal, ())
        kept = self.hands.update(self._link.status)

        def plan(present: Present) -> Trajectory:
            trajectory, collision = self.planner.home(present, kept, self._measured())
            if collision:
                _log.warning("%s; going home all the same", collision)
            return trajectory

        joints = [j for j in range(len(self.planner.robot.actuated)) if j not in kept]
        yield from self.run(goal, joints, plan)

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
            first = dict(zip(names, q[0].tolist(), strict=True))
            lead = self.planner.move_joints(present, first).trajectory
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
        joints = self.planner.joints_of([target.tip for target in targets])
        self._stream(joints, requested, lambda now, span: self.planner.chase(now, targets, span))

    def steer(self, twist: Array, tip: str, frame: str, requested: float = math.inf) -> str:
        """Take one of a stream of velocities, as for `Planner.jog`. The rest is as for `chase`.

        A `twist` of zero ends a jog, but leaves any other motion alone.

        Returns:
            What the tip stops short of, or "".
        """
        joints, obstacle = self.planner.joints_of([tip]), ""
        tag, _ = self._streams.get(tuple(joints), ("", 0.0))

        def plan(present: Present, _: float) -> Trajectory:
            nonlocal obstacle
            trajectory, obstacle = self.planner.jog(present, twist, tip, frame)
            return trajectory

        if twist.any() or (tag and tag in self._link.status.running_tags(joints)):
            self._stream(joints, requested, plan)
        return obstacle

    def _stream(
        self, joints: list[int], requested: float, plan: Callable[[Present, float], Trajectory]
    ) -> None:
        """`plan` is given the present command, and the seconds until the next is expected."""
        link, now = self._link, time.monotonic()
        tag, last = self._streams.get(tuple(joints)) or ("", -math.inf)
        status = usable_status(link)
        check_not_voided(status, requested)
        if not tag or ((report := status.goals.get(tag)) and report.reason is GoalReason.CANCELLED):
            tag = GoalKind.TARGETS.new_tag()
        self._streams[tuple(joints)] = tag, now
        check_free(status.running_tags(joints), tag)
        present = self._present(status, joints)
        if tag in status.running_tags(joints):
            # The follower hurries back to a piece that came late. Taken for the stream's own
            # velocity, that would send the tip the wrong way.
            planned = self._underway.velocities(tag, status.time)
            speeds = zip(link.robot.joint_names, present.velocity, strict=True)
            present = replace(present, velocity=np.array([planned.get(*pair) for pair in speeds]))
        trajectory = plan(present, min(max(now - last, _HORIZONS[0]), _HORIZONS[1]))
        link.send(trajectory, tag)
        self._underway.note(tag, trajectory, status.time + present.age)

    def _shift_weight(self, goal: Goal, request: MoveRequest, legs: Legs) -> Job[None]:
        """A goal of its own, so that `goal` begins with the motion that was asked for."""
        joints = request.moved_joints(self.planner)
        status = yield from claim(self._link, goal, joints)
        ends = {target.tip: target.position for target in request.targets}
        if not all(np.isfinite(end).all() for end in ends.values()):
            return  # the planner says what is wrong with it
        try:
            targets = weight_shift(legs, status.position, ends)
        except RefusedError:
            request.plan(self.planner, self._present(status, joints))  # its refusal comes first
            raise
        if targets:
            request.plan(self.planner, self._present(status, joints))  # a refusal moves nothing
            shift = Goal(goal.kind, requested=goal.requested)
            everything = MoveRequest(targets, duration=shift_time(legs))

            def plan(present: Present) -> Trajectory:
                return everything.plan(self.planner, present).trajectory

            for _ in self.run(shift, everything.moved_joints(self.planner), plan):
                shift.cancel_requested = goal.cancel_requested
                yield

    def _plan(
        self, goal: Goal, joints: list[int], plan: Callable[[Present], Trajectory]
    ) -> Job[Trajectory]:
        link = self._link
        for _ in range(3):
            status = yield from claim(link, goal, joints)
            began = time.monotonic()
            trajectory = plan(self._present(status, joints))
            if time.monotonic() - began < _QUICK:
                return trajectory
            later = yield from claim(link, goal, joints)
            if np.allclose(later.position[joints], status.position[joints], 0, _UNMOVED):
                return trajectory
            # The move is possible, so stop first, and plan it again at leisure.
            for tag in later.running_tags(joints):
                link.cancel(tag)
            deadline = time.monotonic() + 10 * brake_time(link.robot, later.velocity)
            while link.status.velocity[joints].any() and time.monotonic() < deadline:
                yield
        if goal.kind is GoalKind.HOME:  # which always wins
            return plan(self._present((yield from claim(link, goal, joints)), joints))
        raise GoalError(GoalReason.BUSY, "busy: something else keeps moving these joints")

    def _present(self, status: LoopStatus, joints: Collection[int]) -> Present:
        """For a move of these `joints`. Other jaws are where what they hold has stopped them."""
        position = status.position.copy()
        for j, measured in self.hands.update(status).items():
            if j not in joints:
                position[j] = measured
        each = zip(self._link.robot.joint_names, status.tags, status.running, strict=True)
        drivers = {name: tag for name, tag, running in each if running}
        running = self._underway.running(drivers, status.time)
        return Present(position, status.velocity, running, self._link.age)

    def _check_tips(self, move: Move) -> None:
        """Joints that are each within their tolerance can still add up to a miss."""
        solver, lines, measured = self.planner.solver, move.aims, self._measured()
        if measured is None or not self._link.status.has_feedback:
            return
        poses = solver.poses([line.tip for line in lines], measured)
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
