"""Finding the closed loops that were cut open to make a URDF, which can hold only a tree."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from lxml import etree

from legkin_ros.model.problems import Problem
from legkin_ros.model.robot import Robot

_TOGETHER = 5  # decimals of a metre to which two frames must agree
_LEAST_JOINTS = 3  # what a four-bar linkage has left; jaws that merely touch have fewer


def open_loops(robot: Robot, root: etree._Element) -> Iterator[Problem]:
    """A warning for each loop that `robot`, read from the element `root`, leaves open."""
    pairs = {frozenset(pair): pair for pair in (*_declared(root), *_closing_frames(robot))}
    for first, second in pairs.values():
        if first not in robot.links or second not in robot.links:
            continue
        paths = robot.path(first), robot.path(second)
        loop = [j for path in paths for j in path if not (j in paths[0] and j in paths[1])]
        if len(driven := [j.name for j in loop if j.moves and not j.mimic]) > 1:
            message = f"is left open, so all of its joints are driven: {', '.join(driven)}"
            mend = "give the passive ones a <mimic>, or model the linkage as a serial chain"
            where = f"the loop from {first!r} to {second!r}"
            yield Problem("closed-loop", where, message, mend, fatal=False)


def _declared(root: etree._Element) -> Iterator[tuple[str, str]]:
    """The joints that Gazebo, Drake and Isaac Sim add to the tree."""
    for joint in root.xpath("gazebo/joint | loop_joint"):
        ends = joint.xpath("parent | child | link1 | link2")
        if len(ends) == 2:
            first, second = (end.get("link") or (end.text or "").strip() for end in ends)
            yield first, second


def _closing_frames(robot: Robot) -> Iterator[tuple[str, str]]:
    """Pairs that onshape-to-robot has named so, and bare frames that meet at zero."""
    for name in robot.links:
        if match := re.fullmatch(r"(closing_.*)_1", name):
            yield name, f"{match[1]}_2"
    parents = {joint.parent for joint in robot.joints.values()}
    ends = [j.child for j in robot.joints.values() if not j.moves and j.child not in parents]
    bare = [name for name in ends if not (robot.links[name].visuals + robot.links[name].collisions)]
    if len(bare) < 2:
        return
    poses = robot.link_poses(robot.home_q)
    places: dict[tuple[float, ...], dict[frozenset[str], str]] = defaultdict(dict)
    for name in bare:
        moving = frozenset(j.name for j in robot.path(name) if j.moves and not j.mimic)
        places[tuple(poses[name][:3, 3].round(_TOGETHER) + 0.0)].setdefault(moving, name)
    for frames in places.values():
        for a, b in combinations(list(frames)[:10], 2):
            # On one limb, frames meet wherever the joints between them have a common point.
            if a - b and b - a and len(a ^ b) >= _LEAST_JOINTS:
                yield frames[a], frames[b]
