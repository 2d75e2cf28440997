"""The present command of every joint, as trajectories start, replace each other and end."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from legkin_ros.control import spline
from legkin_ros.control.admission import Admitted, admit, approach
from legkin_ros.control.spline import EFFORT, POSITION, VELOCITY
from legkin_ros.errors import JobError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import MAX_DURATION, Trajectory

FADE_TIME = 0.1  # s in which contact effort dies away once a trajectory has ended
MAX_WAITING = 1000  # trajectories stamped for later


class _Track:
    """A running trajectory: its approach, its segments, then a hold while the effort fades."""

    def __init__(self, robot: Robot, admitted: Admitted, present: Array, start: float) -> None:
        first, lead = approach(robot, admitted, present)
        fade = np.zeros_like(first)
        fade[[0, 6, 7]] = admitted.last[POSITION], admitted.last[EFFORT], -admitted.last[EFFORT]
        knot_times = (admitted.times + (lead - admitted.times[0])).tolist()
        self.start = start
        self.end = start + knot_times[-1] + FADE_TIME
        self.joints = admitted.joints
        self.whole = self.joints.tolist() == list(range(len(robot.actuated)))
        self._lower, self._upper = robot.lower[self.joints], robot.upper[self.joints]
        self.final = np.clip(admitted.last[POSITION], self._lower, self._upper)
        self._times = [0.0, *knot_times, knot_times[-1] + FADE_TIME]
        self._segments = np.concatenate([first[None], admitted.segments, fade[None]])
        self._index = -1  # of the segment last sampled

    def give_up(self, taken: Array) -> None:
        """Carry on without the joints that the mask `taken` marks."""
        keep = taken[self.joints] == 0
        if not keep.all():
            self.joints, self.final = self.joints[keep], self.final[keep]
            self._lower, self._upper = self._lower[keep], self._upper[keep]
            self._segments, self.whole, self._index = self._segments[:, :, keep], False, -1

    def sample(self, time: float) -> Array:
        times = self._times
        t = min(max(time - self.start, 0.0), times[-1])
        i = min(bisect_right(times, t), len(times) - 1) - 1
        duration = times[i + 1] - times[i]
        if i != self._index:
            self._index, self._expanded = i, spline.expand(self._segments[i], duration)
            self._safe = spline.stays_within(self._segments[i], self._lower, self._upper)
        knot = spline.evaluate(self._expanded, (t - times[i]) / duration)
        if not self._safe:
            within = np.minimum(np.maximum(knot[POSITION], self._lower), self._upper)
            knot[VELOCITY:EFFORT, within != knot[POSITION]] = 0.0
            knot[POSITION] = within
        return knot


@dataclass(frozen=True, eq=False)
class _Waiting:
    admitted: Admitted
    start: float


class Follower:
    """Follows trajectories as ros2_controllers' joint_trajectory_controller does.

    It keeps no clock: every call says what time it is.
    """

    def __init__(self, robot: Robot, position: Array) -> None:
        self._robot = robot
        self.hold(position)

    def hold(self, position: Array) -> None:
        """Drop every trajectory and stay at `position`, or the nearest within the limits."""
        self._held = np.zeros((4, len(position)))
        self._held[POSITION] = np.clip(position, self._robot.lower, self._robot.upper)
        self._tracks: list[_Track] = []
        self._waiting: list[_Waiting] = []
        self.tags = [""] * len(position)  # of the last trajectory that each joint took

    @property
    def idle(self) -> bool:
        return not (self._tracks or self._waiting)

    @property
    def running(self) -> list[bool]:
        """For each joint, whether a trajectory has it now or is waiting to."""
        running = np.zeros(len(self.tags), dtype=bool)
        for track in self._tracks:
            running[track.joints] = True
        for waiting in self._waiting:
            running[waiting.admitted.joints] = True
        return list(map(bool, running))

    def running_tags(self, joint_names: Collection[str]) -> set[str]:
        """The tags of the trajectories that have any of these joints."""
        joints = zip(self._robot.joint_names, self.tags, self.running, strict=True)
        return {tag for name, tag, running in joints if running and name in joint_names}

    def submit(self, trajectory: Trajectory, now: float, tag: str, start: float | None) -> None:
        """Take a trajectory that starts at `start`, or now.

        It cancels what was waiting to start on its joints no earlier than itself.

        Raises:
            JobError: if it is refused, which changes nothing.
        """
        start = now if start is None else start
        if not start - now <= MAX_DURATION:
            raise JobError(f"its stamp is {start - now:.0f} s ahead; is it on this robot's clock?")
        admitted = admit(self._robot, trajectory, now - start)
        joints = set(admitted.joints.tolist())
        waiting = [
            w for w in self._waiting if w.start < start or joints.isdisjoint(w.admitted.joints)
        ]
        if len(waiting) >= MAX_WAITING:
            raise JobError(f"{MAX_WAITING} trajectories are already waiting for their stamps")
        self._waiting = sorted([*waiting, _Waiting(admitted, max(start, now))], key=_start_of)
        for joint in joints:
            self.tags[joint] = tag
        self.advance(now)

    def advance(self, time: float) -> None:
        """Start the trajectories that are due, and let go of those that are over."""
        while self._waiting and self._waiting[0].start <= time:
            self._begin(self._waiting.pop(0))
        for track in self._tracks[:]:
            if track.end <= time:
                self._held[POSITION, track.joints] = track.final
                self._tracks.remove(track)

    def sample(self, time: float) -> Array:
        """Rows of position, velocity, acceleration and contact effort."""
        tracks = self._tracks
        if tracks and tracks[0].whole:
            return tracks[0].sample(time)
        knot = self._held.copy()
        for track in tracks:
            knot[:, track.joints] = track.sample(time)
        return knot

    def _begin(self, waiting: _Waiting) -> None:
        joints = waiting.admitted.joints
        present = self.sample(waiting.start)[:, joints]
        taken = np.zeros(len(self.tags))
        taken[joints] = 1
        for track in self._tracks:
            track.give_up(taken)
        self._tracks = [track for track in self._tracks if len(track.joints)]
        self._tracks.append(_Track(self._robot, waiting.admitted, present, waiting.start))


def _start_of(waiting: _Waiting) -> float:
    return waiting.start
