"""The one cleaned URDF that both engines load, so that they simulate the same robot."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from legkin_ros.derive.shapes import is_dispensable
from legkin_ros.errors import LegkinError
from legkin_ros.model.parts import Box, Cylinder, Inertial, Joint, Link, Mesh, Shape, Sphere, Vector
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen
from legkin_ros.model.urdf.write import to_urdf
from legkin_ros.sim.inertia import impossibility, simulable
from legkin_ros.sim.jaws import jaw_axes, slabs
from legkin_ros.sim.meshes import MIN_THICKNESS, collision_stl, hull_stl, visual_stls

# PyBullet gives a link with no <inertial> 1 kg, so a frame says that it has none.
_NO_MASS = Inertial(0.0, frozen(np.zeros(3)), frozen(np.zeros((3, 3))))
# MuJoCo refuses a moving body of no mass, and PyBullet bolts a base of no mass to the world.
_TOKEN_MASS = Inertial(1e-10, frozen(np.zeros(3)), frozen(1e-13 * np.eye(3)))
_SERVO_TIME = 0.01  # s; inertia over damping, several physics steps long


@contextmanager
def engine_urdf(robot: Robot, *, visuals: bool = False) -> Iterator[Path]:
    """Yield the path of the cleaned URDF, in a temporary folder with its meshes beside it.

    Every link and joint keeps its name. Mimic tags are left out, since neither engine's importer
    honours them. Raises LegkinError if a collision mesh is missing or unreadable, and without it
    the link could pass through the floor.
    """
    _check(robot)
    with TemporaryDirectory(prefix="legkin-") as name:
        meshes = _MeshFolder(Path(name))
        inertials, axes = _inertials(robot), jaw_axes(robot)
        links = {
            link.name: Link(
                link.name,
                inertials[link.name],
                _visuals(robot, link, meshes) if visuals else (),
                _collisions(robot, link, meshes, axes.get(link.name)),
            )
            for link in robot.links.values()
        }
        joints = {name: _joint(joint) for name, joint in robot.joints.items()}
        path = meshes.folder / "robot.urdf"
        text = to_urdf(replace(robot, links=links, joints=joints), principal_axes=True)
        path.write_text(text, encoding="utf-8")
        yield path


def skeleton(robot: Robot) -> Robot:
    """The robot on a fixed base with no collision shapes: it touches nothing, and needs no mesh."""
    bare = {name: replace(link, collisions=()) for name, link in robot.links.items()}
    return replace(robot, floating=False, links=bare)


@lru_cache(maxsize=4096)
def _warn(_source: Path | None, link: str, message: str) -> None:
    """Once for each file: a program builds several models of one robot."""
    logging.getLogger(__name__).warning("link %r: %s", link, message)


def _check(robot: Robot) -> None:
    if "world" in robot.links and robot.root != "world":
        # MuJoCo would take it for its own world, and leave it behind.
        raise LegkinError(
            f"{robot.source or robot.name}: link 'world' hangs from another; "
            "a simulation needs it to be the root, or to have another name"
        )
    if robot.floating and not any(link.collisions for link in robot.links.values()):
        _warn(robot.source, robot.root, "no link has a <collision>, so it falls through the floor")


def _joint(joint: Joint) -> Joint:
    if joint.mimic:
        # Its own limits, which grippers' files often have the wrong way round, would jam the joint
        # that it follows.
        return replace(joint, lower=-np.inf, upper=np.inf, mimic=None)
    # Equal limits lock a joint in PyBullet, but MuJoCo would ignore them and leave it free.
    upper = joint.upper + 1e-4 if joint.lower == joint.upper else joint.upper
    return replace(joint, upper=upper)


def _inertials(robot: Robot) -> dict[str, Inertial]:
    inertials = {name: _inertial(robot, link) for name, link in robot.links.items()}
    # Leaves first: does the link's rigid body have mass, and does anything that it carries?
    in_body = {name: inertial.mass > 0 for name, inertial in inertials.items()}
    carried = dict(in_body)
    for joint in reversed(list(robot.joints.values())):
        if joint.moves and not carried[joint.child]:
            inertials[joint.child] = _stand_in(robot, joint)
            _warn(robot.source, joint.child, "it moves but has no mass, so its inertia is made up")
        elif joint.moves and not in_body[joint.child]:
            inertials[joint.child] = _TOKEN_MASS
        carried[joint.parent] |= carried[joint.child]
        in_body[joint.parent] |= in_body[joint.child] and not joint.moves
    if robot.floating and inertials[robot.root].mass == 0:
        inertials[robot.root] = _TOKEN_MASS
    return inertials


def _stand_in(robot: Robot, joint: Joint) -> Inertial:
    """A joint that moves no mass has no dynamics: give it enough to keep its servo stable."""
    servo = robot.servos[joint.mimic.joint if joint.mimic else joint.name]
    least = (servo.kd + joint.damping + servo.kp * _SERVO_TIME) * _SERVO_TIME
    mass = least if joint.type == "prismatic" else _TOKEN_MASS.mass
    return replace(_TOKEN_MASS, mass=mass, inertia=frozen(least * np.eye(3)))


def _inertial(robot: Robot, link: Link) -> Inertial:
    if link.inertial is None or link.inertial.mass == 0:
        return _NO_MASS
    if link.inertial.mass < 0:
        _warn(robot.source, link.name, "its mass is negative; simulating it with none")
        return _NO_MASS
    if reason := impossibility(link.inertial):
        message = f"its inertia is impossible ({reason}); simulating a repaired one"
        _warn(robot.source, link.name, message)
    return simulable(link, link.inertial)


class _MeshFolder:
    """Converts each mesh once, with its scale applied, into a file with a name of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._written: dict[tuple[Mesh, bool, Vector | None], list[Mesh]] = {}

    def convert(self, shape: Shape, *, visual: bool, across: Array | None = None) -> list[Shape]:
        """A collision mesh becomes its hull, or slices `across` a direction in the link's frame."""
        mesh = shape.geometry
        if not isinstance(mesh, Mesh):
            return [replace(shape, geometry=_solid(mesh))]
        axis = None if across is None else tuple((across @ shape.origin[:3, :3]).round(6).tolist())
        if (key := (mesh, visual, axis)) not in self._written:
            if visual:
                files = visual_stls(mesh)
            else:
                files = [*map(hull_stl, slabs(mesh, axis) if axis else [])] or [collision_stl(mesh)]
            names = [f"mesh{len(self._written)}_{part}.stl" for part in range(len(files))]
            for name, data in zip(names, files, strict=True):
                (self.folder / name).write_bytes(data)
            self._written[key] = [Mesh(name, None) for name in names]
        return [replace(shape, geometry=part) for part in self._written[key]]


