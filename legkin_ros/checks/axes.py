"""Wrong axes and mixed mirroring, from how the four feet move.

Turning four like joints by the same angle must move the feet alike, or as mirror images. Each
such convention splits the four directions evenly, so three against one is always a fault; and so
is a left and right pair whose limits let them swing only to opposite sides. The joints to blame are
the fewest whose reversal mends both, in the most usual convention.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from legkin_ros.checks.corners import FL, FR, RL, RR, SIDE_PAIRS, like_joints, zero_poses
from legkin_ros.checks.finding import Finding
from legkin_ros.derive.mechanics import Poses
from legkin_ros.derive.stance import leg_length
from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

X, Y, Z = range(3)
Corners = tuple[int, ...]

# What counts against an explanation. A hint only orders those that fit the model equally well.
_LIMITS_CLASH, _REVERSAL, _UNUSUAL, _HINT = 40, 8, 4, 1


@dataclass(frozen=True, eq=False)
class _Level:
    """Four like joints at zero, in the upright frame."""

    joints: list[Joint]
    frames: Array  # (4, 3, 3)
    axes: Array  # (4, 3)

    @property
    def about(self) -> int | None:
        """The trunk's axis that all four turn about, more or less."""
        return next((i for i in (X, Z, Y) if np.all(np.abs(self.axes[:, i]) > 0.5)), None)

    def signs(self, reversed_: Corners = ()) -> Array:
        signs = np.sign(self.axes[:, self.about])
        signs[list(reversed_)] *= -1
        return signs

    def middles(self, reversed_: Corners = ()) -> Array:
        """The middle of each range, as an angle that is equal in mirror images."""
        middles = [(j.lower + j.upper) / 2 if j.upper - j.lower < 7 else 0.0 for j in self.joints]
        mirror = (1, 1, 1, 1) if self.about == Y else (1, -1, 1, -1)
        return self.signs(reversed_) * mirror * middles

    def clashes(self, reversed_: Corners = ()) -> int:
        """How many left and right pairs have ranges that lie to opposite sides."""
        middles = self.middles(reversed_)
        pairs = [(middles[left], middles[right]) for left, right in SIDE_PAIRS]
        return sum(abs(a + b) < 0.25 * abs(a - b) and abs(a) > 0.01 for a, b in pairs)

    def turned(self, first: int, second: int) -> bool:
        """Whether two legs' frames are half a turn apart."""
        return bool(np.sum(self.frames[first] * self.frames[second]) < -0.9)

    def turned_alone(self, corner: int) -> bool:
        return all(self.turned(corner, other) for other in range(4) if other != corner)

    def names(self, corners: Corners) -> str:
        return " and ".join(self.joints[corner].name for corner in corners)


def axis_findings(robot: Robot) -> list[Finding]:
    """The leg joints of `robot` whose axes disagree with those of the other legs."""
    poses = zero_poses(robot)
    levels = [_level(joints, poses) for joints in like_joints(robot)]
    if not levels:
        return []
    findings = [finding for level in levels for finding in _wrong_direction(level)]
    suspects = {c for c in range(4) if any(level.turned_alone(c) for level in levels)}
    copied = _copied_legs(levels)
    in_turned_leg: dict[int, list[str]] = defaultdict(list)
    # The knee first: its limits are the best evidence, and a faulty leg is suspect at the hip too.
    for level in (level for level in reversed(levels) if level.about is not None):
        (cost, blamed), (next_cost, other) = _explanations(robot, level, suspects, copied)[:2]
        if len(blamed) == 1 and next_cost - cost < _UNUSUAL:
            findings.append(_either(level, blamed[0], other[0], tied=cost == next_cost))
            continue
        suspects.update(blamed)
        for corner in blamed:
            if level.turned_alone(corner) or (len(blamed) == 2 and _sides_turned(level)):
                in_turned_leg[corner].insert(0, level.joints[corner].name)
            else:
                findings.append(_wrong_sign(level, corner, blamed))
        if not blamed:
            findings += _sides_opposed(level)
    for corner, names in sorted(in_turned_leg.items()):
        findings.append(_turned_and_reversed(levels, corner, names))
    if not in_turned_leg:
        findings += _two_styles(levels[0])
    return findings + list(_unlike_sides(robot, poses, levels[0]))


