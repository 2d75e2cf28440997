"""What RViz would make of the nodes' markers."""

from copy import deepcopy
from dataclasses import replace

from std_msgs.msg import Header
from visualization_msgs.msg import (
    InteractiveMarkerFeedback as Feedback,
    InteractiveMarkerUpdate,
    Marker,
)
from visualization_msgs.srv import GetInteractiveMarkers


def shown(heard, name):
    """The markers of a namespace that these MarkerArrays leave on the screen."""
    last = {m.id: m for array in heard for m in array.markers if m.ns == name}
    return [marker for marker in last.values() if marker.action == Marker.ADD]


def with_paper(robot, **changes):
    """The robot, with these keys of its paper changed."""
    paper = robot.profile.paper.model_copy(update=changes)
    return replace(robot, profile=robot.profile.model_copy(update={"paper": paper}))


class Handles:
    """A client of `targets_marker` that is as strict about the sequence as RViz is."""

    def __init__(self, probe):
        self.probe = probe
        self._updates = probe.listen(InteractiveMarkerUpdate, "targets_marker/update")
        probe.spin(0.3)
        first = probe.call(GetInteractiveMarkers, "targets_marker/get_interactive_markers")
        self._sequence, self._markers = first.sequence_number, {m.name: m for m in first.markers}

    @property
    def markers(self):
        while self._updates:
            update = self._updates.popleft()
            if update.seq_num > self._sequence:
                self._sequence += 1
                assert (update.seq_num, update.type) == (self._sequence, update.UPDATE)
                self._markers |= {marker.name: marker for marker in update.markers}
                for moved in update.poses:
                    self._markers[moved.name].pose = moved.pose
                for name in update.erases:
                    del self._markers[name]
        return self._markers

    def red(self, name):
        colour = self.markers[name].controls[0].markers[0].color
        return colour.r > 0.9 and colour.g < 0.3

    def send(self, name, event, place=None):
        marker = self.markers[name]
        pose = deepcopy(marker.pose)
        if place is not None:
            pose.position.x, pose.position.y, pose.position.z = map(float, place)
        header = Header(frame_id=marker.header.frame_id)
        feedback = Feedback(header=header, marker_name=name, control_name="ball", pose=pose)
        feedback.event_type = event
        self.probe.publish("targets_marker/feedback", feedback)
