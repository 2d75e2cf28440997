"""The ik node's `clicked_point`: a click in RViz moves a tip there."""

import logging
from typing import Any

from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile
from tf2_msgs.msg import TFMessage

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array, inverse
from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Target, pose_from
from legkin_ros.nodes.conversions import ODOM, xyz
from legkin_ros.nodes.direct import Mailbox
from legkin_ros.nodes.ik.moving import MovingServer

_KEPT = 100  # messages of /tf
_log = logging.getLogger(__name__)


class ClickServer:
    def __init__(
        self, node: Node, solver: Solver, tip: str, surface: ClickSurface, mover: MovingServer
    ) -> None:
        self._solver, self._tip, self._surface, self._mover = solver, tip, surface, mover
        floats = solver.robot.floating
        self._tf = Mailbox(node, TFMessage, "/tf", QoSProfile(depth=_KEPT)) if floats else None
        self._base_pose: Array | None = None
        click: Any = self._click  # rclpy runs coroutines, though its annotations leave them out
        node.create_subscription(
            PointStamped, "/clicked_point", click, 1, callback_group=mover.turns
        )

    async def _click(self, message: PointStamped) -> None:
        try:
            click = self._in_base(message.header.frame_id, Target(self._tip, xyz(message.point)))
            await self._mover.move([Target(self._tip, self._surface.project(click.position))])
        except LegkinError as error:
            _log.warning("click refused: %s", error)

    def _in_base(self, frame_id: str, click: Target) -> Target:
        if frame_id == ODOM and self._tf:
            return self._solver.in_base("", [click])[0].seen_from(inverse(self._locate(self._tf)))
        return self._solver.in_base(frame_id, [click])[0]

    def _locate(self, tf: Mailbox) -> Array:
        """The base's latest pose in odom."""
        root = self._solver.robot.root
        for count, batch in enumerate(tf.newest_first(), 1):
            for message in batch.transforms:
                if (message.header.frame_id, message.child_frame_id) == (ODOM, root):
                    shift, turn = message.transform.translation, message.transform.rotation
                    self._base_pose = pose_from(
                        xyz(shift).tolist(), (turn.x, turn.y, turn.z, turn.w)
                    )
                    return self._base_pose
            if count == _KEPT:  # a newer one may have been pushed out
                self._base_pose = None
        if self._base_pose is None:
            raise LegkinError(f"/tf has not lately said where {root} is in {ODOM}")
        return self._base_pose
