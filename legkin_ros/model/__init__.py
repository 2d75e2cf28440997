"""What a robot is: URDF, xacro, DH tables and the profile, read into one immutable Robot."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.model.parts import (
        Gripper as Gripper,
        Joint as Joint,
        Link as Link,
        Servo as Servo,
    )
    from legkin_ros.model.robot import Robot as Robot
    from legkin_ros.model.scene import Scene as Scene, load_scene as load_scene

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "parts": "Joint Link Servo Gripper",
        "robot": "Robot",
        "scene": "Scene load_scene",
    },
)