def _level(joints: list[Joint], poses: Poses) -> _Level:
    frames = np.array([poses[joint.child][:3, :3] for joint in joints])
    axes = np.array([frame @ joint.axis for frame, joint in zip(frames, joints, strict=True)])
    return _Level(joints, frames, axes)


def _copied_legs(levels: list[_Level]) -> bool:
    """Whether the legs are one leg copied four times, with no frame or swinging axis turned.

    Such files give their roll joints one axis too, and so the odd one is the fault.
    """
    swings = np.concatenate([level.axes for level in levels[-2:]])
    frames = np.concatenate([level.frames for level in levels])
    return np.allclose(swings, swings[0], atol=0.01) and np.allclose(frames, np.eye(3), atol=0.01)


def _explanations(
    robot: Robot, level: _Level, suspects: set[int], copied: bool
) -> list[tuple[int, Corners]]:
    """Each set of joints whose reversal leaves a convention, with its cost, likeliest first."""
    table = robot.profile.hardware.joints if robot.profile.hardware else {}
    mounts = [table[joint.name].sign for joint in level.joints if joint.name in table]
    ranked = []
    for corners in (c for count in range(3) for c in combinations((FR, RR, FL, RL), count)):
        signs = level.signs(corners)
        if signs.prod() < 0:
            continue
        cost = _LIMITS_CLASH * level.clashes(corners) + _REVERSAL * len(corners)
        cost -= _UNUSUAL * len(suspects.intersection(corners)) * (level.about != Y)
        cost += 2 * _UNUSUAL * (signs[FL] != signs[RL])
        if level.about == Y:
            cost += _UNUSUAL * (signs[FL] != signs[FR])
            # Either side could be the wrong one: take the one that is turned, or else the right.
            left_turned = _sides_turned(level) and np.trace(level.frames[FL]) < -0.9
            cost += _HINT * (len(corners) == 2 and (FL in corners) != left_turned)
        else:
            # Like axes are mostly written positive, and mirrored ones mostly swing outwards.
            as_written = robot.base_pose[level.about, :3].sum() if signs[FL] == signs[FR] else 1
            cost += _HINT * (signs[FL] * as_written < 0)
            cost += _HINT * (copied and len(mounts) < 4 and signs[FL] != signs[FR])
            # Left and right roll motors face the same way on nearly every robot.
            if len(mounts) == 4:
                cost += 2 * _HINT * (signs[FL] * mounts[FL] != signs[FR] * mounts[FR])
        ranked.append((int(cost), corners))
    # Two reversals always turn one convention into another, so only the limits can call for them.
    needed = [(cost, corners) for cost, corners in ranked if len(corners) < 2 or level.clashes()]
    return [*sorted(needed), (10**6, ())]


def _axis_tag(axis: Array) -> str:
    return '<axis xyz="{:.6g} {:.6g} {:.6g}"/>'.format(*np.round(axis, 9) + 0.0)


def _reversal(level: _Level, corner: int, blamed: Corners) -> str:
    joint = level.joints[corner]
    text = _axis_tag(-joint.axis)
    if level.clashes(blamed):
        text += f" and limits {-joint.upper:g} to {-joint.lower:g}"
    return text


def _way(level: _Level, corner: int) -> str:
    """Where a positive angle takes a foot that hangs, or for a yaw joint, sticks out sideways."""
    positive = level.signs()[corner] > 0
    if level.about == Y:
        return "backwards" if positive else "forwards"
    left = corner in (FL, RL)
    if level.about == X:
        return "outwards" if positive == left else "inwards"
    return "backwards" if positive == left else "forwards"


def _ways(level: _Level) -> str:
    ways = (f"{name} {_way(level, c)}" for c, name in enumerate(("FL", "FR", "RL", "RR")))
    return f"a positive angle swings the feet {', '.join(ways)}"


