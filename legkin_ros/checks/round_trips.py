"""Acceptance test 2: IK undoes FK, and refuses what is just out of reach."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from legkin_ros.checks.finding import Finding, Trial
from legkin_ros.derive.mechanics import sample_poses
from legkin_ros.kinematics.chain import Chain
from legkin_ros.kinematics.compiled import CLOSED_FORM_TOLERANCE, NUMERIC_TOLERANCE
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

TRIPS = 100_000
LONG_CHAIN_TRIPS = 2_000  # of whole poses, for more than three joints
WITHIN_RAD = 1e-6
_SEED_NOISE = 0.01  # rad
_BEYOND = 1e-4  # m


@dataclass(frozen=True)
class _Outcome:
    trips: int
    lost: Array  # the poses that did not come back
    ambiguous: int  # came back as another solution, no farther from the seed
    joint_error: float
    tip_error: float


def round_trips(robot: Robot) -> Trial:
    """The test of whether IK undoes FK for each leg of `robot`, or else for each tip."""
    tips = [leg.tip for leg in robot.legs] or robot.tips
    chains = {tip: Chain(robot, tip) for tip in tips if any(j.moves for j in robot.path(tip))}
    if not chains:
        return Trial.skipped("round-trips", "no joint moves a tip")
    poses = sample_poses(robot, -(-TRIPS // len(chains)))
    findings, outcomes = [], []
    for tip, chain in chains.items():
        q = poses[:, chain.indices]
        outcomes.append(outcome := _travel(chain, q))
        faults = []
        if len(outcome.lost):
            first = ", ".join(f"{value:.6f}" for value in outcome.lost[0])
            faults.append(
                f"{len(outcome.lost)} of {outcome.trips} poses were lost, such as {first}"
            )
        first_joint = robot.joints[chain.joint_names[0]]
        hip = robot.link_poses(np.zeros(len(robot.actuated)))[first_joint.child][:3, 3]
        for target in _just_out_of_reach(chain, q, hip):
            if not _answers_truly(chain, target):
                faults.append(f"IK does not refuse {np.round(target, 6).tolist()}, out of reach")
        if faults:
            mend = "look for axes that are nearly, but not quite, parallel; or report it as a bug"
            findings.append(Finding("error", "round-trip", tip, "; ".join(faults), mend))
    return _trial(outcomes, findings)


def _trial(outcomes: list[_Outcome], findings: list[Finding]) -> Trial:
    trips, lost = sum(o.trips for o in outcomes), sum(len(o.lost) for o in outcomes)
    ambiguous = sum(o.ambiguous for o in outcomes)
    rad, metres = max(o.joint_error for o in outcomes), max(o.tip_error for o in outcomes)
    summary = f"{trips - lost:,} of {trips:,} close to {metres:.0e} m"
    if ambiguous < trips / 10:
        summary += f" and {rad:.0e} rad" + (f" ({ambiguous} had two answers)" if ambiguous else "")
    figures = {"trips": trips, "lost": lost, "ambiguous": ambiguous}
    return Trial.judged("round-trips", summary, findings, max_rad=rad, max_m=metres, **figures)


def _travel(chain: Chain, q: Array) -> _Outcome:
    long = q.shape[1] > 3
    q = q[:LONG_CHAIN_TRIPS] if long else q
    noise = np.random.default_rng(1).uniform(-_SEED_NOISE, _SEED_NOISE, q.shape)
    seeds = np.clip(q + noise, chain.lower, chain.upper)
    poses = chain.fk(q)
    result = chain.ik_batch(poses if long else poses[:, :3, 3], seeds)
    tip_errors = np.linalg.norm((chain.fk(result.q) - poses)[:, :3, 3], axis=1)
    joint_errors = np.abs(result.q - q).max(axis=1)
    exact = chain.method != "numeric" and not long
    closed = result.ok & (tip_errors <= 2 * (CLOSED_FORM_TOLERANCE if exact else NUMERIC_TOLERANCE))
    same = closed & (joint_errors <= WITHIN_RAD)
    # Near a singularity, or with a joint to spare, the pose that we began with is not the only
    # right answer.
    near = np.abs(result.q - seeds).max(axis=1) <= 2 * _SEED_NOISE
    ambiguous = closed & ~same & (near | long)
    return _Outcome(
        len(q),
        q[~same & ~ambiguous],
        int(ambiguous.sum()),
        float(joint_errors[same].max(initial=0.0)),
        float(tip_errors[closed].max(initial=0.0)),
    )


def _just_out_of_reach(chain: Chain, q: Array, hip: Array) -> list[Array]:
    """A little beyond the tip's farthest place from the first joint, and inside its nearest."""

    def distance(angles: Array, sign: float) -> float:
        return sign * float(np.linalg.norm(chain.fk(angles)[:3, 3] - hip))

    reaches = np.linalg.norm(chain.fk(q)[:, :3, 3] - hip, axis=1)
    spans = np.column_stack([q.min(axis=0) - 0.01, q.max(axis=0) + 0.01])
    bounds = np.clip(spans, chain.lower[:, None], chain.upper[:, None])
    targets = []
    for sign in 1.0, -1.0:
        extreme = minimize(distance, q[np.argmin(sign * reaches)], (sign,), bounds=bounds).x
        arm = chain.fk(extreme)[:3, 3] - hip
        if (length := np.linalg.norm(arm)) > 10 * _BEYOND:
            targets.append(hip + arm * (1 - sign * _BEYOND / length))
    return targets


def _answers_truly(chain: Chain, target: Array) -> bool:
    """The search may have stopped short of the true edge, so FK has the last word on an "OK"."""
    result = chain.ik(target)
    if not (np.isfinite(result.q).all() and np.isfinite(result.error)):
        return False
    within = np.all((chain.lower <= result.q) & (result.q <= chain.upper))
    reached = np.linalg.norm(chain.fk(result.q)[:3, 3] - target) <= 2 * NUMERIC_TOLERANCE
    return bool(within and (reached or not result.ok))
