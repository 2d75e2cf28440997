"""Masses that are missing, and inertias that no part of that shape has."""

from collections.abc import Iterator

import numpy as np

from legkin_ros.checks.corners import like_links
from legkin_ros.checks.finding import Finding, Severity
from legkin_ros.checks.inertia_origin import origin_finding
from legkin_ros.checks.size import TOKEN, TRIFLE, is_slight, span
from legkin_ros.derive.bodies import body_of, rigid_links
from legkin_ros.model.parts import Inertial, Link
from legkin_ros.model.robot import Robot
from legkin_ros.sim.inertia import impossibility, shape_points

_FROM_SHAPES = "take the real one from CAD, or put `inertias: shapes` in a profile"


def mass_findings(robot: Robot) -> list[Finding]:
    """The links of `robot` whose mass or inertia is missing or cannot be right."""
    twins = {
        name: [robot.links[other] for other in group if other != name]
        for group in like_links(robot)
        for name in group
    }
    findings = list(_missing_masses(robot, twins))
    size = span(robot)
    for link in robot.links.values():
        if link.inertial and link.inertial.mass > 0:
            fault = _inertia_fault(robot, size, link, link.inertial, twins.get(link.name, []))
            findings += [fault] if fault else []
    return findings


def _mass(link: Link) -> float:
    return link.inertial.mass if link.inertial else 0.0


def _has_shape(link: Link) -> bool:
    return bool(link.visuals or link.collisions)


def _missing_masses(robot: Robot, twins: dict[str, list[Link]]) -> Iterator[Finding]:
    mend = "give it an <inertial> with its mass in kg"
    moving = {joint.child for joint in robot.joints.values() if joint.moves}
    for name, link in robot.links.items():
        lack = "no <inertial>" if link.inertial is None else "a mass of zero"
        if _mass(link) < 0:
            yield Finding("error", "no-mass", name, f"has a mass of {_mass(link):g} kg", mend)
        elif _mass(link) > 0:
            continue
        elif name in moving and not _mass_is_fixed_on(robot, link):
            yield Finding("error", "no-mass", name, f"moves, but has {lack}", mend)
        elif name in twins and all(_mass(twin) > 0 for twin in twins[name]):
            yield Finding("error", "no-mass", name, f"has {lack}, unlike the other legs'", mend)
        elif link.inertial and link.collisions and body_of(robot, name) != robot.root:
            yield Finding("warning", "no-mass", name, f"is solid and moves, but has {lack}", mend)
    body = [robot.links[name] for name in rigid_links(robot, robot.root)]
    if robot.floating and 0 <= sum(map(_mass, body)) <= 0.01 * max(robot.mass, 0):
        trunk = next(filter(_has_shape, body), body[0])
        yield Finding("error", "no-mass", trunk.name, "is the trunk, but has next to no mass", mend)


def _mass_is_fixed_on(robot: Robot, link: Link) -> bool:
    """A part's mass may be on a link of its own; but a foot's does not count for its calf."""
    weighty = [robot.links[n] for n in rigid_links(robot, link.name) if _mass(robot.links[n]) > 0]
    return any(not _has_shape(link) or not _has_shape(other) for other in weighty)


def _inertia_fault(
    robot: Robot, size: float, link: Link, inertial: Inertial, twins: list[Link]
) -> Finding | None:
    radius = np.sqrt(max(np.trace(inertial.inertia) / (2 * inertial.mass), 0.0))
    spreads = f"its inertia spreads {inertial.mass:g} kg over a radius of {radius:.3g} m"
    if radius > 3 * max(size, 1.0):
        if _is_typed(inertial):
            message = f"its inertia, {inertial.inertia[0, 0]:g} about each axis, is a placeholder"
            return Finding("error", "placeholder-inertia", link.name, message, _FROM_SHAPES)
        mend = "write it in kg·m²: divide kg·mm² by 1e6, g·mm² by 1e9 and kg·cm² by 1e4"
        return Finding("error", "inertia-units", link.name, spreads, mend)
    if reason := impossibility(inertial):
        mend = "take it from CAD again; until then the simulators use a repaired one"
        harmless = is_slight(robot, link, TOKEN) or _is_point_mass(robot, link, inertial)
        level: Severity = "warning" if harmless else "error"
        return Finding(level, "inertia-impossible", link.name, f"its {reason}", mend)
    if finding := origin_finding(robot, link, inertial, twins):
        return finding
    points = shape_points([*link.visuals, *link.collisions])
    reach = np.linalg.norm(points - inertial.center, axis=1).max(initial=0.0)
    if 0 < 1.5 * reach < radius and reach > size / 100 and inertial.mass > TRIFLE * robot.mass:
        message = f"{spreads}, but its shapes reach only {reach:.3g} m"
        mend = f"if it is a placeholder, {_FROM_SHAPES}"
        return Finding("warning", "inertia-too-large", link.name, message, mend)
    return None


def _is_typed(inertial: Inertial) -> bool:
    """The same power of ten about each axis."""
    moment = 10 ** round(np.log10(np.trace(inertial.inertia) / 3))
    return np.allclose(inertial.inertia, moment * np.eye(3), rtol=0, atol=1e-9 * moment)


def _is_point_mass(robot: Robot, link: Link, inertial: Inertial) -> bool:
    """No inertia at all is a fair model of something small that is fixed to a heavier part."""
    body = rigid_links(robot, body_of(robot, link.name))
    return not inertial.inertia.any() and any(_mass(robot.links[n]) > inertial.mass for n in body)
