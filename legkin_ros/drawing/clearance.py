"""Keeping a pen arm out of itself, its scene and its paper: on the way in, and while it draws."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from legkin_ros.drawing.arm import PenArm
from legkin_ros.errors import JobError
from legkin_ros.model.parts import Box
from legkin_ros.model.scene import Scene, SceneObject
from legkin_ros.model.transforms import Array, transform
from legkin_ros.motion.clearance import Collides
from legkin_ros.motion.search import PathSearch

_PAPER = "the paper"
_BORDER = 0.01  # m around the paper that the pen would mark too
_SUNK, _THICK = 0.001, 0.002  # m: links may graze the paper by the first; the second is its box
_DEEPEST = 0.02  # m behind the paper from which the pen is still drawn straight out
_NEAR = 0.03  # m above the paper, from which a careless move might touch it
_DETOURS = (0.02, 0.05, 0.1, 0.2)  # m above the paper
_CHECK_STEP = 0.01  # rad
_SEARCH_TIME, _SEARCHES = 3.0, 5  # s in all; and tries, since a way may graze between its samples


def with_paper(arm: PenArm, scene: Scene) -> Scene:
    """`scene` with the paper of `arm` as one more obstacle, unless only its pen can near it."""
    if arm.flat:
        return scene
    pose = arm.sheet.pose @ transform((0, 0, -arm.depth - _SUNK - _THICK / 2))
    pose[:3] = arm.robot.base_pose[:3, :3] @ pose[:3]
    sheet = SceneObject(_PAPER, Box((*arm.sheet.size, _THICK)), pose)
    return replace(scene, objects=(*scene.objects, sheet))


def surface(arm: PenArm, strokes: list[Array]) -> Array:
    """Two corners, in paper coordinates, of what `arm` can mark: its paper and the `strokes`."""
    points = np.concatenate([arm.sheet.grid(2), *strokes])
    return np.array([points.min(axis=0) - _BORDER, points.max(axis=0) + _BORDER])


def colliding(
    arm: PenArm, start: Array, q: Array, collides: Collides | None
) -> Iterator[tuple[int, str]]:
    """The index of each row of `q` that collides, and what does. See `check_route` for the rest."""
    pose = start.copy()
    for index, row in enumerate(q if collides else ()):
        pose[arm.indices] = row
        if collides and (pair := collides(pose)) and not _is_drawing(arm, row, pair):
            yield index, f"{pair[0]} would hit {pair[1]}"


def _is_drawing(arm: PenArm, q: Array, pair: tuple[str, str]) -> bool:
    """The pen is meant to touch what it draws on, if the model gives it a shape."""
    robot, mount = arm.robot, arm.robot.path(arm.pen)[-1]
    pen = arm.pen if robot.links[arm.pen].collisions or mount.moves else mount.parent
    height = arm.sheet.from_base(arm.pen_positions(q[None]))[0, 2]
    return pair[0] == pen and pair[1] not in robot.links and height < _SUNK


def check_route(arm: PenArm, start: Array, q: Array, collides: Collides | None) -> None:
    """Refuse a drawing that collides.

    Args:
        arm: what draws it.
        start: all the robot's joints; those that are not the arm's stay there.
        q: rows over the arm's joints, close together.
        collides: tells what overlaps at a pose; with None, nothing is checked.
    """
    if collides is None:
        return
    # One pose in each small cell, so that the work is bounded by the paper and not by the line.
    # The pen's height is part of the cell, because a millimetre matters there.
    spots = arm.sheet.from_base(arm.pen_positions(q))
    cells = np.column_stack([q / _CHECK_STEP, spots / (0.002, 0.002, 0.001)]).round()
    rows = np.sort(np.unique(cells.astype(np.int32), axis=0, return_index=True)[1])
    for index, hit in colliding(arm, start, q[rows], collides):
        x, y, _ = spots[rows[index]]
        raise JobError(f"at the point ({x:.4f}, {y:.4f}), {hit}; nothing was drawn")


def way_in(arm: PenArm, start: Array, goal: Array, collides: Collides | None) -> list[Array]:
    """The chain's joints at the corners of a clear way, which is straight in joint space between.

    Args:
        arm: what is to draw; any lift joint of it is raised first.
        start: all the robot's joints, at rest. The way begins after this.
        goal: the chain's joints with the pen above the first point. The way ends before this.
        collides: tells what overlaps at a pose; with None, only the pen is kept off the paper.

    Raises:
        JobError: if no way is found.
    """
    here = start[arm.indices[: len(goal)]]
    clear = [here, *off_the_paper(arm, here)]
    first = ""
    for detour in _detours(arm, start, clear[-1], goal, collides):
        why = _obstacle(arm, start, [clear[-1], *detour, goal], collides)
        if not why:
            return clear[1:] + detour
        first = first or why
    raise JobError(
        f"on the way to the first point, {first}; move the arm over the paper first. "
        "Nothing was drawn"
    )


def _over_paper(arm: PenArm, q: Array) -> tuple[Array, np.ndarray]:
    """For rows of the chain's joints: the pen in paper coordinates, and whether it is over it."""
    spots = arm.sheet.from_base(arm.chain.fk(q)[:, :3, 3])
    low, high = surface(arm, [])
    return spots, ((low <= spots[:, :2]) & (spots[:, :2] <= high)).all(axis=1)


