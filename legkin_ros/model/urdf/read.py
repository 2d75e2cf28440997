"""A URDF or xacro file into links and joints, with every fault found on the way."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from legkin_ros.model.files import XmlError, read_xml
from legkin_ros.model.parts import (
    Box,
    Cylinder,
    Geometry,
    Inertial,
    Joint,
    Link,
    Mesh,
    Mimic,
    Shape,
    Sphere,
)
from legkin_ros.model.problems import FileError, Problem
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen, transform
from legkin_ros.model.tree import MAX_LINKS, assemble, without_root
from legkin_ros.model.urdf.expand_xacro import (
    MAX_ELEMENTS,
    expand_xacro,
    is_flat,
    uses_xacro,
    xacro_tags,
)
from legkin_ros.model.urdf.loops import open_loops
from legkin_ros.model.urdf.packages import find_file
from legkin_ros.model.urdf.tags import at, lift_swallowed, misspelt, vet

MAX_SHAPES = 10_000
_NO_LIMIT = 1e15  # converters write 1e16, or the largest float, where there is none

Color = tuple[float, float, float, float]
MeshFinder = Callable[[str], Path | None]


def read_urdf(path: Path, xacro_args: Mapping[str, str], problems: list[Problem]) -> Robot | None:
    """The bare tree of the file at `path`, as much of it as is sound, or None.

    `xacro_args` are its arguments, if it is xacro. Faults are added to `problems`.
    """
    root = _document(path, xacro_args, problems)
    palette = {m.get("name"): c for m in root.iter("material") if (c := _color(m))}
    find_mesh = cache(lambda name: find_file(name, path.parent, guess=True))
    links: list[Link] = []
    joints: list[Joint] = []
    floating = []
    for element in root:
        if element.tag not in ("link", "joint"):
            problems.extend(misspelt(element.tag, ["link", "joint"], element, "the file"))
            continue
        name = element.get("name")
        part = f"{element.tag} {name!r}" if name else f"a {element.tag}"
        colors = {
            visual: _color(material) or palette.get(material.get("name"))
            for visual in element.findall("visual")
            for material in visual.findall("material")
        }
        problems.extend(_swallowed(element, part))
        if not vet(element, part, problems):
            continue
        if element.tag == "link":
            links.append(_link(element, colors, find_mesh, part, problems))
        else:
            joints.append(_joint(element, part, problems))
            if element.get("type") == "floating":
                floating.append(joints[-1])
    robot = assemble(root.get("name") or path.stem, links, joints, problems)
    for joint in floating:
        robot = robot and _float(robot, joint, problems)
    if robot:
        problems.extend(open_loops(robot, root))
    return robot


def _float(robot: Robot, joint: Joint, problems: list[Problem]) -> Robot:
    if [j.name for j in robot.joints.values() if j.parent == robot.root] == [joint.name]:
        return without_root(robot)
    mend = "only the one joint from the world to the base may float"
    problems.append(Problem("unsupported-joint", f"joint {joint.name!r}", "floats", mend))
    return robot


def _document(path: Path, xacro_args: Mapping[str, str], problems: list[Problem]) -> etree._Element:
    try:
        root = read_xml(path)
    except XmlError as error:
        root = error.remains
        if root is None or root.tag != "robot" or _tags(root) > MAX_ELEMENTS or uses_xacro(root):
            raise
        problems += error.problems
        lift_swallowed(root)
    else:
        if _tags(root) <= MAX_ELEMENTS and (xacro_args or uses_xacro(root)):
            root = _expanded(path, root, xacro_args, problems)
    if namespace := root.nsmap.get(None):
        for element in root.iter(f"{{{namespace}}}*"):
            element.tag = etree.QName(element).localname
        etree.cleanup_namespaces(root)
    if root.tag != "robot":
        message = f"starts with <{root.tag}>"
        raise FileError(
            path,
            Problem("bad-element", "the file", message, "a URDF has <robot>, and MJCF <mujoco>"),
        )
    for what, found, limit in (
        ("links or joints", max(len(root.findall("link")), len(root.findall("joint"))), MAX_LINKS),
        ("shapes", len(root.findall("link/*/geometry")), MAX_SHAPES),
        ("tags", _tags(root), MAX_ELEMENTS),
    ):
        if found > limit:
            problem = Problem("too-large", "the file", f"has {found} {what}", f"{limit} at most")
            raise FileError(path, problem)
    return root


def _expanded(
    path: Path, root: etree._Element, xacro_args: Mapping[str, str], problems: list[Problem]
) -> etree._Element:
    """A flat URDF may have a xacro tag left over, which ROS's own parser passes over."""
    try:
        return expand_xacro(path, xacro_args)
    except FileError as error:
        if xacro_args or ".xacro" in path.name.lower() or not is_flat(root):
            raise
        tags = xacro_tags(root)
        more = f" and {len(tags) - 1} more" if len(tags) > 1 else ""
        where = f"<xacro:{re.split('[}:]', tags[0].tag)[-1]}>{at(tags[0])}{more}"
        message = f"cannot be expanded ({error.problems[0].message}), and is ignored"
        problems.append(Problem("xacro", where, message, "remove it, or mend it", fatal=False))
        for tag in tags:
            tag.getparent().remove(tag)
        return root


