"""A scene as markers: its fixed objects from the ik node, its loose ones from the physics."""

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker

from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene, SceneObject
from legkin_ros.model.transforms import Array, inverse, transform
from legkin_ros.nodes import markers
from legkin_ros.nodes.conversions import ODOM
from legkin_ros.nodes.runtime import steady_timer
from legkin_ros.nodes.view import first_view
from legkin_ros.sim.simulator import Simulator

_PERIOD = 0.05  # s
_STILL = 1e-4  # m, or rad
_FLOOR_DEPTH = 0.004  # m; paper and the grid lie over it
_WALKING_FLOOR = 100.0  # m along a side


def fixed_objects(robot: Robot, scene: Scene) -> list[Marker]:
    """The floor of `scene` and its objects that do not move, as they stand around `robot`."""
    robot = scene.with_robot(robot)
    fixed = [item for item in scene.objects if not item.loose]
    shown = [_marker("scene", robot, item, item.pose, i) for i, item in enumerate(fixed)]
    if scene.floor:
        frame, pose = _placed(robot, transform((0.0, 0.0, scene.floor.height - _FLOOR_DEPTH)))
        side = _WALKING_FLOOR if robot.floating else 2 * first_view(robot).distance
        shown.append(markers.plate("floor", frame, pose, (side, side), markers.FLOOR))
    return shown


class LooseObjectsDisplay:
    """Shows each loose object of `simulator`'s scene where it truly is."""

    def __init__(self, node: Node, simulator: Simulator) -> None:
        self._simulator, self._robot = simulator, simulator.scene.with_robot(simulator.robot)
        self._objects = [item for item in simulator.scene.objects if item.loose]
        self._shown = np.full((len(self._objects), 4, 4), np.inf)
        if self._objects:
            self._out = markers.MarkerPublisher(node)
            steady_timer(node, _PERIOD, self._draw)

    def _draw(self) -> None:
        if not self._out.watched:
            return
        moved = []
        for i, item in enumerate(self._objects):
            pose = self._simulator.true_pose(item.name)
            if np.abs(pose - self._shown[i]).max() > _STILL:
                self._shown[i] = pose
                moved.append(_marker("loose_objects", self._robot, item, pose, i))
        self._out.publish(*moved)


def _marker(name: str, robot: Robot, item: SceneObject, in_world: Array, number: int) -> Marker:
    return markers.solid(name, *_placed(robot, in_world), item.geometry, item.rgba, number)


def _placed(robot: Robot, in_world: Array) -> tuple[str, Array]:
    """RViz's fixed frame, and this pose in it."""
    return (ODOM, in_world) if robot.floating else (robot.root, inverse(robot.base_pose) @ in_world)
