"""Inertias that were taken about the joint instead of the centre of mass.

That adds c·cᵀ to the covariance of the mass, for a centre at c. The fault is certain where taking
it off again gives a known right answer, or where the link's shape cannot hold so wide a spread.
"""

import numpy as np

from legkin_ros.checks.finding import Finding, Severity
from legkin_ros.derive.bodies import rigid_links
from legkin_ros.derive.inertias import hull_moments
from legkin_ros.model.parts import Inertial, Link, Shape
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, inverse
from legkin_ros.sim.inertia import impossibility, shape_points


def origin_finding(
    robot: Robot, link: Link, inertial: Inertial, twins: list[Link]
) -> Finding | None:
    """`twins` are the same link in the other legs."""
    c = inertial.center
    if (offset := np.linalg.norm(c)) < 1e-3:
        return None
    moved = inertial.inertia - inertial.mass * (c @ c * np.eye(3) - np.outer(c, c))
    mended = Inertial(inertial.mass, c, moved)
    severity: Severity | None = "error"
    if not _like_a_twin(inertial, mended, twins):
        severity = _by_shape(robot, link, mended, bool(twins))
    if severity is None:
        return None
    verb = "is" if severity == "error" else "seems to be"
    message = f"its inertia {verb} about the joint, {offset * 1000:.0f} mm from the centre of mass"
    x, y, z = np.diag(moved)
    mend = f"take it about the centre of mass: ixx {x:.4g}, iyy {y:.4g}, izz {z:.4g}"
    if np.any(np.triu(np.outer(c, c), 1)):
        mend += ", ixy {:.4g}, ixz {:.4g}, iyz {:.4g}".format(*moved[np.triu_indices(3, 1)] + 0.0)
    return Finding(severity, "inertia-origin", link.name, message, mend)


def _like_a_twin(given: Inertial, mended: Inertial, twins: list[Link]) -> bool:
    before, after = np.trace(given.inertia), np.trace(mended.inertia)
    traces = [np.trace(twin.inertial.inertia) for twin in twins if twin.inertial]
    return before > 1.01 * after and any(abs(t - after) < 0.05 * (before - after) for t in traces)


def _by_shape(robot: Robot, link: Link, mended: Inertial, has_twins: bool) -> Severity | None:
    if impossibility(mended):
        return None
    spread = (np.trace(mended.inertia) / 2 * np.eye(3) - mended.inertia) / mended.mass
    offset = np.linalg.norm(mended.center)
    way = mended.center / offset
    # Variances along the line from the joint to the centre.
    added, left = offset**2, way @ spread @ way
    solids = (hull_moments(shape_points(shapes))[2] for shapes in (link.visuals, link.collisions))
    # A mesh at the wrong scale says nothing.
    evens = [even for even in solids if 1e-4 < way @ even @ way / added < 1e4]
    if any(np.linalg.norm(spread - even) < 0.005 * min(np.trace(even), added) for even in evens):
        return "error"
    if left > 1.5 * added:  # too large for another reason, if at all
        return None
    if not evens:
        return "warning"
    # With all the mass at its two ends, a body has this much (the Bhatia-Davis inequality).
    ends = (_body_points(robot, link) - mended.center) @ way
    if left < -ends.min() * ends.max() < (left + added) / 1.1:
        # Makers' own files have calves like this, and four legs that agree may well be meant.
        return "warning" if has_twins else "error"
    return "warning" if added > 1.3 * way @ evens[0] @ way else None


def _body_points(robot: Robot, link: Link) -> Array:
    """A calf's inertia often takes in its foot, so the shapes fixed to a link count as its own."""
    poses = robot.link_poses(robot.home_q)
    to_link = inverse(poses[link.name])
    return shape_points(
        Shape(shape.geometry, to_link @ poses[name] @ shape.origin)
        for name in rigid_links(robot, link.name)
        for shape in (*robot.links[name].visuals, *robot.links[name].collisions)
    )
