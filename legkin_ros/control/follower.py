"""The present command of every joint, as trajectories start, replace each other and end."""

import math
from bisect import insort
from collections.abc import Collection
from itertools import count
from operator import attrgetter
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from legkin_ros.control.admission import Admitted, admit, check_approach
from legkin_ros.control.goals import GoalKind
from legkin_ros.control.spline import EFFORT, POSITION
from legkin_ros.control.track import Track
from legkin_ros.errors import JobError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import MAX_DURATION, Trajectory

MAX_WAITING = 1000  # trajectories stamped for later


class FollowerListener(Protocol):
    """Hears what becomes of goals, which it knows by their tags."""

    def began(self, tag: str, joints: NDArray[np.intp]) -> None:
        """A trajectory is about to take these joints."""

    def replaced(self, tag: str, by: str, carries_on: bool) -> None:
        """A goal has lost joints to another. With `carries_on` it has others left."""

    def ran_out(self, tag: str) -> None:
        """The last trajectory of a goal is over."""


class Follower:
    """Follows trajectories as ros2_controllers' joint_trajectory_controller does.

    It keeps no clock: every call says what time it is, in seconds.

    Args:
        robot: whose limits apply.
        position: of every joint, to hold at first.
        listener: is told what becomes of each goal.
        cautious: approach a point that was given no time gently, as suits real servos.
    """

    def __init__(
        self,
        robot: Robot,
        position: Array,
        listener: FollowerListener | None = None,
        cautious: bool = False,
    ) -> None:
        self.robot, self._listener, self._cautious = robot, listener, cautious
        self._serials = count()
        self.hold(position)

    def hold(self, position: Array, effort: Array | float = 0.0) -> None:
        """Drop every trajectory and stay at `position`, or the nearest within the limits.

        The joints go on pressing with the contact `effort`, in N·m or N.
        """
        self._held = np.zeros((4, len(position)))
        self._held[EFFORT] = effort
        self._held[POSITION] = np.minimum(np.maximum(position, self.robot.lower), self.robot.upper)
        self._tracks: list[Track] = []
        self._waiting: list[Track] = []  # by their starts
        self._ages: dict[str, int] = {}  # the order in which the goals under way came
        self.tags = [""] * len(position)  # of the goal that has each joint, or had it last
        self.running = [False] * len(position)  # whether a trajectory has it, or is waiting to
        self.idle, self.moving = True, False  # while one only waits, it is neither
        self._next_change = math.inf

    def running_tags(self, joint_names: Collection[str]) -> set[str]:
        """The tags of the trajectories that have any of these joints."""
        joints = zip(self.robot.joint_names, self.tags, self.running, strict=True)
        return {tag for name, tag, running in joints if running and name in joint_names}

    def submit(self, trajectory: Trajectory, now: float, tag: str, start: float | None) -> None:
        """Check a trajectory, and `take` it."""
        admitted = admit(self.robot, trajectory, planned=GoalKind.of(tag).planned)
        self.take(admitted, now, tag, start)
        self.advance(now)

    def take(self, admitted: Admitted, now: float, tag: str, start: float | None) -> None:
        """Queue a trajectory of the goal `tag` that starts at `start`, or now.

        On its joints it cancels those of the same goal that were to start no earlier. It replaces
        other goals only once `advance` has started it.

        Raises:
            JobError: if it is refused, which changes nothing.
        """
        start = now if start is None else start
        if not start - now <= MAX_DURATION:
            raise JobError(f"its stamp is {start - now:.0f} s ahead; is it on this robot's clock?")
        admitted, start = admitted.skipping(now - start), max(start, now)
        present = self._foresee(start)[:, admitted.joints]
        track = Track(self.robot, admitted, tag, present, start, self._cautious)
        if not admitted.planned:
            check_approach(self.robot, track.joints, track.approach)
        later = [w for w in self._waiting if w.tag == tag and w.start >= start]
        if len(self._waiting) - len(later) >= MAX_WAITING:
            raise JobError(f"{MAX_WAITING} trajectories are already waiting for their stamps")
        if later:
            self._take_joints(later, track)
        insort(self._waiting, track, key=attrgetter("start"))
        if tag not in self._ages:
            self._ages[tag] = next(self._serials)
        self._review()

    def advance(self, time: float) -> None:
        """Start the trajectories that are due, and let go of those that are over."""
        if time < self._next_change:
            return
        while self._waiting and self._waiting[0].start <= time:
            self._finish(self._waiting[0].start)
            self._begin(self._waiting.pop(0))
        self._finish(time)
        self._review()

    def sample(self, time: float) -> Array:
        """Rows of position, velocity, acceleration and contact effort."""
        tracks = self._tracks
        if tracks and tracks[0].whole:
            return tracks[0].sample(time)
        knot = self._held.copy()
        for track in tracks:
            knot[:, track.joints] = track.sample(time)
        return knot

    def pause(self, seconds: float, now: float) -> set[str]:
        """Put off by `seconds` every goal that is moving, or due by `now`. Returns their tags."""
        tracks = self._tracks + self._waiting
        tags = {track.tag for track in tracks if track.start <= now}
        for track in tracks:
            if track.tag in tags:
                track.start += seconds
        self._waiting.sort(key=attrgetter("start"))
        self._review()
        return tags

    def brake(self, tag: str, now: float) -> None:
        """Bring a goal's joints to rest along its path, and drop what it had waiting."""
        self._waiting = [track for track in self._waiting if track.tag != tag]
        for track in self._tracks:
            if track.tag == tag:
                track.brake(now)
        self._close(tag)
        self._review()

    def _foresee(self, time: float) -> Array:
        """The knot at `time`, if nothing new comes before."""
        knot, known = self.sample(time), set[int]()
        for track in reversed(self._waiting):
            if track.start < time and not known.issuperset(joints := track.joints.tolist()):
                new = [joint not in known for joint in joints]
                knot[:, track.joints[new]] = track.sample(time)[:, new]
                known.update(joints)
        return knot

    def _begin(self, track: Track) -> None:
        present = self.sample(track.start)[:, track.joints]
        tag, joints = track.tag, track.joints
        if len(joints) < len(track.admitted.joints):
            admitted = track.admitted.only(np.isin(track.admitted.joints, joints))
            track = Track(self.robot, admitted, tag, present, track.start, self._cautious)
        elif not np.array_equal(present, track.present):
            track = Track(self.robot, track.admitted, tag, present, track.start, self._cautious)
        if self._listener:
            self._listener.began(tag, joints)
        older = [w for w in self._waiting if self._ages[w.tag] < self._ages[tag]]
        losers = self._take_joints(self._tracks + older, track)
        self._tracks.append(track)
        for joint in joints.tolist():
            self.tags[joint] = tag
        for loser in losers - {tag}:
            if GoalKind.of(loser).owns_joints:  # its next pieces mean nothing on fewer joints
                self._waiting = [w for w in self._waiting if w.tag != loser]
            if self._listener:
                self._listener.replaced(loser, tag, self._has(loser))
            self._close(loser)

    def _take_joints(self, tracks: list[Track], taker: Track) -> set[str]:
        """Take the taker's joints from these tracks. Returns the tags of those that had any."""
        taken, losers = np.zeros(len(self.tags), dtype=bool), set()
        taken[taker.joints] = True
        for track in tracks:
            if (lost := taken[track.joints]).all():
                (self._tracks if track in self._tracks else self._waiting).remove(track)
            elif lost.any():
                track.give_up(taken)
            else:
                continue
            losers.add(track.tag)
        return losers

    def _finish(self, time: float) -> None:
        for track in [track for track in self._tracks if track.end <= time]:
            self._held[POSITION, track.joints] = track.final
            self._held[EFFORT, track.joints] = track.final_effort
            self._tracks.remove(track)
            self._close(track.tag)

    def _has(self, tag: str) -> bool:
        return any(track.tag == tag for track in self._tracks + self._waiting)

    def _close(self, tag: str) -> None:
        if not self._has(tag) and self._ages.pop(tag, None) is not None and self._listener:
            self._listener.ran_out(tag)

    def _review(self) -> None:
        self.running = [False] * len(self.tags)
        for track in self._tracks + self._waiting:
            for joint in track.joints.tolist():
                if not self.running[joint]:
                    self.running[joint], self.tags[joint] = True, track.tag
            if all(self.running):
                break
        changes = [track.end for track in self._tracks] + [w.start for w in self._waiting[:1]]
        self.idle, self.moving = not changes, bool(self._tracks)
        self._next_change = min(changes, default=math.inf)
