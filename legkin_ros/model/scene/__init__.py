"""What stands around a robot: a floor, obstacles and loose objects."""

from legkin_ros.model.scene.file import load_scene
from legkin_ros.model.scene.scene import Floor, Scene, SceneObject
from legkin_ros.model.scene.terrain import terrain

__all__ = ["Floor", "Scene", "SceneObject", "load_scene", "terrain"]
