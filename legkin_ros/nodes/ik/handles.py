"""What a tip's draggable handle looks like: a ball, arrows, and rings where the tip can turn."""

import numpy as np
from geometry_msgs.msg import Pose, Quaternion
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerControl as Control

from legkin_ros.model.parts import Sphere
from legkin_ros.model.transforms import Array, shortest_turn, transform
from legkin_ros.motion.drags import TipFreedom, ball_diameter
from legkin_ros.nodes import markers

RING = "ring"  # how the names of the controls that turn the tip begin


def handle_marker(freedom: TipFreedom, pose: Pose, colour: markers.Colour) -> InteractiveMarker:
    """The handle of `freedom`'s tip, at `pose` in the base frame. It is named after the tip."""
    chain, directions = freedom.chain, freedom.directions
    diameter = ball_diameter(chain)
    # With no stamp it follows the base, and RViz reports drags in the base frame.
    marker = InteractiveMarker(name=chain.tip, pose=pose, scale=max(1.5 * diameter, chain.size / 8))
    marker.header.frame_id = chain.robot.root

    if len(directions) == 1:
        ball = _control("ball", Control.MOVE_AXIS, directions[0])
    elif freedom.plane is not None:
        ball = _control("ball", Control.MOVE_PLANE, freedom.plane)
    else:
        ball = _control("ball", Control.MOVE_3D, directions[0])
    places = [np.zeros(3)]
    if freedom.plane is not None and chain.robot.profile.paper:
        places.append(freedom.plane * chain.size / 6)  # from above, the arm covers a plotter's nib
    sphere, colour = Sphere(diameter / 2), markers.translucent(colour, 0.6)
    ball.markers = [markers.solid("", "", transform(place), sphere, colour) for place in places]
    ball.always_visible = True
    # RViz gives a control with no markers its usual shape.
    arrows = [_control(f"arrow_{i}", Control.MOVE_AXIS, way) for i, way in enumerate(directions)]
    rings = [
        _control(f"{RING}_{i}", Control.ROTATE_AXIS, np.eye(3)[i], Control.INHERIT)
        for i in range(freedom.rings)
    ]
    marker.controls = [ball, *arrows, *rings]
    return marker


def _control(name: str, mode: int, axis: Array, frame: int = Control.FIXED) -> Control:
    """A control acts along or about its own x axis, or in the plane that is normal to it."""
    x, y, z, w = Rotation.from_rotvec(shortest_turn(np.eye(3)[0], axis)).as_quat().tolist()
    turn = Quaternion(x=x, y=y, z=z, w=w)
    return Control(name=name, interaction_mode=mode, orientation=turn, orientation_mode=frame)
