"""Tips that have to be solved as one, because they share joints. Mostly that is one tip alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from legkin_ros.kinematics.chain import NUMERIC_ANGLE_TOLERANCE, NUMERIC_TOLERANCE, Chain
from legkin_ros.model.transforms import Array
from legkin_ros.motion.targets import Outcome, spell

_OUTCOMES = tuple(Outcome)
_ITERATIONS = 60
_RESTARTS = 12


class Reach(NamedTuple):
    """A limb's joints for its goals, or after a failure the nearest found."""

    status: Outcome
    q: Array
    errors: Sequence[float]  # m, for each chain
    angle_errors: Sequence[float]  # rad
    reason: str = ""


class Limb:
    """Its joint arrays follow `joint_names`; its goals, a position or a pose each, `chains`."""

    def __init__(self, chains: Sequence[Chain]) -> None:
        self.chains = tuple(chains)
        robot = chains[0].robot
        self.joint_names = tuple(dict.fromkeys(n for chain in chains for n in chain.joint_names))
        self.indices = np.array([robot.index(name) for name in self.joint_names], dtype=np.intp)
        self.columns = [
            np.array([self.joint_names.index(name) for name in chain.joint_names], dtype=np.intp)
            for chain in chains
        ]
        self.lower, self.upper = robot.lower[self.indices], robot.upper[self.indices]
        self.home = robot.home_q[self.indices]
        self.size = max(chain.size for chain in chains)
        slides = [robot.joints[name].type == "prismatic" for name in self.joint_names]
        self.units = np.where(slides, self.size, 1.0)  # a step that counts as much as one radian

    def reach(self, goals: Sequence[Array], seed: Array) -> Reach:
        if len(goals) > 1:
            return self._reach_together(goals, seed)
        chain = self.chains[0]
        status, q, error, angle_error = chain.ik(goals[0], seed)
        reason = (
            _explain(chain, goals[0], _OUTCOMES[status], q, error, angle_error) if status else ""
        )
        return Reach(_OUTCOMES[status], q, (error,), (angle_error,), reason)

    def follow(self, goals: Sequence[Array], seed: Array) -> Array:
        """Joints for a row of goals for each chain, each from the last, up to the first failure."""
        if len(goals) == 1:
            path = self.chains[0].ik_path(goals[0], seed)
            return path.q[:-1] if path.status[-1] else path.q
        rows = []
        for row in zip(*goals, strict=True):
            reach = self._descend(row, seed)
            if reach.status:
                break
            seed = reach.q
            rows.append(seed)
        return np.reshape(rows, (len(rows), len(seed)))

    def _reach_together(self, goals: Sequence[Array], seed: Array) -> Reach:
        best = self._descend(goals, np.clip(seed, self.lower, self.upper))
        if not best.status:
            return best
        parts = list(zip(self.chains, self.columns, goals, strict=True))
        for chain, columns, goal in parts:
            alone = Limb([chain]).reach([goal], seed[columns])
            if alone.status:
                return best._replace(status=alone.status, reason=alone.reason)
        for attempt in range(_RESTARTS):
            start = best.q.copy()
            for k, (chain, columns, goal) in enumerate(parts[:: 1 if attempt % 2 else -1]):
                guess = (
                    chain.sample(1, attempt * len(parts) + k)[0] if attempt > 1 else seed[columns]
                )
                start[columns] = chain.ik(goal, guess).q
            reach = self._descend(goals, start)
            if not reach.status:
                return reach
            best = min(best, reach, key=lambda found: max(found.errors))
        tips = " and ".join(chain.tip for chain in self.chains)
        reason = (
            f"{tips} share joints: each can reach its target, but no pose was found in which all "
            f"do; the best misses by {max(best.errors) * 1e3:.4g} mm"
        )
        return best._replace(reason=reason)

    def _descend(self, goals: Sequence[Array], q: Array) -> Reach:
        """Levenberg-Marquardt on all the goals at once. Its steps are the shortest that serve."""
        misses, damping = self._misses(goals, q), 1e-9
        for _ in range(_ITERATIONS):
            residual = np.concatenate(misses)
            if residual @ residual < 1e-18 or damping > 1e3:
                break
            trial = self._step(q, misses, damping)
            trial_misses = self._misses(goals, trial)
            if np.linalg.norm(np.concatenate(trial_misses)) < np.linalg.norm(residual):
                q, misses, damping = trial, trial_misses, max(damping / 10, 1e-12)
            else:
                damping *= 100
        errors = [math.hypot(*miss[:3]) * self.size for miss in misses]
        angles = [math.hypot(*miss[3:]) for miss in misses]
        closes = max(errors) <= NUMERIC_TOLERANCE and max(angles) <= NUMERIC_ANGLE_TOLERANCE
        return Reach(Outcome.OK if closes else Outcome.NOT_CONVERGED, q, errors, angles)

    def _misses(self, goals: Sequence[Array], q: Array) -> list[Array]:
        """For each tip, the way to its goal: in limb sizes, and then for a pose in radians."""
        misses = []
        for chain, columns, goal in zip(self.chains, self.columns, goals, strict=True):
            pose = chain.fk(q[columns])
            if goal.ndim == 1:
                misses.append((goal - pose[:3, 3]) / self.size)
            else:
                turn = Rotation.from_matrix(goal[:3, :3] @ pose[:3, :3].T).as_rotvec()
                misses.append(np.concatenate([(goal - pose)[:3, 3] / self.size, turn]))
        return misses

    def _step(self, q: Array, misses: Sequence[Array], damping: float) -> Array:
        blocks = [np.zeros((len(miss), len(q))) for miss in misses]
        for block, chain, columns in zip(blocks, self.chains, self.columns, strict=True):
            block[:, columns] = chain.jacobian(q[columns])[: len(block)]
            block[:3] /= self.size
        jacobian, residual = np.concatenate(blocks) * self.units, np.concatenate(misses)
        while True:
            normal = jacobian @ jacobian.T + damping * np.eye(len(residual))
            step = np.linalg.solve(normal, residual) @ jacobian
            blocked = ((q <= self.lower) & (step < 0)) | ((q >= self.upper) & (step > 0))
            if not blocked.any():
                step /= max(1.0, 2 * np.abs(step).max())
                return np.clip(q + step * self.units, self.lower, self.upper)
            jacobian[:, blocked] = 0.0


def _explain(
    chain: Chain, goal: Array, status: Outcome, q: Array, error: float, angle_error: float
) -> str:
    is_pose = goal.ndim == 2
    place = spell(goal[:3, 3] if is_pose else goal) + " with that orientation" * is_pose
    if status == Outcome.INVALID_TARGET:
        return f"{chain.tip} needs a finite, rigid target and a seed of ordinary size, not {place}"
    miss = f"{error * 1e3:.4g} mm" + f" and {angle_error:.3g} rad" * is_pose
    nearest = f"the nearest is {spell(chain.fk(q)[:3, 3])}, {miss} away"
    if status == Outcome.JOINT_LIMIT:
        at_limit = (q <= chain.lower + 1e-6) | (q >= chain.upper - 1e-6)
        joints = ", ".join(np.array(chain.joint_names)[at_limit]) or "a joint"
        return f"{chain.tip} can reach {place} only past the limit of {joints}; {nearest}"
    if status == Outcome.NOT_CONVERGED:
        return f"no way was found for {chain.tip} to reach {place}; {nearest}"
    return f"{chain.tip} cannot reach {place}; {nearest}"
