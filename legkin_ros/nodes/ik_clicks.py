"""The ik node's `clicked_point`: a click in RViz moves a tip there."""

import logging

from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import inverse
from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Target, pose_from
from legkin_ros.nodes.conversions import ODOM, xyz
from legkin_ros.nodes.ik_moving import MovingServer

_log = logging.getLogger(__name__)


class ClickServer:
    def __init__(
        self, node: Node, solver: Solver, tip: str, surface: ClickSurface, mover: MovingServer
    ) -> None:
        self._solver, self._tip, self._surface, self._mover = solver, tip, surface, mover
        self._frames = [f"{name}\0".encode() for name in (ODOM, solver.robot.root)]
        self._transforms: bytes | None = None
        node.create_subscription(
            PointStamped, "/clicked_point", self._click, 1, callback_group=mover.turns
        )
        if solver.robot.floating:
            node.create_subscription(TFMessage, "/tf", self._keep, 100, raw=True)

    async def _click(self, message: PointStamped) -> None:
        try:
            click = self._in_base(message.header.frame_id, Target(self._tip, xyz(message.point)))
            await self._mover.move([Target(self._tip, self._surface.project(click.goal))])
        except LegkinError as error:
            _log.warning("click refused: %s", error)

    def _keep(self, data: bytes) -> None:
        # Decoding every link's transform, hundreds of times a second, would take half a core.
        if all(name in data for name in self._frames):
            self._transforms = data

    def _in_base(self, frame_id: str, click: Target) -> Target:
        robot = self._solver.robot
        if frame_id != ODOM or not robot.floating:
            return self._solver.in_base(frame_id, [click])[0]
        self._solver.in_base("", [click])
        kept = deserialize_message(self._transforms, TFMessage) if self._transforms else TFMessage()
        for message in kept.transforms:
            if (message.header.frame_id, message.child_frame_id) == (ODOM, robot.root):
                shift, turn = message.transform.translation, message.transform.rotation
                pose = pose_from(xyz(shift).tolist(), (turn.x, turn.y, turn.z, turn.w))
                return click.seen_from(inverse(pose))
        raise LegkinError(f"/tf has not yet said where {robot.root} is in {ODOM}")
