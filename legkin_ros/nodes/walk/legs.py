"""The walk node's hold on the legs: when it may take them, and when it has lost them."""

from rclpy.node import Node

from legkin_ros.control.ownership import describe
from legkin_ros.motion.legs import Legs
from legkin_ros.nodes.controller.client import ControllerClient, Job
from legkin_ros.walking.walker import Walker

_UNANSWERED = 30  # trajectories, of which the follower must have taken one


class LegsLink:
    """Streams a Walker's trajectories to the follower, as one job for each spell of activity."""

    def __init__(self, node: Node, legs: Legs) -> None:
        self.client = ControllerClient(node, legs.robot)
        self._joints = frozenset(legs.joint_names)
        self._job: Job | None = None
        self._sent = 0
        self._taken = False

    def obstacle(self) -> str:
        """Why the legs are not to be had now; empty if they are."""
        if reason := self.client.not_ready():
            return reason
        ours = self._job.tag if self._job else None
        others = (tag for tag, runs in self.client.holders(self._joints) if runs and tag != ours)
        return next((f"busy: {describe(tag)} has the joints" for tag in others), "")

    def step(self, walker: Walker, now: float) -> None:
        if self._job and not (walker.active or self._job.running):
            self._job = None
        if reason := self._loss() or self.client.not_ready():
            self._job = None
            walker.abort(now, reason)
        elif trajectory := walker.step(now, self.obstacle() or self.client.present()[0]):
            if self._job is None:
                self._job, self._sent, self._taken = self.client.job("walk", self._joints), 0, False
            self._job.send(trajectory, now)
            self._sent += 1

    def _loss(self) -> str:
        job = self._job
        if job is None:
            return ""
        if job.dropped:
            return f"the walk was {job.dropped}"
        if job.running:
            # One that came too late does no harm while another is being followed.
            self._taken = True
            return ""
        if job.refusal:
            return f"a trajectory was refused: {job.refusal}"
        if not job.ended and (self._taken or self._sent > _UNANSWERED):
            return "the follower does not have the walk's trajectories; was it restarted?"
        return ""
