"""The ik node's `jog`: a stream of velocities for one tip."""

import numpy as np
from geometry_msgs.msg import TwistStamped
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from legkin_ros.errors import LegkinError
from legkin_ros.nodes.conversions import xyz
from legkin_ros.nodes.ik.moving import MovingServer
from legkin_ros.nodes.inbox import Inbox


class JogServer:
    """Moves the link `tip` through `moving`, at the newest velocity that `node` has heard."""

    def __init__(self, node: Node, tip: str, moving: MovingServer) -> None:
        self._tip, self._moving = tip, moving
        self._inbox = Inbox(node, self._serve)
        self._inbox.listen(TwistStamped, "jog", 1)

    def _serve(self) -> None:
        moving = self._moving
        for letter in self._inbox.take():
            message = deserialize_message(letter.content, TwistStamped)
            frame = message.header.frame_id
            twist = np.array([xyz(message.twist.linear), xyz(message.twist.angular)])
            try:
                if frame and frame not in moving.client.robot.links:
                    twist, frame = twist @ moving.frames.pose(frame)[:3, :3].T, ""
                requested = min(letter.sent, letter.received)
                if obstacle := moving.mover.steer(twist.ravel(), self._tip, frame, requested):
                    moving.complain(f"jog stops short: {obstacle}")
            except LegkinError as error:
                moving.complain(f"jog refused: {error}")
