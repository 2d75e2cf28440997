"""Ready-made ground to walk on. It is level around the origin, and changes along +x."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.parts import Box
from legkin_ros.model.scene.scene import Floor, Scene, SceneObject
from legkin_ros.model.transforms import frozen, transform

START = 0.6  # m ahead of the origin, where the ground changes
RAMP = 1.8  # m, along its surface
STAIRS, TREAD = 5, 0.3  # m
BLOCKS, BLOCK = 8, 0.3  # each way, and m
_WIDTH, _LANDING, _THICKNESS = 6.0, 10.0, 0.2  # m
_STEEPEST, _HIGHEST = 60.0, 1.0  # degrees and m

_Ground = tuple[float, list[SceneObject]]  # the height at its far end, and its objects


def terrain(kind: str, size: float, seed: int = 0) -> Scene:
    """A ready scene.

    Args:
        kind: "slope", "step", "stairs" or "rough".
        size: a slope's degrees, or the metres of a step, a stair or the highest block. A negative
            slope, step or stair leads down.
        seed: chooses the blocks of rough ground.
    """
    if kind not in KINDS:
        raise UnknownNameError("terrain", kind, "legkin_ros", KINDS)
    most, unit = (_STEEPEST, "degrees") if kind == "slope" else (_HIGHEST, "metres")
    least = 0.0 if kind == "rough" else -most
    if not least <= size <= most:
        raise LegkinError(f"{kind}:{size:g}: the number is in {unit}, from {least:g} to {most:g}")
    end, objects = KINDS[kind](size, seed) if size else (0.0, [])
    if end < 0:
        objects.insert(0, _slab("platform", START - _LANDING, START, 0.0, end))
    return Scene(Floor(min(end, 0.0)), tuple(objects), f"{kind}:{size}")


def _slab(name: str, near: float, far: float, top: float, floor: float) -> SceneObject:
    """It reaches under the floor, since a foot would sink through a thin one."""
    depth = top - floor + _THICKNESS
    pose = transform(((near + far) / 2, 0, top - depth / 2))
    return SceneObject(name, Box((far - near, _WIDTH, depth)), frozen(pose))


def _landing(near: float, top: float) -> list[SceneObject]:
    return [_slab("landing", near, near + _LANDING, top, 0.0)] if top > 0 else []


def _slope(degrees: float, _seed: int) -> _Ground:
    angle = math.radians(degrees)
    pose = transform((START, 0, 0), (0, -angle, 0)) @ transform((RAMP / 2, 0, -_THICKNESS / 2))
    ramp = SceneObject("ramp", Box((RAMP, _WIDTH, _THICKNESS)), frozen(pose))
    top = RAMP * math.sin(angle)
    return top, [ramp, *_landing(START + RAMP * math.cos(angle), top)]


def _step(height: float, _seed: int) -> _Ground:
    return height, _landing(START, height)


def _stairs(rise: float, _seed: int) -> _Ground:
    top, edges = STAIRS * rise, START + TREAD * np.arange(STAIRS)
    stairs = [
        _slab(f"stair_{n}", edges[n - 1], edges[n], n * rise, min(top, 0.0))
        for n in range(1, STAIRS)
    ]
    return top, stairs + _landing(edges[-1], top)


def _rough(height: float, seed: int) -> _Ground:
    return 0.0, list(_blocks(np.random.default_rng(seed).uniform(0, height, (BLOCKS, BLOCKS))))


def _blocks(heights: np.ndarray) -> Iterator[SceneObject]:
    for (row, column), top in np.ndenumerate(heights):
        depth = float(top) + _THICKNESS
        place = START + (row + 0.5) * BLOCK, (column + 0.5 - BLOCKS / 2) * BLOCK, top - depth / 2
        yield SceneObject(
            f"block_{row}_{column}", Box((BLOCK, BLOCK, depth)), frozen(transform(place))
        )


KINDS: dict[str, Callable[[float, int], _Ground]] = {
    "slope": _slope,
    "step": _step,
    "stairs": _stairs,
    "rough": _rough,
}
