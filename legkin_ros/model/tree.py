"""Links and joints into a tree, or the reasons why they are not one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from legkin_ros.errors import UnknownNameError
from legkin_ros.model.parts import Joint, Link, Mimic
from legkin_ros.model.problems import Problem
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import frozen

MAX_LINKS = 1000
MAX_MOVING_JOINTS = 200
MAX_DEPTH = 128  # joints from the root to any link; no more than a Chain takes
_HINTS = 50  # looking for a close name is slow, so a flood of faults gets no hints

Part = TypeVar("Part", Link, Joint)


def assemble(
    name: str, links: Sequence[Link], joints: Sequence[Joint], problems: list[Problem]
) -> Robot | None:
    """A robot called `name`: the largest tree that `links` and `joints` make.

    Siblings keep the file's order. Faults are added to `problems`.
    """
    by_name = _unique(links, "link", problems)
    if "world" in {joint.parent for joint in joints}:
        by_name.setdefault("world", Link("world"))  # Gazebo lets a file leave it undeclared
    parents = _parents(by_name, joints, problems)
    _unique(joints, "joint", problems)
    children = defaultdict(list)
    for joint in parents.values():
        children[joint.parent].append(joint)
    trees = {root: _descend(root, children) for root in by_name if root not in parents}
    reached = {joint.child for tree in trees.values() for joint, _ in tree}
    if looped := [link for link in parents if link not in reached]:
        link = looped[0]
        for _ in parents:  # climbing ends up on the loop itself
            link = parents[link].parent
        mend = "a URDF is a tree: remove one joint of the loop"
        problems.append(Problem("not-a-tree", f"link {link!r}", "hangs from itself", mend))
    if not by_name:
        mend = "is it only macros, for another file to include?"
        problems.append(Problem("not-a-tree", "the file", "has no links", mend))
    if not trees:
        return None
    root = max(trees, key=lambda link: len(trees[link]))
    for stray in trees:
        if stray != root:
            message = f"is not joined to {root!r}"
            mend = "add a joint that has it as its child, or remove it"
            problems.append(Problem("not-a-tree", f"link {stray!r}", message, mend))
    if any(depth > MAX_DEPTH for _, depth in trees[root]):
        message = f"has a chain of over {MAX_DEPTH} joints"
        problems.append(Problem("too-large", "the file", message, "shorten it"))
        return None
    if sum(joint.moves for joint in joints) > MAX_MOVING_JOINTS:
        message = f"has over {MAX_MOVING_JOINTS} moving joints"
        problems.append(Problem("too-large", "the file", message, "fix or remove some"))
        return None
    ordered: dict[str, Joint] = {}
    for joint, _ in trees[root]:
        # Only in a file already refused: a stand-in name lets the rest be checked.
        label = f"{joint.name} ({joint.child})" if joint.name in ordered else joint.name
        ordered[label] = replace(joint, name=label)
    kept = {link: by_name[link] for link in [root, *(j.child for j in ordered.values())]}
    resolved = {n: _resolved(j, ordered, problems) for n, j in ordered.items()}
    return Robot(name, root, kept, resolved)


def without_root(robot: Robot) -> Robot:
    """The robot set free of a world link, from which one joint hangs."""
    first, *rest = robot.joints.values()
    links = {name: link for name, link in robot.links.items() if name != robot.root}
    joints = {joint.name: joint for joint in rest}
    return replace(robot, root=first.child, links=links, joints=joints, floating=True)


def _unique(parts: Sequence[Part], kind: str, problems: list[Problem]) -> dict[str, Part]:
    by_name: dict[str, Part] = {}
    for part in parts:
        if by_name.setdefault(part.name, part) is not part:
            where = f"{kind} {part.name!r}"
            problems.append(Problem("duplicate-name", where, "is defined twice", "rename one"))
    return by_name


def _parents(
    links: Mapping[str, Link], joints: Sequence[Joint], problems: list[Problem]
) -> dict[str, Joint]:
    """The joint that each link hangs from."""
    parents: dict[str, Joint] = {}
    for joint in joints:
        if unknown := [link for link in (joint.parent, joint.child) if link not in links]:
            where = f"joint {joint.name!r}"
            if len(problems) < _HINTS:
                error = UnknownNameError("link", unknown[0], "the file", links)
                problems.append(Problem.unknown(where, error, "unknown-link"))
            else:
                message = f"no link {unknown[0]!r} in the file"
                problems.append(Problem("unknown-link", where, message, "mend the name"))
        elif (first := parents.setdefault(joint.child, joint)).name != joint.name:
            message = f"is the child of both {first.name!r} and {joint.name!r}, which makes a loop"
            mend = "a URDF is a tree: remove one, or mend its child"
            problems.append(Problem("not-a-tree", f"link {joint.child!r}", message, mend))
    return parents


def _descend(root: str, children: Mapping[str, list[Joint]]) -> list[tuple[Joint, int]]:
    """The joints below a link, depth first, each with its depth."""
    found = []
    stack = [(joint, 1) for joint in reversed(children[root])]
    while stack:
        joint, depth = stack.pop()
        found.append((joint, depth))
        stack += [(child, depth + 1) for child in reversed(children[joint.child])]
    return found


def _resolved(joint: Joint, joints: Mapping[str, Joint], problems: list[Problem]) -> Joint:
    mimic = _leader(joint, joints, problems)
    if mimic is None or joints[mimic.joint].moves:
        return replace(joint, mimic=mimic)
    message = f"mimics the fixed joint {mimic.joint!r}, so it is fixed too"
    mend = "make it fixed, or mimic a joint that moves"
    problems.append(Problem("bad-mimic", f"joint {joint.name!r}", message, mend, fatal=False))
    return Joint(joint.name, "fixed", joint.parent, joint.child, frozen(joint.pose(mimic.offset)))


def _leader(joint: Joint, joints: Mapping[str, Joint], problems: list[Problem]) -> Mimic | None:
    """A mimic of a mimic, restated in terms of the joint that is really driven."""
    mimic = joint.mimic
    if mimic is None:
        return None
    where = f"joint {joint.name!r}"
    for _ in joints:
        leader = joints.get(mimic.joint)
        if leader is None:
            moving = [name for name, other in joints.items() if other.moves and other is not joint]
            error = UnknownNameError("moving joint", mimic.joint, "the file to mimic", moving)
            problems.append(Problem.unknown(where, error, "bad-mimic"))
            return None
        if (above := leader.mimic) is None:
            return mimic
        offset = mimic.multiplier * above.offset + mimic.offset
        mimic = Mimic(above.joint, mimic.multiplier * above.multiplier, offset)
    problems.append(Problem("bad-mimic", where, "mimics in a circle", "mimic a driven joint"))
    return None
