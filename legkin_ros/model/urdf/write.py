"""A Robot as one flat URDF, with every number at full precision."""

import math
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.model.parts import Box, Cylinder, Inertial, Joint, Link, Shape, Sphere
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, rpy_of, transform

# URDF cannot say that a slide, or one end of a hinge's range, has no limit.
_FAR = 1e6


def to_urdf(robot: Robot, *, principal_axes: bool = False) -> str:
    """The robot's URDF. A mesh that was found gets an absolute `file://` URI.

    With `principal_axes`, each inertia is a diagonal in a turned frame, so that a reader has no
    eigenproblem to solve in its own way.
    """
    root = Element("robot", name=robot.name)
    for link in robot.links.values():
        _add_link(root, link, principal_axes)
    for joint in robot.joints.values():
        _add_joint(root, joint)
    indent(root)
    return f'<?xml version="1.0"?>\n{tostring(root, encoding="unicode")}\n'


def _text(values: ArrayLike) -> str:
    # Adding zero turns -0.0 into 0.0.
    return " ".join(repr(float(value) + 0.0) for value in np.ravel(values))


def _add_numbers(parent: Element, tag: str, **values: ArrayLike) -> Element:
    return SubElement(parent, tag, {key: _text(value) for key, value in values.items()})


def _add_origin(parent: Element, pose: Array) -> None:
    _add_numbers(parent, "origin", xyz=pose[:3, 3], rpy=rpy_of(pose))


def _add_link(root: Element, link: Link, principal_axes: bool) -> None:
    element = SubElement(root, "link", name=link.name)
    if link.inertial:
        _add_inertial(element, link.inertial, principal_axes)
    for shape in link.visuals:
        visual = _add_shape(element, "visual", shape)
        if shape.rgba:
            # Materials are global by name, so the name has to follow from the colour.
            name = "rgba_" + _text(shape.rgba).replace(" ", "_")
            _add_numbers(SubElement(visual, "material", name=name), "color", rgba=shape.rgba)
    for shape in link.collisions:
        _add_shape(element, "collision", shape)


def _add_inertial(link: Element, inertial: Inertial, principal_axes: bool) -> None:
    frame, inertia = transform(inertial.center), inertial.inertia
    # Products that are only rounding would turn a round link's axes anywhere.
    if principal_axes and np.abs(np.triu(inertia, 1)).max() <= 1e-12 * np.trace(inertia):
        inertia = np.diag(np.diag(inertia))
    elif principal_axes:
        moments, axes = np.linalg.eigh(inertia)
        frame[:3, :3] = axes * np.sign(np.linalg.det(axes))
        inertia = np.diag(moments)
    element = SubElement(link, "inertial")
    _add_origin(element, frame)
    _add_numbers(element, "mass", value=inertial.mass)
    names = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
    _add_numbers(element, "inertia", **dict(zip(names, inertia[np.triu_indices(3)], strict=True)))


def _add_shape(link: Element, tag: str, shape: Shape) -> Element:
    element = SubElement(link, tag)
    _add_origin(element, shape.origin)
    holder, geometry = SubElement(element, "geometry"), shape.geometry
    if isinstance(geometry, Box):
        _add_numbers(holder, "box", size=geometry.size)
    elif isinstance(geometry, Sphere):
        _add_numbers(holder, "sphere", radius=geometry.radius)
    elif isinstance(geometry, Cylinder):
        _add_numbers(holder, "cylinder", radius=geometry.radius, length=geometry.length)
    else:
        # Percent-encoded, because RViz hands the URI to libcurl.
        uri = geometry.path.as_uri() if geometry.path else geometry.filename
        SubElement(holder, "mesh", filename=uri, scale=_text(geometry.scale))
    return element


def _add_joint(root: Element, joint: Joint) -> None:
    endless = math.isinf(joint.lower) and math.isinf(joint.upper)
    kind = "continuous" if joint.type == "revolute" and endless else joint.type
    element = SubElement(root, "joint", name=joint.name, type=kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    _add_origin(element, joint.origin)
    if not joint.moves:
        return
    _add_numbers(element, "axis", xyz=joint.axis)
    # A <limit> must have both of these, and zero is how exporters say "not given".
    limits = {"effort": joint.effort, "velocity": joint.velocity}
    limits = {key: value if math.isfinite(value) else 0.0 for key, value in limits.items()}
    if kind != "continuous":
        limits = {"lower": max(joint.lower, -_FAR), "upper": min(joint.upper, _FAR), **limits}
    if kind != "continuous" or any(limits.values()):
        _add_numbers(element, "limit", **limits)
    if joint.damping or joint.friction:
        _add_numbers(element, "dynamics", damping=joint.damping, friction=joint.friction)
    if mimic := joint.mimic:
        tag = _add_numbers(element, "mimic", multiplier=mimic.multiplier, offset=mimic.offset)
        tag.set("joint", mimic.joint)
