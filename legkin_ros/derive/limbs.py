"""Finding a robot's tips, and which of its limbs are legs, from the tree and its geometry."""

from collections import Counter
from dataclasses import replace

import numpy as np

from legkin_ros.derive.bodies import (
    body_of,
    distance,
    joints_by_body,
    links_below,
    rigid_links,
    words_of,
)
from legkin_ros.derive.hands import JAW_WORDS, end_bodies, far_end
from legkin_ros.derive.mechanics import Poses
from legkin_ros.derive.shapes import outline
from legkin_ros.errors import UnknownNameError
from legkin_ros.model.parts import Joint, Leg, Link
from legkin_ros.model.problems import Problem
from legkin_ros.model.profile.profile import Tip
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen, inverse, transform

MIN_LEGS = 4  # with fewer a robot cannot stand by its servos alone, and they may well be arms
_NOT_LEGS = JAW_WORDS - {"claw", "grip"} | {"caster", "castor"}


def with_tips(robot: Robot, problems: list[Problem]) -> Robot:
    """`robot` with its tips, and its legs but for their corners and feet's size.

    Faults, and guesses that the user should know of, are added to `problems`.
    """
    named, axes = [], {}
    for entry in robot.profile.tips:
        try:
            robot, name = _add_tip(robot, entry, problems)
            named.append(name)
            if entry.axis:
                axes[name] = entry.axis
        except UnknownNameError as error:
            problems.append(Problem.unknown("tips", error))
    poses = robot.link_poses(robot.home_q)
    chosen = {body_of(robot, tip): tip for tip in reversed(named)}
    found = robot.tips or [far_end(robot, poses, body) for body in end_bodies(robot, poses)]
    ends = [_named_end(robot, chosen, tip) for tip in found]
    legs = []
    for tip, joints in _alike(robot, poses, ends).items():
        foot: str | None = tip
        hip, knee = (robot.joints[name] for name in joints[-2:])
        # By distances, not axes: a leg with a wrong axis is still a leg, for `check` to report.
        if distance(poses, knee.child, tip) < 0.2 * distance(poses, hip.child, knee.child):
            robot, foot = _add_foot(robot, poses, knee, problems)
            ends[ends.index(tip)] = foot or tip
        if foot:
            legs.append(Leg(foot, None, joints, 0.0))
    if not named and not legs:
        below = joints_by_body(robot)
        for k, tip in enumerate(ends):
            if len(jaws := below[body_of(robot, tip)]) == 1:
                robot, ends[k] = _add_tool(robot, poses, tip, jaws[0], problems)
    tips = tuple(dict.fromkeys(named or ends))
    legs = legs if len(legs) >= MIN_LEGS else []
    return replace(robot, tips=tips, tip_axes=axes, legs=tuple(legs))


def _named_end(robot: Robot, chosen: dict[str, str], tip: str) -> str:
    """The profile's tip for the limb that ends at `tip`. It may leave out a wheel or an ankle."""
    joints = [joint for joint in robot.path(tip) if joint.moves and not joint.mimic]
    calf = body_of(robot, joints[-1].parent) if len(joints) == 4 else ""
    return chosen.get(body_of(robot, tip)) or chosen.get(calf) or tip


def _add_tip(robot: Robot, tip: Tip, problems: list[Problem]) -> tuple[Robot, str]:
    parent = robot.link(tip.link).name
    if tip.offset is None and tip.name in (None, parent):
        return robot, parent
    name = tip.name or f"{parent}_tip"
    origin = frozen(transform(tip.offset or (0, 0, 0)))
    joint = Joint(f"{name}_joint", "fixed", parent, name, origin)
    if name in robot.links or joint.name in robot.joints:
        mend = "give the tip another name"
        problems.append(Problem("duplicate-name", "tips", f"{name!r} is taken", mend))
        return robot, parent
    links = {**robot.links, name: Link(name, added=True)}
    return replace(robot, links=links, joints={**robot.joints, joint.name: joint}), name


def _alike(robot: Robot, poses: Poses, ends: list[str]) -> dict[str, tuple[str, ...]]:
    """The limbs that look like legs, with their own joints: four or more of one build and size."""
    paths = {tip: [j for j in robot.path(tip) if j.moves and not j.mimic] for tip in ends}
    shared = Counter(joint.name for path in paths.values() for joint in path)
    limbs = {}
    thighs = {}
    for tip, path in paths.items():
        own = [joint for joint in path if shared[joint.name] == 1]
        if len(own) in (2, 3) and _may_be_a_leg(robot, poses, tip, path[: -len(own)], own):
            limbs[tip] = tuple(joint.name for joint in own)
            thighs[tip] = distance(poses, own[-2].child, own[-1].child)
    groups = [
        {
            other: limbs[other]
            for other in limbs
            if len(limbs[other]) == len(joints)
            and thighs[tip] / 1.5 < thighs[other] < thighs[tip] * 1.5
        }
        for tip, joints in limbs.items()
    ]
    largest = max(groups, key=len, default={})
    return largest if len(largest) >= MIN_LEGS and _surround(robot, poses, largest) else {}


