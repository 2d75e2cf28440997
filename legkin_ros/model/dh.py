"""A Denavit-Hartenberg table as an ordinary Robot, with rods for links."""

import math
from itertools import pairwise

import numpy as np

from legkin_ros.model.forward import upright
from legkin_ros.model.parts import Cylinder, Inertial, Joint, Link, Shape
from legkin_ros.model.profile.dh import DhRow, DhTable
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY, Array, frozen, transform

_RADIUS = 0.02  # of a rod, as a fraction of the arm's length
_DENSITY = 1000.0  # kg/m³
_STRENGTH = 5.0  # a joint's effort, over what holds the rest of the arm straight out
_SPEED = 3.0  # rad/s; a slide covers the arm's length in a second
_ROD, _HUB = (0.75, 0.77, 0.8, 1.0), (0.15, 0.35, 0.7, 1.0)


def dh_robot(table: DhTable) -> Robot:
    """The links base, link1, link2, ... and tip, joined by joint1, joint2, ..., each along its z.

    The rods are only drawn: they are not the real arm's shape, so nothing collides with them.
    """
    unit = math.pi / 180 if table.degrees else 1.0
    rows = table.rows
    size = sum(abs(row.a) + abs(row.d) + _travel(row) for row in rows) or 1.0
    radius = _RADIUS * size

    # For each link: the corners of its rod, and last the pose of the next joint or of the tip.
    outlines = [[np.eye(4)]]
    for row in rows:
        turn, rise = transform(rpy=(0, 0, row.theta * unit)), transform((0, 0, row.d))
        normal = transform((row.a, 0, 0), (row.alpha * unit, 0, 0))
        standard = table.convention == "standard"
        before, after = ([turn], [rise, normal]) if standard else ([normal, turn @ rise], [])
        for step in before:
            outlines[-1].append(outlines[-1][-1] @ step)
        outlines.append([np.eye(4)])
        for step in after:
            outlines[-1].append(outlines[-1][-1] @ step)

    names = ["base", *(f"link{number}" for number in range(1, len(rows) + 1))]
    links = [
        _link(name, [pose[:3, 3] for pose in outline], row, radius)
        for name, outline, row in zip(names, outlines, (DhRow(), *rows), strict=True)
    ]
    joints = []
    for i, row in enumerate(rows):
        slides = row.type == "prismatic"
        scale, lever = (1.0, 1.0) if slides else (unit, size)
        carried = sum(link.inertial.mass for link in links[i + 1 :] if link.inertial)
        joints.append(
            Joint(
                f"joint{i + 1}",
                "continuous" if row.lower is None and not slides else row.type,
                names[i],
                names[i + 1],
                frozen(outlines[i][-1]),
                frozen((0, 0, 1)),
                lower=-math.inf if row.lower is None else row.lower * scale,
                upper=math.inf if row.upper is None else row.upper * scale,
                effort=row.effort or _STRENGTH * carried * GRAVITY * lever,
                velocity=row.velocity * scale if row.velocity else size if slides else _SPEED,
            )
        )
    joints.append(Joint("tip_joint", "fixed", names[-1], "tip", frozen(outlines[-1][-1])))
    return Robot(
        "dh_arm",
        "base",
        {link.name: link for link in (*links, Link("tip"))},
        {joint.name: joint for joint in joints},
        tips=("tip",),
    )


def _travel(row: DhRow) -> float:
    return max(abs(row.lower or 0.0), abs(row.upper or 0.0)) if row.type == "prismatic" else 0.0


def _link(name: str, corners: list[Array], row: DhRow, radius: float) -> Link:
    """A hub on the joint's axis, and a rod through the corners."""
    up = np.array([0.0, 0.0, 1.0])
    if _travel(row):  # long enough to stay in its bearing
        tail = [-(row.upper or 0.0) * up, -(row.lower or 0.0) * up]
        corners = [*tail, *corners]
    shapes = [Shape(Cylinder(1.4 * radius, 3 * radius), rgba=_HUB)]
    for start, end in pairwise(corners):
        length = float(np.linalg.norm(end - start))
        if length > 0.1 * radius:
            pose = transform((start + end) / 2)
            along = (end - start) * (1 if end[2] >= start[2] else -1)
            pose[:3, :3] = upright(*(along / length).tolist())[:3, :3]
            shapes.append(Shape(Cylinder(radius, length), frozen(pose), _ROD))
    return Link(name, _inertial(shapes), visuals=tuple(shapes))


def _inertial(cylinders: list[Shape]) -> Inertial:
    mass, moment, second_moment = 0.0, np.zeros(3), np.zeros((3, 3))
    for shape in cylinders:
        assert isinstance(shape.geometry, Cylinder)
        radius, length = shape.geometry.radius, shape.geometry.length
        axes, center = shape.origin[:3, :3], shape.origin[:3, 3]
        part = _DENSITY * math.pi * radius**2 * length
        spread = axes @ np.diag([radius**2 / 4, radius**2 / 4, length**2 / 12]) @ axes.T
        mass += part
        moment += part * center
        second_moment += part * (spread + np.outer(center, center))
    second_moment -= np.outer(moment, moment) / mass
    inertia = np.trace(second_moment) * np.eye(3) - second_moment
    return Inertial(mass, frozen(moment / mass), frozen(inertia))
