"""The other solvers, each tuned to meet the benchmark's tolerance as fast as it can.

Each function takes a case and returns `solve(target) -> q or None`, with the targets in the form
that the solver likes best, so that no conversion is timed.
"""

import importlib.util
import math
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import optik
import pinocchio
import roboticstoolbox
from eaik.IK_HP import HPRobot
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.model.transforms import Array
from legkin_ros.sim.quiet import silenced

Solver = tuple[Callable[[Any], Any], Sequence[Any]]


@dataclass(frozen=True)
class IkCase:
    chain: lk.Chain
    urdf: Path  # the chain alone, without meshes
    poses: Array  # the targets
    position_only: bool

    @property
    def seed(self) -> Array:
        return (self.chain.lower + self.chain.upper) / 2

    @property
    def path(self) -> tuple[Any, ...]:
        return self.chain.robot.path(self.chain.tip)


def toolbox(case: IkCase) -> Solver:
    """roboticstoolbox's Levenberg-Marquardt, which is written in C++."""
    ET = roboticstoolbox.ET
    steps, pending = [], np.eye(4)
    for joint in case.path:
        pending = pending @ joint.origin
        if joint.moves:
            index = int(np.abs(joint.axis).argmax())
            turn = (ET.Rx, ET.Ry, ET.Rz)[index]
            limits = [joint.lower, joint.upper]
            steps += [ET.SE3(pending), turn(flip=bool(joint.axis[index] < 0), qlim=limits)]
            pending = np.eye(4)
    ets, seed = roboticstoolbox.ETS([*steps, ET.SE3(pending)]), case.seed
    mask = np.array([1.0, 1, 1, 0, 0, 0]) if case.position_only else None
    return lambda pose: ets.ik_LM(pose, q0=seed, tol=4e-11, k=0.1, mask=mask)[0], list(case.poses)


def eaik(case: IkCase) -> Solver:
    """EAIK's branches, wrapped into the limits and filtered. A leg gets a virtual wrist."""
    chain, seed = case.chain, case.seed
    count, half = len(seed), (chain.upper - chain.lower) / 2
    frames = chain.frames(np.zeros(count))
    moving = [(j, frame) for j, frame in zip(case.path, frames[1:], strict=True) if j.moves]
    axes = [frame[:3, :3] @ joint.axis for joint, frame in moving]
    points = [np.zeros(3), *(frame[:3, 3] for _, frame in moving), frames[-1, :3, 3]]
    if case.position_only:
        axes, points = [*axes, *np.eye(3)], points + 3 * points[-1:]
    robot = HPRobot(np.array(axes), np.diff(points, axis=0))
    poses = case.poses.copy()
    poses[:, :3, :3] = np.eye(3) if case.position_only else poses[:, :3, :3] @ frames[-1, :3, :3].T
    shift = math.pi - seed

    def solve(pose: Array) -> Array:
        branches = robot.IK(pose)
        moves = (branches.Q[:, :count] + shift) % math.tau - math.pi
        good = (np.abs(moves) <= half).all(axis=1) & ~branches.is_LS
        return seed + moves[good.argmax()]

    return solve, list(poses)


def opt_ik(case: IkCase) -> Solver:
    robot = optik.Robot.from_urdf_file(str(case.urdf), case.chain.base, case.chain.tip)
    robot.set_parallelism(1)
    weights = [0.0 if case.position_only else 1.0] * 3
    config, seed = optik.SolverConfig(tol_f=5e-11, angular_weight=weights), case.seed.tolist()
    return lambda pose: (robot.ik(config, pose, seed) or [None])[0], case.poses.tolist()


def ssik(case: IkCase) -> Solver:
    """The module that `ssik build` writes for this arm."""
    path = case.urdf.with_suffix(".py")
    ends = ["--base", case.chain.base, "--ee", case.chain.tip]
    command = [Path(sys.executable).with_name("ssik"), "build", case.urdf, *ends, "--out", path]
    subprocess.run([*command, "--no-validate"], check=True, stdout=subprocess.DEVNULL)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    def solve(pose: Array) -> Array | None:
        found = module.solve(pose, max_solutions=1, enumerate_windings=False)
        return found[0].q if found else None

    return solve, list(case.poses)


def bullet(case: IkCase) -> Solver:
    with silenced():
        import pybullet

        client = pybullet.connect(pybullet.DIRECT)
        body = pybullet.loadURDF(str(case.urdf), useFixedBase=True, physicsClientId=client)
    joints = [index for index, joint in enumerate(case.path) if joint.moves]
    seed, tip = case.seed[:, None].tolist(), len(case.path) - 1
    settings = {
        "maxNumIterations": 200,
        "residualThreshold": 1e-7,
        "jointDamping": [1e-3] * len(joints),
        "physicsClientId": client,
    }

    def solve(target: tuple[list[float], ...]) -> Any:
        pybullet.resetJointStatesMultiDof(body, joints, seed, physicsClientId=client)
        return pybullet.calculateInverseKinematics(body, tip, *target, **settings)

    parts = [case.poses[:, :3, 3].tolist()]
    if not case.position_only:
        parts.append(Rotation.from_matrix(case.poses[:, :3, :3]).as_quat().tolist())
    return solve, list(zip(*parts, strict=True))


def pinocchio_fk(urdf: Path, tip: str) -> Callable[[Array], Any]:
    """The tip's pose as Pinocchio's own SE3, which is quicker than asking it for a matrix."""
    model = pinocchio.buildModelFromUrdf(str(urdf))
    data, frame = model.createData(), model.getFrameId(tip)
    forward, place = pinocchio.forwardKinematics, pinocchio.updateFramePlacement

    def fk(q: Array) -> Any:
        forward(model, data, q)
        return place(model, data, frame)

    return fk