def _may_be_a_leg(
    robot: Robot, poses: Poses, tip: str, above: list[Joint], own: list[Joint]
) -> bool:
    """Whether a limb with these joints of its `own` is neither a finger nor a caster."""
    words = {word for j in own for name in (j.name, j.child) for word in words_of(name)}
    if any(joint.type == "prismatic" for joint in own) or words & _NOT_LEGS:
        return False
    if len(above) > 2:  # an arm's; unless they hold up the whole trunk, as a test stand does
        carried = (robot.links[name].inertial for name in links_below(robot, above[-1].child))
        if sum(inertial.mass for inertial in carried if inertial) <= robot.mass / 2:
            return False
    return not _is_wheel(robot, poses, tip, own[-1])


def _is_wheel(robot: Robot, poses: Poses, tip: str, joint: Joint) -> bool:
    """Whether `joint` turns freely, and all that it carries lies evenly about its axis."""
    if joint.upper - joint.lower < 2 * np.pi:
        return False
    points, radii = _outline_in(robot, poses, joint.child)
    off_axis = np.cross(joint.axis, points)
    radius = (np.linalg.norm(off_axis, axis=1) + radii).max(initial=0.0)
    end = (inverse(poses[joint.child]) @ poses[tip])[:3, 3]
    if np.linalg.norm(np.cross(joint.axis, end)) >= 0.2 * radius or abs(joint.axis @ end) > radius:
        return False
    return bool(np.linalg.norm(off_axis.min(axis=0) + off_axis.max(axis=0)) < 0.2 * radius)


def _surround(robot: Robot, poses: Poses, limbs: dict[str, tuple[str, ...]]) -> bool:
    """Whether the limbs could hold up a body: not fingers in a row, or linkages in one plane."""
    knees = [robot.joints[joints[-1]] for joints in limbs.values()]
    points = np.array([poses[knee.child][:3, 3] for knee in knees])
    axes = np.array([poses[knee.child][:3, :3] @ knee.axis for knee in knees])
    length, width, _ = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    planar = abs(axes @ axes[0]).min() > 0.99 and np.ptp(points @ axes[0]) < 0.02 * length
    return bool(width > 0.02 * length and not planar)


def _add_tool(
    robot: Robot, poses: Poses, tip: str, jaw: Joint, problems: list[Problem]
) -> tuple[Robot, str]:
    """For a hand with one moving jaw and no tool frame, take the far end of its fixed jaw."""
    palm = body_of(robot, tip)
    hinge = distance(poses, palm, jaw.child)
    if distance(poses, palm, tip) > hinge:
        return robot, tip
    points, _ = _outline_in(robot, poses, palm)
    reach = np.linalg.norm(points, axis=1)
    where = f"link {palm!r}"
    mend = f"give the tool in a profile, as tips: [{{link: {palm}, offset: [x, y, z]}}]"
    if not len(reach) or reach.max() <= hinge:
        message = f"has a jaw but no tool frame, so the tip is {tip!r}, behind the jaw"
        problems.append(Problem("no-tool", where, message, mend, fatal=False))
        return robot, tip
    end = points[reach > 0.95 * reach.max()]
    x, y, z = (round(float(value), 4) + 0.0 for value in (end.min(axis=0) + end.max(axis=0)) / 2)
    message = f"has a jaw but no tool frame, so its shape's far end is taken, at {x:g} {y:g} {z:g}"
    problems.append(Problem("no-tool", where, message, mend, fatal=False))
    return _add_tip(robot, Tip(link=palm, offset=(x, y, z)), problems)


def _outline_in(robot: Robot, poses: Poses, body: str) -> tuple[Array, Array]:
    """`outline` of a rigid body, in the frame of its first link."""
    to_body = inverse(poses[body])
    links = [robot.links[name] for name in rigid_links(robot, body)]
    return outline(
        (shape, to_body @ poses[link.name])
        for link in links
        for shape in link.collisions or link.visuals
    )


def _add_foot(
    robot: Robot, poses: Poses, knee: Joint, problems: list[Problem]
) -> tuple[Robot, str | None]:
    """For a leg with no foot link, take the far end of the calf's shapes."""
    offset = _calf_end(robot, poses, knee)
    where = f"link {knee.child!r}"
    mend = f"give the foot in a profile, as tips: [{{link: {knee.child}, offset: [x, y, z]}}, ...]"
    if offset is None:
        problems.append(Problem("no-foot", where, "has no foot link or shape", mend, fatal=False))
        return robot, None
    x, y, z = (round(float(value), 6) + 0.0 for value in offset)
    message = f"has no foot link, so its shape's far end is taken, at {x:g} {y:g} {z:g}"
    problems.append(Problem("no-foot", where, message, mend, fatal=False))
    return _add_tip(robot, Tip(link=knee.child, offset=(x, y, z)), problems)


def _calf_end(robot: Robot, poses: Poses, knee: Joint) -> Array | None:
    centers, radii = _outline_in(robot, poses, knee.child)
    reach = np.linalg.norm(np.cross(knee.axis, centers), axis=1) + radii
    if not len(reach) or reach.max() <= 1.5 * radii[reach.argmax()]:
        return None
    if radii[reach.argmax()] > 0:
        return centers[reach.argmax()]
    end = centers[reach > 0.98 * reach.max()]
    return (end.min(axis=0) + end.max(axis=0)) / 2
