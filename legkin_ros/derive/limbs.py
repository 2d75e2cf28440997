"""Finding a robot's tips, and which of its limbs are legs, from the tree and its geometry."""

from collections import Counter
from dataclasses import replace

import numpy as np

from legkin_ros.derive.mechanics import Poses
from legkin_ros.derive.shapes import outline
from legkin_ros.errors import UnknownNameError
from legkin_ros.model.parts import Joint, Leg, Link
from legkin_ros.model.problems import Problem
from legkin_ros.model.profile.profile import Tip
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen, inverse, transform

MIN_LEGS = 4  # with fewer a robot cannot stand by its servos alone, and they may well be arms


def with_tips(robot: Robot, problems: list[Problem]) -> Robot:
    """Fill in the tips, and the legs but for their corners and feet's size."""
    named = []
    for entry in robot.profile.tips:
        try:
            robot, name = _add_tip(robot, entry, problems)
            named.append(name)
        except UnknownNameError as error:
            problems.append(Problem.unknown("tips", error))
    poses = robot.link_poses(robot.home_q)
    chosen = {body_of(robot, tip): tip for tip in reversed(named)}
    found = robot.tips or [_far_end(robot, poses, body) for body in _end_bodies(robot)]
    ends = [chosen.get(body_of(robot, tip), tip) for tip in found]
    legs = []
    for tip, joints in _alike(robot, poses, ends).items():
        foot: str | None = tip
        hip, knee = (robot.joints[name] for name in joints[-2:])
        # By distances, not axes: a leg with a wrong axis is still a leg, for `check` to report.
        if _distance(poses, knee.child, tip) < 0.2 * _distance(poses, hip.child, knee.child):
            robot, foot = _add_foot(robot, poses, knee, problems)
            ends[ends.index(tip)] = foot or tip
        if foot:
            legs.append(Leg(foot, None, joints, 0.0))
    tips = tuple(dict.fromkeys(named or ends))
    return replace(robot, tips=tips, legs=tuple(legs) if len(legs) >= MIN_LEGS else ())


def body_of(robot: Robot, link: str) -> str:
    """The first link of the rigid body that a link is part of."""
    moving = [joint for joint in robot.path(link) if joint.moves]
    return moving[-1].child if moving else robot.root


def rigid_links(robot: Robot, first: str) -> list[str]:
    """A link and all that is fixed below it."""
    links = [first]
    for joint in robot.joints.values():
        if not joint.moves and joint.parent in links:
            links.append(joint.child)
    return links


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


def _end_bodies(robot: Robot) -> list[str]:
    """The last body of each limb. A limb ends at a hand, not at its fingers."""
    below: dict[str, list[Joint]] = {robot.root: []}
    body = {robot.root: robot.root}
    for joint in robot.joints.values():
        body[joint.child] = joint.child if joint.moves else body[joint.parent]
        if joint.moves:
            below[joint.child] = []
            below[body[joint.parent]].append(joint)
    driven_below: dict[str, int] = {}
    for link in reversed(below):
        depths = [driven_below[j.child] + (j.mimic is None) for j in below[link]]
        driven_below[link] = max(depths, default=0)

    def ends(link: str, above: int) -> list[str]:
        joints = below[link]
        if not joints or (len(joints) > 1 and above > 2 * driven_below[link]):
            return [link]
        # A branch of mimics beside a driven one is a linkage, not a limb.
        driven = [j for j in joints if j.mimic is None or driven_below[j.child]] or joints
        return [end for j in driven for end in ends(j.child, above + (j.mimic is None))]

    return ends(robot.root, 0) if below[robot.root] else []


def _far_end(robot: Robot, poses: Poses, body: str) -> str:
    """The link of a body farthest from its joint; of several in one place, the last."""
    links = reversed(rigid_links(robot, body))
    return max(links, key=lambda link: round(_distance(poses, body, link), 6))


def _alike(robot: Robot, poses: Poses, ends: list[str]) -> dict[str, tuple[str, ...]]:
    """The limbs that look like legs, with their own joints: four or more of one build and size."""
    paths = {tip: [j for j in robot.path(tip) if j.moves and not j.mimic] for tip in ends}
    shared = Counter(joint.name for path in paths.values() for joint in path)
    limbs = {}
    thighs = {}
    for tip, path in paths.items():
        own = [joint for joint in path if shared[joint.name] == 1]
        if len(own) in (2, 3) and all(joint.type != "prismatic" for joint in own):
            limbs[tip] = tuple(joint.name for joint in own)
            thighs[tip] = _distance(poses, own[-2].child, own[-1].child)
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
    return largest if len(largest) >= MIN_LEGS else {}


def _distance(poses: Poses, first: str, second: str) -> float:
    return float(np.linalg.norm(poses[first][:3, 3] - poses[second][:3, 3]))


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
    to_calf = inverse(poses[knee.child])
    links = [robot.links[name] for name in rigid_links(robot, knee.child)]
    centers, radii = outline(
        (shape, to_calf @ poses[link.name])
        for link in links
        for shape in link.collisions or link.visuals
    )
    reach = np.linalg.norm(np.cross(knee.axis, centers), axis=1) + radii
    if not len(reach) or reach.max() <= 1.5 * radii[reach.argmax()]:
        return None
    if radii[reach.argmax()] > 0:
        return centers[reach.argmax()]
    end = centers[reach > 0.98 * reach.max()]
    return (end.min(axis=0) + end.max(axis=0)) / 2
