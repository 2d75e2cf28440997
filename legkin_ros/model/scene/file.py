"""Scene files, and the names of ready scenes."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from legkin_ros.errors import LegkinError
from legkin_ros.model.files import read_yaml
from legkin_ros.model.meshes import hull_corners
from legkin_ros.model.parts import Box, Cylinder, Geometry, Mesh, Sphere
from legkin_ros.model.scene import scene as parts
from legkin_ros.model.scene.scene import Floor, Scene, SceneObject
from legkin_ros.model.scene.terrain import KINDS, terrain
from legkin_ros.model.section import BLANK, Section
from legkin_ros.model.transforms import frozen, transform
from legkin_ros.model.urdf.packages import find_file

_Size = Annotated[float, Field(ge=1e-4, le=1000)]
_Place = Annotated[float, Field(ge=-1000, le=1000)]
_Scale = Annotated[float, Field(ge=1e-6, le=1000)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Friction = Annotated[float, Field(ge=0, le=10)]

_SHAPES = ("box", "sphere", "cylinder", "mesh")
_READY = "floor, slope:20, step:0.1, stairs:0.08 or rough:0.06"


class FloorEntry(Section):
    """A scene file's `floor`."""

    height: _Place = 0.0
    friction: _Friction = parts.FLOOR_FRICTION


class ObjectEntry(Section):
    """One of a scene file's `objects`."""

    name: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")
    box: tuple[_Size, _Size, _Size] | None = None
    sphere: _Size | None = None
    cylinder: tuple[_Size, _Size] | None = None
    mesh: str | None = None
    scale: tuple[_Scale, _Scale, _Scale] | None = None
    xyz: tuple[_Place, _Place, _Place] = (0.0, 0.0, 0.0)
    rpy: tuple[float, float, float] = (0.0, 0.0, 0.0)
    mass: float | None = Field(default=None, ge=1e-4, le=1e4)
    friction: _Friction | None = None
    rgba: tuple[_Share, _Share, _Share, _Share] | None = None

    @field_validator("scale", mode="before")
    @classmethod
    def _one_for_all(cls, scale: Any) -> Any:
        return [scale] * 3 if isinstance(scale, int | float) else scale

    @field_validator("sphere", mode="before")
    @classmethod
    def _as_a_list_too(cls, radius: Any) -> Any:
        return radius[0] if isinstance(radius, list) and len(radius) == 1 else radius

    @field_validator("rpy")
    @classmethod
    def _not_degrees(cls, angles: tuple[float, ...]) -> tuple[float, ...]:
        if max(map(abs, angles)) > 6.3:
            raise ValueError("angles are in radians, up to a full turn")
        return angles

    @field_validator("mesh")
    @classmethod
    def _readable(cls, name: str, info: ValidationInfo) -> str:
        """Checked here, so that the error has its line. The name becomes the file's full path."""
        path = find_file(name, Path(info.context or "").absolute().parent)
        try:
            hull_corners(Mesh(name, path))
        except LegkinError as error:
            raise ValueError(str(error)) from None
        return str(path)

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(getattr(self, shape) is not None for shape in _SHAPES) != 1:
            raise ValueError(f"give it exactly one of: {', '.join(_SHAPES)}")
        if self.scale and not self.mesh:
            raise ValueError("only a mesh takes a scale")
        return self

    def built(self) -> SceneObject:
        """The object that it describes."""
        friction = parts.LOOSE_FRICTION if self.mass else parts.FLOOR_FRICTION
        return SceneObject(
            self.name,
            self._geometry(),
            frozen(transform(self.xyz, self.rpy)),
            self.mass or 0.0,
            friction if self.friction is None else self.friction,
            self.rgba or (parts.LOOSE_RGBA if self.mass else parts.FIXED_RGBA),
        )

    def _geometry(self) -> Geometry:
        if self.box:
            return Box(self.box)
        if self.cylinder:
            return Cylinder(*self.cylinder)
        if self.mesh:
            return Mesh(self.mesh, Path(self.mesh), self.scale or (1.0, 1.0, 1.0))
        return Sphere(self.sphere or 0.0)


class SceneFile(Section):
    """A whole scene file."""

    version: Literal[1]
    floor: FloorEntry | None = None
    objects: tuple[ObjectEntry, ...] = ()

    @field_validator("objects", mode="before")
    @classmethod
    def _not_too_many(cls, objects: Any) -> Any:
        if isinstance(objects, list) and len(objects) > parts.MAX_OBJECTS:
            raise ValueError(f"it has {len(objects)} objects; the limit is {parts.MAX_OBJECTS}")
        return () if objects in (BLANK, None) else objects  # all its lines are commented out

    @field_validator("objects")
    @classmethod
    def _named_once(cls, objects: tuple[ObjectEntry, ...]) -> tuple[ObjectEntry, ...]:
        names = {parts.FLOOR}
        for entry in objects:
            if entry.name in names:
                raise ValueError(f"the name {entry.name!r} is taken; give each object its own")
            names.add(entry.name)
        if (loose := sum(bool(entry.mass) for entry in objects)) > parts.MAX_LOOSE:
            raise ValueError(f"it has {loose} loose objects; the limit is {parts.MAX_LOOSE}")
        return objects


def load_scene(scene: Scene | str | os.PathLike[str] | None) -> Scene:
    """The scene in a YAML file, or a ready one such as "floor" or "slope:20".

    A `Scene` is returned as it is, and None or "" is an empty scene.

    Raises:
        LegkinError: for an unknown name or a faulty file, with its line.
    """
    if isinstance(scene, Scene):
        return scene
    name = os.fspath(scene or "")
    if not name:
        return Scene()
    kind, _, size = name.partition(":")
    path = Path(os.path.expanduser(name))
    if name == parts.FLOOR:
        return Scene(Floor(), name=name)
    if os.path.isfile(path):
        file = read_yaml(path, SceneFile)
        floor = Floor(file.floor.height, file.floor.friction) if file.floor else None
        return Scene(floor, tuple(entry.built() for entry in file.objects), str(path.absolute()))
    if kind in KINDS:
        try:
            return terrain(kind, float(size))
        except ValueError:
            raise LegkinError(f"the scene {name!r} needs a number, as in {_READY}") from None
    raise LegkinError(f"{name}: there is no such scene file; the ready scenes are {_READY}")
