"""Masses that are missing, and inertias that no part of that shape has."""

from collections.abc import Iterator

import numpy as np

from legkin_ros.checks.corners import like_links
from legkin_ros.checks.finding import Finding, Severity
from legkin_ros.checks.size import is_marker, span
from legkin_ros.derive.limbs import body_of, rigid_links
from legkin_ros.model.parts import Inertial, Link
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.sim.inertia import impossibility, shape_points

_TRIFLE = 0.002  # of the robot's mass: sensors and markers, whose inertias are mere placeholders


def mass_findings(robot: Robot) -> list[Finding]:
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


def _spread(inertial: Inertial) -> Array:
    """The covariance of the mass's distribution, in m²."""
    return (np.trace(inertial.inertia) / 2 * np.eye(3) - inertial.inertia) / inertial.mass


def _inertia_fault(
    robot: Robot, size: float, link: Link, inertial: Inertial, twins: list[Link]
) -> Finding | None:
    radius = np.sqrt(max(np.trace(_spread(inertial)), 0.0))
    spreads = f"its inertia spreads {inertial.mass:g} kg over a radius of {radius:.3g} m"
    if radius > 3 * max(size, 1.0):
        mend = "write it in kg·m²: divide kg·mm² by 1e6, g·mm² by 1e9 and kg·cm² by 1e4"
        return Finding("error", "inertia-units", link.name, spreads, mend)
    if reason := impossibility(inertial):
        mend = "take it from CAD again; until then the simulators use a repaired one"
        harmless = is_marker(robot, link) or _is_point_mass(robot, link, inertial)
        level: Severity = "warning" if harmless else "error"
        return Finding(level, "inertia-impossible", link.name, f"its {reason}", mend)
    points = shape_points([*link.visuals, *link.collisions])
    if severity := _about_the_joint(inertial, points, twins):
        offset = np.linalg.norm(inertial.center) * 1000
        verb = "is" if severity == "error" else "seems to be"
        message = f"its inertia {verb} about the joint, {offset:.0f} mm from the centre of mass"
        x, y, z = np.diag(_about_center(inertial))
        mend = f"take it about the centre of mass: ixx {x:.4g}, iyy {y:.4g}, izz {z:.4g}"
        return Finding(severity, "inertia-origin", link.name, message, mend)
    reach = np.linalg.norm(points - inertial.center, axis=1).max(initial=0.0)
    if 0 < 1.5 * reach < radius and reach > size / 100 and inertial.mass > _TRIFLE * robot.mass:
        message = f"{spreads}, but its shapes reach only {reach:.3g} m"
        mend = "if it is a placeholder, take the real one from CAD"
        return Finding("warning", "inertia-too-large", link.name, message, mend)
    return None


def _is_point_mass(robot: Robot, link: Link, inertial: Inertial) -> bool:
    """No inertia at all is a fair model of something small that is fixed to a heavier part."""
    body = rigid_links(robot, body_of(robot, link.name))
    return not inertial.inertia.any() and any(_mass(robot.links[n]) > inertial.mass for n in body)


def _about_center(inertial: Inertial) -> Array:
    """What the inertia should be, if it was in fact taken about the link's origin."""
    c = inertial.center
    return inertial.inertia - inertial.mass * (c @ c * np.eye(3) - np.outer(c, c))


def _about_the_joint(inertial: Inertial, points: Array, twins: list[Link]) -> Severity | None:
    """An error if moving the inertia gives a twin's or an even bar's; else at most a warning."""
    mended = Inertial(inertial.mass, inertial.center, _about_center(inertial))
    offset = np.linalg.norm(inertial.center)
    if offset < 1e-3:
        return None
    given, left = np.trace(inertial.inertia), np.trace(mended.inertia)
    traces = [np.trace(twin.inertial.inertia) for twin in twins if twin.inertial]
    if given > 1.01 * left and any(abs(trace - left) < 0.05 * (given - left) for trace in traces):
        return "error"
    if impossibility(mended):
        return None
    # Without a sound twin, the shape decides: along the line to the joint, the mass would be spread
    # twice as widely as in an even bar, and the offset accounts for much of that.
    way = inertial.center / offset
    length = np.ptp(points @ way) if len(points) else np.inf
    if length > 100 * offset or length < offset / 100:  # no shape, or a mesh at the wrong scale
        length = 2 * offset
    bar = length**2 / 12
    if not 2 * bar < way @ _spread(inertial) @ way < 2.5 * offset**2:
        return None
    return "error" if abs(way @ _spread(mended) @ way - bar) < 0.05 * bar else "warning"