def _tags(root: etree._Element) -> int:
    return sum(1 for _ in root.iter())


def _swallowed(element: etree._Element, part: str) -> list[Problem]:
    """A closing tag in the wrong place would silently drop the parts inside."""
    return [
        Problem("bad-element", part, f"holds a <{inner.tag}>{at(inner)}", "close it before that")
        for inner in element.iterchildren("link", "joint")
    ]


def _color(material: etree._Element) -> Color | None:
    """A colour that makes no sense is no reason to refuse a robot."""
    try:
        r, g, b, a = map(float, material.find("color").get("rgba").split())
    except (AttributeError, ValueError):
        return None
    return (r, g, b, a) if all(0 <= value <= 1 for value in (r, g, b, a)) else None


def _vector(element: etree._Element, name: str) -> tuple[float, float, float]:
    x, y, z = map(float, element.get(name).split())
    return x, y, z


def _scalars(element: etree._Element, *names: str) -> list[float]:
    return [float(element.get(name)) for name in names]


def _pose(holder: etree._Element) -> Array:
    if (origin := holder.find("origin")) is None:
        return frozen(np.eye(4))
    return frozen(transform(_vector(origin, "xyz"), _vector(origin, "rpy")))


def _link(
    element: etree._Element,
    colors: Mapping[etree._Element, Color | None],
    find_mesh: MeshFinder,
    part: str,
    problems: list[Problem],
) -> Link:
    def shapes(tag: str) -> Iterator[Shape]:
        for holder in element.findall(tag):
            (solid,) = holder.find("geometry")
            geometry = _geometry(solid, find_mesh)
            yield (shape := Shape(geometry, _pose(holder), colors.get(holder)))
            if isinstance(geometry, Cylinder) and solid.tag == "capsule":
                for z in -geometry.length / 2, geometry.length / 2:
                    end = frozen(shape.origin @ transform((0, 0, z)))
                    yield Shape(Sphere(geometry.radius), end, shape.rgba)

    visuals, collisions = tuple(shapes("visual")), tuple(shapes("collision"))
    meshes = [s.geometry for s in visuals + collisions if isinstance(s.geometry, Mesh)]
    for name in dict.fromkeys(mesh.filename for mesh in meshes if mesh.path is None):
        mend = "mend the path, or add its package to ROS_PACKAGE_PATH"
        problems.append(Problem("missing-mesh", part, f"mesh {name!r} not found", mend, False))
    return Link(element.get("name"), _inertial(element), visuals, collisions)