def _wrong_sign(level: _Level, corner: int, blamed: Corners) -> Finding:
    message = f"turns the wrong way: {_ways(level)}"
    mend = f"give it {_reversal(level, corner, blamed)}"
    if len(blamed) == 2:
        message += ", and the limits bend the two sides opposite ways"
        mend += " (or reverse the other side's, if this side bends as it should)"
    mend += "; a motor that is mounted mirrored is a sign in the servo table"
    return Finding("error", "axis-sign", level.joints[corner].name, message, mend)


def _either(level: _Level, corner: int, other: int, *, tied: bool) -> Finding:
    """With even limits, one reversed roll joint is as near to one convention as to the other."""

    def cure(c: int) -> str:
        signs = level.signs((c,))
        convention = "the same way" if signs[FL] == signs[FR] else "as mirror images"
        change = _reversal(level, c, (c,))
        return f"for left and right to move {convention}, give {level.joints[c].name} {change}"

    first, second = level.joints[corner].name, level.joints[other].name
    message = f"turns the wrong way{'' if tied else f' (or, less likely, {second} does)'}"
    where = f"{first} or {second}" if tied else first
    mend = f"{cure(corner)}; or, {cure(other)}"
    return Finding("error", "axis-sign", where, f"{message}: {_ways(level)}", mend)


def _sides_turned(level: _Level) -> bool:
    return all(level.turned(*pair) for pair in SIDE_PAIRS)


def _sides_opposed(level: _Level) -> Iterator[Finding]:
    """No mirror gives this, but with no limits to show what is meant it may be on purpose."""
    signs = level.signs()
    if level.about == Y and signs[FL] != signs[FR] and np.all(np.abs(level.middles()) <= 0.01):
        code = "mixed-mirroring" if _sides_turned(level) else "axis-sign"
        message = f"left and right turn opposite ways: {_ways(level)}"
        mend = "unless you mean that, reverse these axes and put the sign in the servo table"
        yield Finding("warning", code, level.names((FR, RR)), message, mend)


def _turned_and_reversed(levels: list[_Level], corner: int, names: list[str]) -> Finding:
    level = next(level for level in levels if level.turned_alone(corner) or _sides_turned(level))
    message = (
        "turns its leg by 180° from the one opposite, and the axes do not allow for that: "
        f"the foot goes the wrong way under {', '.join(names)}"
    )
    mend = "mirror in one way only: take the half turn out of this <origin>, or reverse those axes"
    return Finding("error", "mixed-mirroring", level.joints[corner].name, message, mend)


def _two_styles(level: _Level) -> Iterator[Finding]:
    for corner in filter(level.turned_alone, range(4)):
        message = "turns its leg by 180°, while the other legs are mirrored by their axes"
        mend = "build all four in one way, or the next edit is likely to break one"
        yield Finding("warning", "mixed-mirroring", level.joints[corner].name, message, mend)


def _wrong_direction(level: _Level) -> Iterator[Finding]:
    lines = np.abs(level.axes)  # the same in every mirror image
    agree = lines @ lines.T > math.cos(math.radians(40))
    for corner, joint in enumerate(level.joints):
        others = [other for other in range(4) if other != corner]
        if agree[np.ix_(others, others)].all() and not agree[corner, others].any():
            mate = (corner + 2) % 4
            message = "turns about another axis than the same joint of the other three legs"
            likely = _axis_tag(level.frames[corner].T @ level.axes[mate])
            mend = f"give it {likely} or mend its <origin>; with no <axis> a joint turns about x"
            yield Finding("error", "axis-direction", joint.name, message, mend)


def _unlike_sides(robot: Robot, poses: Poses, hips: _Level) -> Iterator[Finding]:
    middle = np.mean([poses[joint.child][:3, 3] for joint in hips.joints], axis=0)
    for left, right in SIDE_PAIRS:
        tips = robot.legs[left].tip, robot.legs[right].tip
        a, b = (poses[tip][:3, 3] - middle for tip in tips)
        gap = np.linalg.norm(a - b * (1, -1, 1))
        if gap > 0.05 * leg_length(robot, robot.legs[left]):
            message = f"with every joint at zero they are {gap * 1000:.0f} mm from mirror images"
            mend = "compare the <origin> tags of the two legs' joints"
            yield Finding("warning", "leg-asymmetry", " and ".join(tips), message, mend)
