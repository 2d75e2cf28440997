"""The ik node's `targets_marker`: each tip follows a handle that is dragged in RViz."""

import logging
import math
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose
from rclpy.node import Node
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerFeedback as Feedback

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.drags import TipFreedom
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Target, pose_from
from legkin_ros.nodes import markers
from legkin_ros.nodes.conversions import fill_pose, xyz
from legkin_ros.nodes.ik.handles import RING, handle_marker
from legkin_ros.nodes.ik.moving import MovingServer, requested_at
from legkin_ros.nodes.ik.watch import RobotWatch, commanded, occupied, running_tags
from legkin_ros.nodes.interactive_markers import InteractiveMarkerServer
from legkin_ros.nodes.runtime import steady_timer

NAMESPACE = "targets_marker"
_PERIOD = 0.125  # s; RViz takes one update a frame, and may draw only ten frames a second
_RED_TIME = 1.5  # s for which a refused handle stays red after it has sprung back
_LEFT_TIME = 0.5  # s for which a handle stays where it was left, even if its tip stands still
_SAME = 2e-6  # RViz keeps a pose in single precision
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Drag:
    q: Array  # the chain's joints when the handle was grabbed
    grabbed: Array  # the handle's pose then,
    dragged: Array  # and now
    streams: bool  # whether the tip follows at once, or only when the handle is let go
    refused: bool = False


@dataclass(eq=False)
class _Handle:
    freedom: TipFreedom
    colour: markers.Colour
    pose: Array = field(default_factory=lambda: np.eye(4))
    shown: markers.Colour | None = None  # its colour in RViz, if it is there
    drag: _Drag | None = None
    left_until: float = -math.inf  # these two are in real time
    red_until: float = -math.inf


class DragServer:
    """A handle for each tip. `click_tip`'s has the colour of the surface to click on.

    A handle is there only while a drag could work: the robot is enabled, and neither a drawing nor
    a walk has the tip's joints. It rests where its tip is commanded, since a drag that began at
    the measured place would add the servos' sag each time.
    """

    def __init__(
        self, node: Node, solver: Solver, click_tip: str, watch: RobotWatch, mover: MovingServer
    ) -> None:
        self._solver, self._watch, self._mover = solver, watch, mover
        self._handles = {
            chain.tip: _Handle(
                TipFreedom(chain), markers.BLUE if chain.tip == click_tip else markers.ORANGE
            )
            for chain in map(solver.chain, (*solver.robot.tips, click_tip))
            if chain.joint_names
        }
        # Only a move shifts the weight off a foot. A stream would tip the robot over.
        self._standing = {leg.tip for leg in solver.robot.legs if solver.robot.floating}
        self._server = InteractiveMarkerServer(node, NAMESPACE)
        hear: Any = self._hear  # rclpy runs coroutines, though its annotations leave them out
        self._feedback = node.create_subscription(
            Feedback, f"{NAMESPACE}/feedback", hear, 20, callback_group=mover.turns
        )
        steady_timer(node, _PERIOD, self._follow_tips)

    async def _hear(self, feedback: Feedback, info: dict[str, int]) -> None:
        handle = self._handles.get(feedback.marker_name)
        if not (handle and handle.shown):
            return
        try:
            pose = self._pose_of(feedback)
        except LegkinError as error:
            _log.warning("drag ignored: %s", error)
            handle.drag = None
            return
        if feedback.event_type == Feedback.MOUSE_DOWN:
            if state := self._watch.state():
                chain = handle.freedom.chain
                streams = chain.tip not in self._standing
                handle.drag = _Drag(commanded(state)[chain.indices], pose, pose, streams)
        elif handle.drag and feedback.event_type in (Feedback.POSE_UPDATE, Feedback.MOUSE_UP):
            drag, by_ring = handle.drag, feedback.control_name.startswith(RING)
            moved = np.abs(pose - drag.dragged).max() > _SAME
            released = feedback.event_type == Feedback.MOUSE_UP
            handle.pose = drag.dragged = pose if moved else drag.dragged
            if drag.streams:
                due = moved or (released and drag.refused)
            else:
                due = released and drag.dragged is not drag.grabbed
            if due:
                target = handle.freedom.target(drag.q, drag.grabbed, pose, by_ring=by_ring)
                await self._send(drag, target, requested_at(info), last=released)
                if released:
                    handle.red_until = time.monotonic() + _RED_TIME * drag.refused
            handle.left_until = -math.inf if drag.refused else time.monotonic() + _LEFT_TIME
            if released:
                handle.drag = None

    async def _send(self, drag: _Drag, target: Target, requested: float, *, last: bool) -> None:
        try:
            if last and (drag.refused or not drag.streams):
                # A busy computer refuses a streamed target for a stale state. A move waits.
                await self._mover.move([target], requested=requested)
            else:
                self._mover.chase([target], requested)
            drag.refused = False
        except LegkinError as error:
            if last or not drag.refused:
                _log.warning("drag refused: %s", error)
            drag.refused = True

    def _pose_of(self, feedback: Feedback) -> Array:
        turn = feedback.pose.orientation
        pose = pose_from(xyz(feedback.pose.position).tolist(), (turn.x, turn.y, turn.z, turn.w))
        # This also refuses a position that is not finite, which the handle must not take.
        (target,) = self._solver.in_base(feedback.header.frame_id, [Target("", pose)])
        return np.asarray(target.goal)

    def _follow_tips(self) -> None:
        state, now = self._watch.state(), time.monotonic()
        if not self._feedback.get_publisher_count():  # RViz may have ended in the middle of a drag
            for handle in self._handles.values():
                handle.drag = None
        redrawn: list[InteractiveMarker] = []
        moved: list[tuple[str, Pose]] = []
        erased: list[str] = []
        for tip, handle in self._handles.items():
            chain, drag, before = handle.freedom.chain, handle.drag, handle.pose
            if not state or not state.enabled or occupied(state, chain.joint_names):
                handle.shown = handle.drag = None
                erased.append(tip)
                continue
            if handle.left_until > now and running_tags(state, chain.joint_names):
                handle.left_until = now + _LEFT_TIME  # the tip is still on its way
            if not drag and handle.left_until <= now:
                handle.pose = handle.freedom.handle(commanded(state)[chain.indices])
            red = drag.refused if drag else now < handle.red_until
            colour = markers.RED if red else handle.colour
            if colour != handle.shown:
                redrawn.append(handle_marker(handle.freedom, _message(handle.pose), colour))
                handle.shown = colour
            elif not drag and not np.array_equal(handle.pose, before):
                moved.append((tip, _message(handle.pose)))
        self._server.update(redrawn, moved, erased)


def _message(pose: Array) -> Pose:
    message = Pose()
    fill_pose(message, pose)
    return message
