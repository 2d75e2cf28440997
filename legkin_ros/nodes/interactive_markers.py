"""The server's side of RViz's interactive markers, which needs only `visualization_msgs`."""

from collections.abc import Iterable

from geometry_msgs.msg import Pose
from rclpy.node import Node
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
)
from visualization_msgs.srv import GetInteractiveMarkers


class InteractiveMarkerServer:
    """Offers markers under `namespace`. Its owner subscribes to the namespace's `feedback`."""

    def __init__(self, node: Node, namespace: str) -> None:
        self._id = node.get_fully_qualified_name()
        self._markers: dict[str, InteractiveMarker] = {}
        self._sequence = 0
        self._out = node.create_publisher(InteractiveMarkerUpdate, f"{namespace}/update", 100)
        node.create_service(
            GetInteractiveMarkers, f"{namespace}/get_interactive_markers", self._answer
        )

    def update(
        self,
        markers: Iterable[InteractiveMarker] = (),
        poses: Iterable[tuple[str, Pose]] = (),
        erases: Iterable[str] = (),
    ) -> None:
        """Add or replace `markers`, move those named in `poses`, and remove those in `erases`."""
        update = InteractiveMarkerUpdate(server_id=self._id, type=InteractiveMarkerUpdate.UPDATE)
        for marker in markers:
            self._markers[marker.name] = marker
            update.markers.append(marker)
        for name, pose in poses:
            marker = self._markers[name]
            marker.pose = pose
            update.poses.append(InteractiveMarkerPose(header=marker.header, name=name, pose=pose))
        update.erases = [name for name in erases if self._markers.pop(name, None)]
        if update.markers or update.poses or update.erases:
            # RViz starts afresh unless this rises by exactly one.
            update.seq_num = self._sequence = self._sequence + 1
            self._out.publish(update)

    def _answer(
        self, _: GetInteractiveMarkers.Request, response: GetInteractiveMarkers.Response
    ) -> GetInteractiveMarkers.Response:
        response.sequence_number, response.markers = self._sequence, list(self._markers.values())
        return response
