"""Where any TF frame is, seen from the robot's base."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import Transform
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage

from legkin_ros.control.link import Job
from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array, inverse
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Target, pose_from
from legkin_ros.nodes.conversions import xyz
from legkin_ros.nodes.direct import NotForExecutors, backlog

STALE_AFTER = 2.0  # s of real time, after which a transform on /tf no longer counts
_PATIENCE = 1.5  # s that a request waits for its frame
_KEPT = 100  # messages


class TfEdge(NamedTuple):
    """A frame's latest place in its parent."""

    parent: str
    transform: Transform
    heard: float  # by `time.time`; infinite for a static one

    @property
    def pose(self) -> Array:
        """The same, 4×4."""
        shift, turn = xyz(self.transform.translation), self.transform.rotation
        return pose_from(shift.tolist(), (turn.x, turn.y, turn.z, turn.w))


class UnknownFrameError(LegkinError):
    """Nothing that has been heard joins a frame to the robot."""


class Frames:
    """The robot's own links come from its model, and any other frame from its latest transform.

    Decoding `/tf` is costly, so its messages wait in DDS until such a frame is asked for.

    Args:
        node: which subscribes.
        solver: of the robot.
        joints: gives where all the robot's joints are, for a frame that moves with them.
    """

    def __init__(self, node: Node, solver: Solver, joints: Callable[[], Array]) -> None:
        self._solver, self._joints = solver, joints
        self._edges: dict[str, TfEdge] = {}
        subscribe = partial(node.create_subscription, callback_group=NotForExecutors(), raw=True)
        latched = QoSProfile(depth=_KEPT, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._subscriptions = [
            (subscribe(TFMessage, "/tf_static", lambda _: None, latched), True),
            (subscribe(TFMessage, "/tf", lambda _: None, _KEPT), False),
        ]

    def pose(self, frame_id: str) -> Array:
        """The 4×4 pose of `frame_id` in the base frame. Raises LegkinError if it is not known."""
        robot, frame = self._solver.robot, frame_id.removeprefix("/") or self._solver.robot.root
        if frame not in robot.links:
            self._listen()
        above = self._ancestors(frame)
        if link := next((name for name in above if name in robot.links), None):
            moves = any(joint.moves for joint in robot.path(link))
            (pose,) = self._solver.poses([link], self._joints() if moves else robot.home_q)
            return pose @ above[link]
        for name, base in self._ancestors(robot.root).items():
            if name in above:
                return inverse(base) @ above[name]
        top = list(above)[-1]
        why = f"it knows it only in {top!r:.80}" if top != frame else "it is no link of the robot"
        if top in self._edges and (age := time.time() - self._edges[top].heard) > STALE_AFTER:
            why = f"it last placed {top!r:.80} {age:.0f} s ago"
        raise UnknownFrameError(
            f"/tf has not lately said where {robot.root} is in {frame:.80}: {why}"
        )

    def in_base(self, frame_id: str, targets: Sequence[Target]) -> Sequence[Target]:
        """`targets`, which are given in the frame `frame_id`, in the base frame."""
        targets = self._solver.in_base("", targets)
        if not frame_id:
            return targets
        pose = self.pose(frame_id)
        return self._solver.in_base("", [target.seen_from(pose) for target in targets])

    def awaited(self, frame_id: str) -> Job[None]:
        """Wait a little for `frame_id` to become known."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            try:
                self.pose(frame_id)
            except UnknownFrameError:
                yield
            else:
                return

    def _ancestors(self, frame: str) -> dict[str, Array]:
        """The pose of `frame` in itself, in its parent, and so on up to a link or the top."""
        poses, start, robot = {frame: np.eye(4)}, frame, self._solver.robot
        while frame not in robot.links or frame == start == robot.root:
            edge = self._edges.get(frame)
            if not edge or edge.parent in poses or time.time() - edge.heard > STALE_AFTER:
                break
            poses[edge.parent] = edge.pose @ poses[frame]
            frame = edge.parent
        return poses

    def _listen(self) -> None:
        for subscription, static in self._subscriptions:
            letters = list(backlog(subscription))
            if len(letters) == _KEPT and not static:  # newer ones may have been pushed out
                self._edges = {k: edge for k, edge in self._edges.items() if edge.heard == math.inf}
            for data, _, received in letters:
                for each in deserialize_message(data, TFMessage).transforms:
                    self._edges[each.child_frame_id.removeprefix("/")] = TfEdge(
                        each.header.frame_id.removeprefix("/"),
                        each.transform,
                        math.inf if static else received,
                    )
