"""Seeded planning problems for the Panda: reach from its ready pose to a place among obstacles."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise

import numpy as np
import pybullet_data

import legkin_ros as lk
from legkin_ros.model.parts import Box, Cylinder
from legkin_ros.model.scene import Scene, SceneObject
from legkin_ros.model.transforms import Array, transform
from legkin_ros.sim.collision import CollisionChecker

READY = np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785, 0.038])
Random = np.random.Generator
Part = tuple[Box | Cylinder, tuple[float, float, float]]
# The parts around an origin; the tool's place among them; and where the tool points.
Layout = tuple[list[Part], tuple[float, float, float], tuple[float, float, float]]


@dataclass(frozen=True)
class PlanningCase:
    scene: Scene
    start: Array
    goal: Array


@cache
def panda() -> lk.Robot:
    return lk.load(f"{pybullet_data.getDataPath()}/franka_panda/panda.urdf")


def _cans(random: Random, number: int, x: float, y: float, z: float) -> list[Part]:
    places = random.uniform([-x, -y], [x, y], (number, 2))
    return [(Cylinder(0.03, 0.14), (a, b, z + 0.07)) for a, b in places]


def table(random: Random) -> Layout:
    """Between cans and tall boxes on a table, from the side."""
    parts: list[Part] = [
        (Box((0.7, 1.2, 0.04)), (0.05, 0, 0.18)),
        *_cans(random, 5, 0.25, 0.5, 0.2),
    ]
    for x, y in random.uniform([-0.28, -0.5], [0.2, 0.5], (4, 2)):
        parts.append((Box((0.04, 0.2, 0.35)), (x, y, 0.375)))
    return parts, (random.uniform(-0.05, 0.15), random.uniform(-0.35, 0.35), 0.3), (1, 0, -0.2)


def box(random: Random) -> Layout:
    """Down into a deep box."""
    parts: list[Part] = [(Box((0.5, 0.5, 0.02)), (0, 0, -0.1)), *_cans(random, 2, 0.2, 0.2, -0.09)]
    for side in (-0.25, 0.25):
        parts += [(Box((0.02, 0.5, 0.4)), (side, 0, 0.1)), (Box((0.5, 0.02, 0.4)), (0, side, 0.1))]
    return parts, (random.uniform(-0.12, 0.1), random.uniform(-0.12, 0.12), -0.02), (0, 0, -1)


def shelf(random: Random) -> Layout:
    """Into one of a bookcase's three shelves."""
    parts: list[Part] = [(Box((0.02, 0.9, 0.9)), (0.35, 0, 0.45))]
    parts += [(Box((0.4, 0.02, 0.9)), (0.15, side, 0.45)) for side in (-0.45, 0.45)]
    parts += [(Box((0.4, 0.9, 0.02)), (0.15, 0, z)) for z in (0, 0.3, 0.6, 0.9)]
    for z in (0.01, 0.31, 0.61):
        parts += [(can, (x + 0.15, y, h)) for can, (x, y, h) in _cans(random, 2, 0.15, 0.4, z)]
    height = 0.3 * random.integers(3) + 0.13
    return parts, (random.uniform(0.08, 0.2), random.uniform(-0.3, 0.3), height), (1, 0, 0)


FAMILIES: dict[str, Callable[[Random], Layout]] = {"table": table, "box": box, "shelf": shelf}


def problems(family: str) -> Iterator[PlanningCase]:
    """No end of them. Both ends are free, and the straight line between them is not."""
    robot, chain = panda(), lk.Chain(panda())
    for seed in count():
        random = np.random.default_rng([seed, list(FAMILIES).index(family)])
        parts, place, way = FAMILIES[family](random)
        origin = transform(rpy=(0, 0, random.uniform(-1, 1))) @ transform((0.6, 0, 0))
        objects = (
            SceneObject(f"part_{i}", shape, origin @ transform(xyz))
            for i, (shape, xyz) in enumerate(parts)
        )
        scene = Scene(None, tuple(objects))
        collides = CollisionChecker(robot, scene)
        if collides(READY):
            continue
        for guess in chain.sample(20, seed):
            solved = chain.ik(origin[:3] @ (*place, 1), guess, direction=origin[:3, :3] @ way)
            goal = np.append(solved.q, READY[-1])
            if solved.ok and not collides(goal):
                if any(map(collides, np.linspace(READY, goal, 100))):
                    yield PlanningCase(scene, READY, goal)
                break


def cluttered(problem: PlanningCase, times: int, seed: int) -> PlanningCase:
    """With `times` as many obstacles: small cubes within reach, but for those that block an end."""
    random, robot = np.random.default_rng(seed), panda()
    objects, wanted = list(problem.scene.objects), times * len(problem.scene.objects)
    links = [
        pose[:3, 3] for q in (problem.start, problem.goal) for pose in robot.link_poses(q).values()
    ]
    arm = np.concatenate([np.linspace(a, b, 5) for a, b in pairwise(links)])
    while len(objects) < wanted:
        place = random.uniform([-1, -1, -0.3], [1, 1, 1.3])
        if np.linalg.norm(arm - place, axis=1).min() > 0.2:
            objects.append(SceneObject(f"cube_{len(objects)}", Box((0.03,) * 3), transform(place)))
    return PlanningCase(Scene(None, tuple(objects)), problem.start, problem.goal)
