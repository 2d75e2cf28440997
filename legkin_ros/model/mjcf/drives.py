"""What drives an MJCF model's joints: its actuators, and the equalities that couple joints."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import mujoco
import numpy as np

from legkin_ros.model.mjcf.parallelograms import parallelogram
from legkin_ros.model.parts import Mimic

_TRANSMISSION = mujoco.mjtTrn


@dataclass
class JointDrive:
    """All the actuators of one joint, in the joint's own units."""

    effort: float = 0.0
    lower: float = -math.inf  # of a position actuator's goals
    upper: float = math.inf
    kp: float = 0.0
    kd: float = 0.0
    armature: float = 0.0
    damping: float = 0.0


@dataclass
class Drives:
    """By joint number. The sets hold the numbers of what the first two fields account for."""

    actuated: dict[int, JointDrive] = field(default_factory=dict)
    mimics: dict[int, Mimic] = field(default_factory=dict)
    actuators: set[int] = field(default_factory=set)
    equalities: set[int] = field(default_factory=set)
    tendons: set[int] = field(default_factory=set)


def read_drives(model: mujoco.MjModel, names: Mapping[int, str]) -> Drives:
    """The drives of the joints of `model` that have `names`, which are by joint number."""
    drives = Drives()
    direct = {
        int(model.actuator_trnid[actuator, 0])
        for actuator in range(model.nactuator)
        if _on_a_joint(model, actuator)
    }
    follows = _couplings(model, names, direct, drives.equalities)
    for joint, (leader, ratio, offset) in follows.items():
        if joint != leader:
            drives.mimics[joint] = Mimic(names[leader], ratio, offset)
    for actuator in range(model.nactuator):
        shares = _shares(model, actuator)
        leaders = {follows[joint][0] if joint in follows else None for joint in shares}
        if len(leaders) != 1 or (driven := leaders.pop()) is None:
            continue
        gear = model.actuator_gear[model.actuator_outadr[actuator], 0]
        gear = gear * sum(share * follows[joint][1] for joint, share in shares.items())
        plain = list(shares) == [driven] and _on_a_joint(model, actuator)
        if gear and _add(drives.actuated, driven, model, actuator, float(gear), plain):
            drives.actuators.add(actuator)
            if not _on_a_joint(model, actuator):
                drives.tendons.add(int(model.actuator_trnid[actuator, 0]))
    return drives


def _on_a_joint(model: mujoco.MjModel, actuator: int) -> bool:
    kind = model.actuator_trntype[actuator]
    return bool(kind == _TRANSMISSION.mjTRN_JOINT or kind == _TRANSMISSION.mjTRN_JOINTINPARENT)


def _couplings(
    model: mujoco.MjModel, joints: Collection[int], actuated: set[int], used: set[int]
) -> dict[int, tuple[int, float, float]]:
    """For each joint: the joint that leads it, which may be itself, the ratio and the offset."""
    ties: dict[int, list[tuple[int, int, float, float]]] = {joint: [] for joint in joints}
    for equality in np.flatnonzero(model.eq_active0).tolist():
        for first, second, ratio, shift in _linear(model, equality, joints):
            # MuJoCo couples each joint's distance from its `ref`.
            refs = model.qpos0[model.jnt_qposadr[[first, second]]].tolist()
            offset = refs[0] + shift - ratio * refs[1]
            ties[second].append((equality, first, ratio, offset))
            if ratio:
                ties[first].append((equality, second, 1 / ratio, -offset / ratio))
    # An equality has no direction. The joint with a motor leads, or else the first in the file.
    follows: dict[int, tuple[int, float, float]] = {}
    broken: set[int] = set()
    for leader in sorted(joints, key=lambda joint: (joint not in actuated, joint)):
        pending = [] if leader in follows else [leader]
        follows.setdefault(leader, (leader, 1.0, 0.0))
        for joint in pending:
            _, scale, shift = follows[joint]
            for equality, other, ratio, offset in ties[joint]:
                implied = leader, ratio * scale, ratio * shift + offset + 0.0
                if other not in follows:
                    follows[other] = implied
                    pending.append(other)
                holds = np.allclose(follows[other], implied, rtol=0, atol=1e-9)
                (used if holds else broken).add(equality)
    used -= broken
    return follows


def _linear(
    model: mujoco.MjModel, equality: int, joints: Collection[int]
) -> list[tuple[int, int, float, float]]:
    """An equality as rows of (joint, other, ratio, shift): joint = ratio · other + shift."""
    if model.eq_type[equality] == mujoco.mjtEq.mjEQ_CONNECT:
        return [(*coupling, 0.0) for coupling in parallelogram(model, equality, joints)]
    first, second = int(model.eq_obj1id[equality]), int(model.eq_obj2id[equality])
    shift, ratio, *higher = model.eq_data[equality, :5].tolist()
    if model.eq_type[equality] != mujoco.mjtEq.mjEQ_JOINT or any(higher):
        return []
    return [(first, second, ratio, shift)] if first in joints and second in joints else []


def _shares(model: mujoco.MjModel, actuator: int) -> dict[int, float]:
    """The joints that an actuator pulls on, directly or by a fixed tendon, with their weights."""
    target = int(model.actuator_trnid[actuator, 0])
    if _on_a_joint(model, actuator):
        return {target: 1.0}
    if model.actuator_trntype[actuator] != _TRANSMISSION.mjTRN_TENDON:
        return {}
    wraps = slice(model.tendon_adr[target], model.tendon_adr[target] + model.tendon_num[target])
    if np.any(model.wrap_type[wraps] != int(mujoco.mjtWrap.mjWRAP_JOINT)):
        return {}
    return dict(zip(model.wrap_objid[wraps].tolist(), model.wrap_prm[wraps].tolist(), strict=True))


def _add(
    drives: dict[int, JointDrive],
    joint: int,
    model: mujoco.MjModel,
    actuator: int,
    gear: float,
    plain: bool,
) -> bool:
    """Adds an actuator to its joint's drive. False for one with no plain gain, like a muscle."""
    biased = model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE
    if model.actuator_gaintype[actuator] != mujoco.mjtGain.mjGAIN_FIXED or not (
        biased or model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE
    ):
        return False
    drive, control = drives.setdefault(joint, JointDrive()), model.actuator_ctrladr[actuator]
    gain = float(model.actuator_gainprm[actuator, 0])
    bias, kp, kv = (-model.actuator_biasprm[actuator, :3] * biased).tolist()
    force = math.inf
    if model.actuator_forcelimited[actuator]:
        force = _weaker_way(model.actuator_forcerange[actuator])
    integrates = model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_INTEGRATOR
    if model.actuator_ctrllimited[control] and not integrates:
        goals = model.actuator_ctrlrange[control]
        if not (kp or kv):
            force = min(force, abs(gain) * _weaker_way(goals))
        elif plain and kp == gain and not bias:
            lower, upper = sorted((goals / gear).tolist())
            drive.lower, drive.upper = max(drive.lower, lower), min(drive.upper, upper)
    drive.effort += abs(gear) * force
    drive.kp += gear**2 * max(kp, 0.0)
    drive.kd += gear**2 * max(kv, 0.0)
    drive.armature += gear**2 * float(model.actuator_armature[actuator])
    drive.damping += gear**2 * float(model.actuator_damping[actuator])
    return True


def _weaker_way(bounds: np.ndarray) -> float:
    """One limit for both ways. An actuator that only pulls has the limit of that way."""
    return min((abs(end) for end in bounds.tolist() if end), default=math.inf)
