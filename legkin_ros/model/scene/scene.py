"""A scene and its parts. SI units; poses are in the world's frame."""

from dataclasses import dataclass, replace

from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.parts import Geometry
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen

FLOOR = "floor"  # its name in messages, which no object may have
FLOOR_FRICTION = 0.8
LOOSE_FRICTION = 1.0
MAX_OBJECTS = 1000
MAX_LOOSE = 100

Rgba = tuple[float, float, float, float]
FLOOR_RGBA: Rgba = (0.75, 0.78, 0.8, 1.0)
FIXED_RGBA: Rgba = (0.6, 0.52, 0.42, 1.0)
LOOSE_RGBA: Rgba = (0.85, 0.22, 0.2, 1.0)


@dataclass(frozen=True)
class Floor:
    """An endless level plane."""

    height: float = 0.0  # m
    friction: float = FLOOR_FRICTION


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One convex shape: a mesh collides as its hull. With a mass it is loose, else it is fixed."""

    name: str
    geometry: Geometry
    pose: Array  # 4x4; where a loose one starts
    mass: float = 0.0  # kg
    friction: float = FLOOR_FRICTION
    rgba: Rgba = FIXED_RGBA

    @property
    def loose(self) -> bool:
        """Whether it falls, and can be pushed and picked up."""
        return self.mass > 0


@dataclass(frozen=True, eq=False)
class Scene:
    """The origin is a fixed base's root link, or the floor under a floating robot's start."""

    floor: Floor | None = None
    objects: tuple[SceneObject, ...] = ()
    name: str = "the scene"  # what `load_scene` was given

    def floor_under(self, robot: Robot) -> Floor | None:
        """The floor that `robot` gets: a floating base has one even if the scene names none."""
        return self.floor or (Floor() if robot.floating else None)

    def find(self, name: str) -> SceneObject:
        """The object of this `name`."""
        for item in self.objects:
            if item.name == name:
                return item
        raise UnknownNameError("object", name, self.name, [item.name for item in self.objects])

    def with_robot(self, robot: Robot) -> Robot:
        """`robot` as it stands here: a fixed base is at the origin, even one with legs.

        Raises:
            LegkinError: if an object has the name of one of its links.
        """
        for item in self.objects:
            if item.name in robot.links:
                raise LegkinError(
                    f"{self.name}: the object {item.name!r} has the name of a link of "
                    f"{robot.name}; rename the object"
                )
        if robot.floating or not (self.floor or self.objects):
            return robot
        pose = robot.base_pose.copy()
        pose[:3, 3] = 0.0
        return replace(robot, base_pose=frozen(pose))
