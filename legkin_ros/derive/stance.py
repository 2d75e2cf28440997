"""A standing pose from the legs' geometry: feet under the hips, knees bent."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from statistics import median

import numpy as np

from legkin_ros.derive.heading import upright, with_corners
from legkin_ros.derive.mechanics import Poses, center_of_mass
from legkin_ros.derive.rest_pose import rest_pose
from legkin_ros.derive.shapes import outline
from legkin_ros.model import forward
from legkin_ros.model.forward import Frame, advance, as_frame, as_poses
from legkin_ros.model.parts import Joint, Leg
from legkin_ros.model.problems import Problem
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen, inverse, transform

NATURAL_STANCE = 0.7  # of the leg's length: a knee near a right angle
OFF_CENTRE = 0.02  # m that the centre of mass may lie ahead of or behind the feet's middle
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class _Linkage:
    """A leg as lines in space at zero, in the upright frame."""

    axes: Array  # (joints, 3)
    points: Array  # one on each axis
    foot: Array
    lower: Array
    upper: Array

    def posed(self, q: Array) -> tuple[Array, Array]:
        """For (n, joints) angles: the axes, and the points with the foot after them."""
        first, *links = self._frames
        frames = [first]
        for turn, link in zip(np.exp(1j * q.T), links, strict=True):
            frames.append(advance(frames[-1], turn, 0.0, link))
        poses = as_poses(frames, (len(q),))
        return poses[:, :-1, :3, 2], poses[:, :, :3, 3]

    @cached_property
    def _frames(self) -> list[Frame]:
        """The first joint's frame, then each later one and the foot's in the one before."""
        poses = [
            transform(point) @ forward.upright(*axis)
            for point, axis in zip(self.points, self.axes.tolist(), strict=True)
        ]
        poses = [np.eye(4), *poses, transform(self.foot)]
        return [as_frame(inverse(before) @ pose) for before, pose in pairwise(poses)]

    @property
    def middle(self) -> Array:
        """Mid-range, or zero for a joint that turns freely."""
        narrow = self.upper - self.lower < 2 * np.pi
        ends = np.where(narrow, [self.lower, self.upper], 0.0)
        return np.clip(ends.mean(axis=0), self.lower, self.upper)

    @property
    def segments(self) -> tuple[float, float]:
        """The lengths of thigh and calf, square to the knee's axis."""
        spans = np.cross(self.axes[-1], [self.points[-2], self.foot] - self.points[-1])
        thigh, calf = np.linalg.norm(spans, axis=1)
        return thigh, calf

    @property
    def sprawls(self) -> bool:
        """Like a spider's leg, it swings about the vertical."""
        return bool(abs(self.axes[0] @ _UP) > 0.7)


def leg_length(robot: Robot, leg: Leg) -> float:
    """Thigh plus calf."""
    return float(sum(_linkage(robot, leg, np.eye(3)).segments))


def with_stance(robot: Robot, problems: list[Problem]) -> Robot:
    """`robot` with its legs' corners, feet and home angles, and the pose of its base.

    A stance that the legs cannot take is noted in `problems`.
    """
    turn = upright(robot)
    base_pose = np.eye(4)
    base_pose[:3, :3] = turn
    robot = replace(robot, legs=with_corners(robot, turn), base_pose=frozen(base_pose))
    if not robot.legs:
        base_pose[2, 3] = -_lowest(robot) if robot.floating else 0.0
        return replace(robot, base_pose=frozen(base_pose))
    if not {name for leg in robot.legs for name in leg.joints} <= robot.profile.home.keys():
        robot = _stand(robot, problems)
    poses = _upright_poses(robot)
    legs = tuple(replace(leg, foot_radius=_foot_radius(robot, poses, leg)) for leg in robot.legs)
    if robot.root != "world":
        base_pose[2, 3] = -_floor(legs, poses)
    return replace(robot, legs=legs, base_pose=frozen(base_pose))


def standing_height(robot: Robot) -> float | None:
    """The value of the profile's `standing_height` that gives this home pose, if one does."""
    if not robot.legs:
        return None
    poses = _upright_poses(robot)
    height = float(poses[_trunk(robot)][2, 3] - _floor(robot.legs, poses))
    # The pose that is there, perhaps from a keyframe, must have no say.
    stated: dict[str, object] = {"standing_height": height, "stance": None, "home": {}}
    bare = replace(robot, profile=robot.profile.model_copy(update=stated))
    problems: list[Problem] = []
    again = with_stance(replace(bare, home=rest_pose(bare)), problems)
    same = np.allclose(again.home_q, robot.home_q, atol=1e-3)
    return height if same and height > 0 and not problems else None