def _risen(arm: PenArm, q: Array, height: float) -> list[Array]:
    """From `q` along the normal to `height`, by the least motion; as far as the arm can go."""
    (spot,), _ = _over_paper(arm, q[None])
    count = int(np.ceil((height - spot[2]) / 0.002 - 1e-6))
    if count <= 0:
        return []
    spots = np.linspace(spot, (*spot[:2], height), count + 1)[1:]
    path = arm.chain.ik_path(arm.sheet.to_base(spots), q)
    steady = np.abs(np.diff(path.q, axis=0, prepend=q[None])).max(axis=1) < 0.3
    return list(path.q[np.logical_and.accumulate(path.ok & steady)])


def paper_bars_homing(arm: PenArm, q: Array, collides: Collides | None) -> bool:
    """Whether `arm` might touch its paper if it went home, since homing knows of no paper.

    `q` has all the robot's joints. `collides` tells what overlaps at a pose; with None, only the
    pen is looked at.
    """
    spot = arm.sheet.from_base(arm.pen_positions(q[None, arm.indices]))[0]
    low, high = surface(arm, [])
    if arm.lifts and np.all((*low, -_DEEPEST) <= spot) and np.all(spot <= (*high, _NEAR)):
        return True
    way = _line(q, arm.robot.home_q)
    if _blocked(arm, q, way[:, arm.indices[: len(arm.home)]], None):
        return True
    return any(pair and pair[1] == _PAPER for pair in map(collides, way)) if collides else False


def off_the_paper(arm: PenArm, q: Array) -> list[Array]:
    """Steps from the chain's joints `q` up the normal, if the `arm` has its pen on the paper."""
    (spot,), (over,) = _over_paper(arm, q[None])
    return _risen(arm, q, arm.rise) if arm.rise and over and spot[2] > -_DEEPEST else []


def _detours(
    arm: PenArm, start: Array, here: Array, goal: Array, collides: Collides | None
) -> Iterator[list[Array]]:
    """Corners between `here` and `goal`: none, then higher and higher, then by a search."""
    yield []
    for height in () if arm.planar else _DETOURS:
        yield _risen(arm, here, height) + _risen(arm, goal, height)[::-1]

    def free(q: Array) -> bool:
        return not _blocked(arm, start, q[None], collides)

    if free(here) and free(goal):
        tried = np.vstack([arm.chain.sample(64), here, goal])
        bounds, deadline = np.array([tried.min(0), tried.max(0)]), time.monotonic() + _SEARCH_TIME
        for seed in range(_SEARCHES):
            search = PathSearch(free, bounds, np.ones_like(here), seed)
            if (path := search.find(here, [goal], deadline)) is not None:
                yield list(path[1:-1])


def _obstacle(arm: PenArm, start: Array, corners: list[Array], collides: Collides | None) -> str:
    lines = [_line(a, b) for a, b in pairwise(corners)]
    return _blocked(arm, start, np.concatenate(lines), collides)


def _line(a: Array, b: Array) -> Array:
    return np.linspace(a, b, int(np.abs(b - a).max() / _CHECK_STEP) + 2)


def _blocked(arm: PenArm, start: Array, q: Array, collides: Collides | None) -> str:
    """What is in the way of the lifted pen, at any of these rows of the chain's joints; or ""."""
    if not arm.planar:
        spots, over = _over_paper(arm, q)
        least = 0.8 * arm.rise if arm.rise else -arm.depth - 1e-4
        if np.any(over & (spots[:, 2] < least) & (spots[:, 2] > -_DEEPEST)):
            return "the pen would touch the paper"
    if arm.lift:
        q = np.column_stack([q, np.full(len(q), arm.lift.up)])
    return next(colliding(arm, start, q, collides), (0, ""))[1]