def _solid(geometry: Box | Sphere | Cylinder) -> Box | Sphere | Cylinder:
    """MuJoCo refuses a size of zero."""
    if isinstance(geometry, Box):
        x, y, z = (max(side, MIN_THICKNESS) for side in geometry.size)
        return Box((x, y, z))
    if isinstance(geometry, Sphere):
        return Sphere(max(geometry.radius, MIN_THICKNESS))
    return Cylinder(max(geometry.radius, MIN_THICKNESS), max(geometry.length, MIN_THICKNESS))


def _visuals(robot: Robot, link: Link, meshes: _MeshFolder) -> tuple[Shape, ...]:
    shapes = []
    for shape in link.visuals:
        try:
            shapes += meshes.convert(shape, visual=True)
        except LegkinError as error:
            _warn(robot.source, link.name, f"visual {error}; it is not drawn")
    return tuple(shapes)


def _collisions(
    robot: Robot, link: Link, meshes: _MeshFolder, across: Array | None
) -> tuple[Shape, ...]:
    shapes = []
    for shape in link.collisions:
        try:
            shapes += meshes.convert(shape, visual=False, across=across)
        except LegkinError as error:
            if not is_dispensable(robot, link.name):
                raise LegkinError(
                    f"{robot.source or robot.name}: link {link.name!r}: collision {error}\n"
                    "a simulation needs it: mend the path or ROS_PACKAGE_PATH, "
                    "or remove the <collision>"
                ) from error
            _warn(robot.source, link.name, f"collision {error}; that part touches nothing")
    return tuple(shapes)