def _upright_poses(robot: Robot) -> Poses:
    return {name: robot.base_pose @ p for name, p in robot.link_poses(robot.home_q).items()}


def _floor(legs: tuple[Leg, ...], poses: Poses) -> float:
    return min(poses[leg.tip][2, 3] - leg.foot_radius for leg in legs)


def _lowest(robot: Robot) -> float:
    poses = _upright_poses(robot)
    centers, radii = outline((s, poses[n]) for n in poses for s in robot.links[n].collisions)
    return float(np.min(centers[:, 2] - radii, initial=0.0))


def _stand(robot: Robot, problems: list[Problem]) -> Robot:
    profile = robot.profile
    linkages = [_linkage(robot, leg, robot.base_pose[:3, :3]) for leg in robot.legs]
    spots = np.array([_spot(linkage, profile.stance) for linkage in linkages])
    level = median(spots[:, 2])  # NumPy's would import its masked arrays
    targets = np.column_stack([spots[:, :2], np.full(len(spots), level)])
    # The feet's thickness and the centre of mass depend on the pose, so go round again.
    for _ in range(8):
        solved = [_reach(*pair) for pair in zip(linkages, targets, strict=True)]
        home = dict(robot.home)
        for leg, (q, _) in zip(robot.legs, solved, strict=True):
            home |= dict(zip(leg.joints, q.tolist(), strict=True))
        robot = replace(robot, home=home)
        poses = _upright_poses(robot)
        radii = np.array([_foot_radius(robot, poses, leg) for leg in robot.legs])
        floor = level - radii.mean()
        if profile.standing_height:
            floor = poses[_trunk(robot)][2, 3] - profile.standing_height
        shift = _shift(robot, poses, spots[:, 0], targets[0, 0] - spots[0, 0])
        better = np.column_stack([spots[:, 0] + shift, spots[:, 1], floor + radii])
        if np.abs(better - targets).max() < 1e-7:
            break
        targets = better
    asked = "standing_height" if profile.standing_height else "stance" if profile.stance else None
    for leg, (_, miss) in zip(robot.legs, solved, strict=True):
        if miss > 1e-3:
            message = f"misses its place in the standing pose by {miss * 1000:.0f} mm"
            mend = f"change {asked}" if asked else "give a stance or a home pose in a profile"
            mend += ", or check the leg's axes and limits"
            problems.append(Problem("cannot-stand", f"leg {leg.tip!r}", message, mend, bool(asked)))
    return replace(robot, home={**robot.home, **profile.home})


def _trunk(robot: Robot) -> str:
    return next(iter(robot.joints.values())).child if robot.root == "world" else robot.root


def _shift(robot: Robot, poses: Poses, feet_x: Array, shifted: float) -> float:
    """How far forward the feet must go for the weight to fall near the middle of them."""
    if robot.mass <= 0:
        return shifted
    span = float(np.ptp(feet_x))
    slack = min(span / 6, OFF_CENTRE)
    offset = center_of_mass(robot, poses)[0] - feet_x.mean()
    return float(np.clip(offset - np.clip(offset, -slack, slack), -span / 3, span / 3))


def _linkage(robot: Robot, leg: Leg, turn: Array) -> _Linkage:
    q = robot.home_q.copy()
    q[[robot.index(name) for name in leg.joints]] = 0.0
    poses = robot.link_poses(q)
    joints: list[Joint] = [robot.joints[name] for name in leg.joints]
    return _Linkage(
        np.array([turn @ poses[joint.child][:3, :3] @ joint.axis for joint in joints]),
        np.array([turn @ poses[joint.child][:3, 3] for joint in joints]),
        turn @ poses[leg.tip][:3, 3],
        np.array([joint.lower for joint in joints]),
        np.array([joint.upper for joint in joints]),
    )


def _spot(leg: _Linkage, stance: float | None) -> Array:
    """Where the foot belongs."""
    axes, points = (array[0] for array in leg.posed(_neutral(leg)[None]))
    across, hip, foot = axes[-1], points[-3], points[-1]
    hip = hip + across * (across @ (foot - hip))  # into the plane that the foot swings in
    thigh, calf = leg.segments
    if leg.sprawls:
        out = np.cross(across, _UP)
        out *= np.sign(out @ (points[-2] - points[0])) or 1.0
        if len(leg.axes) == 2:  # the first joint cannot lift, so the calf alone reaches down
            drop = (stance or NATURAL_STANCE) * calf
            return hip + out * (thigh + np.sqrt(calf**2 - drop**2)) - _UP * drop
        drop = stance * (thigh + calf) if stance else NATURAL_STANCE * calf
        rise = min(abs(drop - calf), thigh)  # of the knee, with the calf upright
        return hip + out * np.sqrt(thigh**2 - rise**2) - _UP * drop
    if stance:
        return hip - _UP * stance * (thigh + calf)
    q = np.tile(leg.middle, (65, 1))
    half = min(np.pi, (leg.upper[-1] - leg.lower[-1]) / 2)
    q[:, -1] += np.linspace(-half, half, len(q))
    axes, points = leg.posed(q)
    reach = np.linalg.norm(np.cross(axes[:, -1], points[:, -1] - points[:, -3]), axis=1)
    spare = 0.2 * np.ptp(reach)
    natural = NATURAL_STANCE * (thigh + calf)
    return hip - _UP * np.clip(natural, reach.min() + spare, reach.max() - spare)


