"""The ik node's `clicked_point`: a click in RViz moves a tip there."""

import logging
from typing import Any

from geometry_msgs.msg import PointStamped
from rclpy.node import Node

from legkin_ros.errors import LegkinError
from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.targets import Target
from legkin_ros.nodes.conversions import xyz
from legkin_ros.nodes.ik.moving import MovingServer, requested_at

_log = logging.getLogger(__name__)


class ClickServer:
    """Has `mover` take the link `tip` to each click that `node` hears, put onto `surface`."""

    def __init__(self, node: Node, tip: str, surface: ClickSurface, mover: MovingServer) -> None:
        self._tip, self._surface, self._mover = tip, surface, mover
        click: Any = self._click  # rclpy runs coroutines, though its annotations leave them out
        node.create_subscription(
            PointStamped, "/clicked_point", click, 1, callback_group=mover.turns
        )

    async def _click(self, message: PointStamped, info: dict[str, int]) -> None:
        try:
            (click,) = self._mover.frames.in_base(
                message.header.frame_id, [Target(self._tip, xyz(message.point))]
            )
            target = Target(self._tip, self._surface.project(click.position))
            await self._mover.move([target], requested=requested_at(info))
        except LegkinError as error:
            _log.warning("click refused: %s", error)
