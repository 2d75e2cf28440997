"""Tips that have to be solved as one, because they share joints. Mostly that is one tip alone."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.chain import Chain
from legkin_ros.kinematics.group import ChainGroup
from legkin_ros.kinematics.result import IkBatch, IkResult
from legkin_ros.model.transforms import Array
from legkin_ros.motion.targets import Outcome, Pointing, Target, TipGoal, spell
from legkin_ros.motion.turning import Stations

_OUTCOMES = tuple(Outcome)
_IN_PLACE = 1e-5  # m
_RESTARTS = 12


class Reach(NamedTuple):
    """A limb's joints for its goals, or after a failure the nearest found."""

    status: Outcome
    q: Array
    errors: Sequence[float]  # m, for each chain
    angle_errors: Sequence[float]  # rad
    reason: str = ""


class Limb:
    """Its joint arrays follow `joint_names`; its goals, one each, `chains`."""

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

    def reach(self, goals: Sequence[TipGoal], seed: Array) -> Reach:
        """The joints nearest to `seed` that meet the `goals`."""
        if len(goals) > 1:
            return self._reach_together(goals, seed)
        chain = self.chains[0]
        status, q, error, angle_error = _solve(chain, goals[0], seed)
        reason = (
            _explain(chain, goals[0], _OUTCOMES[status], q, error, angle_error) if status else ""
        )
        return Reach(_OUTCOMES[status], q, (error,), (angle_error,), reason)

    def follow(self, stations: Sequence[Stations], seed: Array) -> Array:
        """Joints for each chain's `stations`, from `seed` and then each from the one before.

        They end before the first that fails.
        """
        if len(stations) > 1:
            goals, directions, _, axes, _ = zip(*stations, strict=True)
            return _solved(self._group.ik_path(goals, seed, directions, axes))
        chain, (targets, direction, pitch, axis, roll) = self.chains[0], stations[0]
        q = _solved(chain.ik_path(targets, seed, direction=direction, pitch=pitch, axis=axis))
        if roll is None or pitch is None or not len(q):
            return q
        # A pitch leaves the roll at its seed's, so this is solved again from seeds that roll.
        q[:, -1] = roll[: len(q)]
        return _solved(chain.ik_batch(targets[: len(q)], q, pitch=pitch[: len(q)], axis=axis))

    @cached_property
    def _group(self) -> ChainGroup:
        return ChainGroup(self.chains)

    def _reach_together(self, goals: Sequence[TipGoal], seed: Array) -> Reach:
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
                start[columns] = _solve(chain, goal, guess).q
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

    def _descend(self, goals: Sequence[TipGoal], seed: Array) -> Reach:
        aims = [goal if isinstance(goal, Pointing) else Pointing(goal) for goal in goals]
        if any(aim.pitch is not None for aim in aims):
            raise LegkinError("tips that share joints take a direction, but not a pitch")
        targets = [aim.position[None] for aim in aims]
        rows = self._group.ik_path(
            targets, seed, [aim.direction for aim in aims], [aim.axis for aim in aims]
        )
        outcome = Outcome.NOT_CONVERGED if rows.status[0] else Outcome.OK
        return Reach(outcome, rows.q[0], rows.error[0].tolist(), rows.angle_error[0].tolist())


def _solve(chain: Chain, goal: TipGoal, seed: Array) -> IkResult:
    if not isinstance(goal, Pointing):
        return chain.ik(goal, seed)
    return chain.ik(goal.position, seed, direction=goal.direction, pitch=goal.pitch, axis=goal.axis)


def _solved(rows: IkBatch) -> Array:
    """Those before the first failure."""
    return rows.q[: int(np.append(rows.status != 0, True).argmax())]


def _explain(
    chain: Chain, goal: TipGoal, status: Outcome, q: Array, error: float, angle_error: float
) -> str:
    turns = isinstance(goal, Pointing) or goal.ndim == 2
    place = spell(Target("", goal).position)
    place += (
        " pointing that way" if isinstance(goal, Pointing) else " with that orientation" * turns
    )
    if status == Outcome.INVALID_TARGET:
        return f"{chain.tip} needs a finite, rigid target and a seed of ordinary size, not {place}"
    miss = f"{error * 1e3:.4g} mm" + f" and {angle_error:.3g} rad" * turns
    nearest = f"the nearest is {spell(chain.fk(q)[:3, 3])}, {miss} away"
    if isinstance(goal, Pointing):
        way = ", ".join(f"{round(x, 7) + 0.0:g}" for x in chain.direction(q, goal.axis))
        nearest += f", pointing along ({way})"
        if error < _IN_PLACE:
            nearest = f"the nearest direction there is ({way}), {angle_error:.3g} rad away"
        if len(q) < 6:
            nearest += f", at a pitch of {chain.pitch(q, goal.axis):.4f}"
    if status == Outcome.JOINT_LIMIT:
        at_limit = (q <= chain.lower + 1e-6) | (q >= chain.upper - 1e-6)
        joints = ", ".join(np.array(chain.joint_names)[at_limit]) or "a joint"
        return f"{chain.tip} can reach {place} only past the limit of {joints}; {nearest}"
    if status == Outcome.NOT_CONVERGED:
        return f"no way was found for {chain.tip} to reach {place}; {nearest}"
    return f"{chain.tip} cannot reach {place}; {nearest}"