def _inertial(link: etree._Element) -> Inertial | None:
    if (given := link.find("inertial")) is None:
        return None
    moments = np.zeros((3, 3))
    if (inertia := given.find("inertia")) is not None:
        xx, xy, xz, yy, yz, zz = _scalars(inertia, "ixx", "ixy", "ixz", "iyy", "iyz", "izz")
        moments = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    pose, mass = _pose(given), float(given.find("mass").get("value"))
    turn = pose[:3, :3]
    return Inertial(mass, frozen(pose[:3, 3]), frozen(turn @ moments @ turn.T))


def _geometry(solid: etree._Element, find_mesh: MeshFinder) -> Geometry:
    if solid.tag == "box":
        return Box(_vector(solid, "size"))
    if solid.tag == "sphere":
        return Sphere(*_scalars(solid, "radius"))
    if solid.tag in ("cylinder", "capsule"):
        return Cylinder(*_scalars(solid, "radius", "length"))
    filename = solid.get("filename")
    return Mesh(filename, find_mesh(filename), _vector(solid, "scale"))


def _joint(element: etree._Element, part: str, problems: list[Problem]) -> Joint:
    kind = element.get("type")
    if kind not in ("revolute", "continuous", "prismatic", "fixed"):
        if kind != "floating":
            mend = "use revolute, continuous, prismatic or fixed"
            problems.append(Problem("unsupported-joint", part, f"has type {kind!r}", mend))
        kind = "fixed"
    given = element.find("axis")
    axis = np.array((1.0, 0.0, 0.0) if given is None else _vector(given, "xyz"))
    if np.linalg.norm(axis) < 1e-9:
        if kind != "fixed":
            problems.append(Problem("zero-axis", part, "has a zero axis", "give it a direction"))
        axis = np.array((1.0, 0.0, 0.0))
    values = {} if kind == "fixed" else _motion(element, part, problems)
    unit = frozen(axis / np.linalg.norm(axis))
    parent, child = (element.find(tag).get("link") for tag in ("parent", "child"))
    return Joint(element.get("name"), kind, parent, child, _pose(element), unit, **values)


def _motion(joint: etree._Element, part: str, problems: list[Problem]) -> dict[str, Any]:
    """The fields that only a moving joint has."""
    values: dict[str, Any] = {}
    kind, limit = joint.get("type"), joint.find("limit")
    if limit is not None:
        lower, upper, effort, velocity = _scalars(limit, "lower", "upper", "effort", "velocity")
        # Exporters write 0, and some people -1, for "not known".
        values["effort"] = effort if 0 < effort < _NO_LIMIT else math.inf
        values["velocity"] = velocity if 0 < velocity < _NO_LIMIT else math.inf
    if kind == "continuous":
        pass
    elif limit is None:
        mend = f"a {kind} joint needs lower, upper, effort and velocity"
        problems.append(Problem("missing-limit", part, "has no <limit>", mend))
    elif lower > upper:
        message = f"has lower={lower:g} above upper={upper:g}"
        problems.append(Problem("bad-limit", part, message, "swap them, or make it continuous"))
    elif lower > _NO_LIMIT or upper < -_NO_LIMIT:
        message = f"has lower={lower:g} and upper={upper:g}"
        problems.append(Problem("bad-limit", part, message, "give a range that it can reach"))
    else:
        values["lower"] = lower if lower > -_NO_LIMIT else -math.inf
        values["upper"] = upper if upper < _NO_LIMIT else math.inf
        if lower == upper:
            message = f"cannot move: lower and upper are both {lower:g}"
            mend = "give its range, or make it fixed or continuous"
            problems.append(Problem("locked-joint", part, message, mend, fatal=False))
    if (dynamics := joint.find("dynamics")) is not None:
        values["damping"], values["friction"] = _scalars(dynamics, "damping", "friction")
    if (mimic := joint.find("mimic")) is not None:
        values["mimic"] = Mimic(mimic.get("joint"), *_scalars(mimic, "multiplier", "offset"))
    return values