def _neutral(leg: _Linkage) -> Array:
    """Angles near zero at which the knee's axis is level, so the leg swings in an upright plane."""
    q = np.clip(0.0, leg.lower, leg.upper)
    for i in range(len(q) - 1):
        if leg.sprawls or abs(leg.axes[i] @ leg.axes[-1]) > 0.9:
            continue
        trial = np.tile(q, (2, 1))
        trial[:, i] = 0, np.pi / 2
        at_zero, at_quarter = leg.posed(trial)[0][:, -1] @ _UP
        levels = np.arctan2(-at_zero, at_quarter) + np.pi * np.arange(-2, 3)
        q[i] = np.clip(levels[np.abs(levels - leg.middle[i]).argmin()], leg.lower[i], leg.upper[i])
    return q


def _reach(leg: _Linkage, target: Array) -> tuple[Array, float]:
    """The most natural angles that put the foot there, and by how far they miss."""
    neutral = _neutral(leg)
    starts = np.array(list(product((-2.4, -0.8, 0.8, 2.4), repeat=2)))
    q = np.tile(neutral, (len(starts), 1))
    swings = [i for i in range(len(neutral)) if abs(leg.axes[i] @ leg.axes[-1]) > 0.9][-2:]
    q[:, swings] = starts[:, -len(swings) :]
    damping = (1e-3 * sum(leg.segments)) ** 2 * np.eye(len(neutral))
    for _ in range(20):
        axes, points = leg.posed(q)
        rows = np.cross(axes, points[:, -1:] - points[:, :-1])
        error = (target - points[:, -1])[:, :, None]
        step = np.linalg.solve(rows @ rows.transpose(0, 2, 1) + damping, rows @ error)[:, :, 0]
        q += step / np.maximum(1.0, np.abs(step).max(axis=1, keepdims=True) / 0.6)
        if np.abs(step).max() < 1e-10:
            break
    q = leg.middle + (q - leg.middle + np.pi) % (2 * np.pi) - np.pi
    q = np.clip(q, leg.lower, leg.upper)
    _, points = leg.posed(q)
    miss = np.linalg.norm(target - points[:, -1], axis=1)
    knee_way = (points[:, -2] - (points[:, -3] + points[:, -1]) / 2) @ _knee_direction(leg)
    others = np.delete(q - neutral, swings, axis=1)
    ranking = (np.abs(q - leg.middle).sum(axis=1), knee_way < 0, np.abs(others).sum(axis=1) > 0.5)
    best = np.lexsort((*ranking, np.round(miss, 4)))[0]
    return np.round(q[best], 9) + 0.0, float(miss[best])


def _knee_direction(leg: _Linkage) -> Array:
    """As the zero pose has the knee, if that is a stance already; otherwise backwards."""
    if leg.sprawls:
        return _UP
    hip, knee = leg.points[-2:]
    length = sum(leg.segments)
    ahead = (knee - (hip + leg.foot) / 2)[0]
    stands = hip[2] - leg.foot[2] > 0.4 * length
    return np.array([1.0 if stands and ahead > 0.15 * length else -1.0, 0.0, 0.0])


def _foot_radius(robot: Robot, poses: Poses, leg: Leg) -> float:
    """From the tip down to the lowest point of foot and calf: a calf's corner may stick out."""
    depths = [0.0]
    for name in robot.links:  # with any wheel that the calf carries
        below_knee = any(joint.name == leg.joints[-1] for joint in robot.path(name))
        for shape in robot.links[name].collisions if below_knee else ():
            centers, radii = outline([(shape, poses[name])])
            depths.append(np.max(poses[leg.tip][2, 3] - centers[:, 2] + radii, initial=0.0))
    # A mesh in millimetres is for `check` to report, and must not spoil the pose.
    longest = leg_length(robot, leg)
    return round(float(max(depth for depth in depths if depth <= longest)), 12)
